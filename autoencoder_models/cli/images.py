"""`autoencoder fit --task denoise` and `autoencoder denoise`, for pictures of any size."""

from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..io import inputs, outputs
from ..io.arrays import read_array
from ..io.images import folders, image_files
from ..io.images.folders import Page
from ..plots import grids, sheets
from ..runtime.tiles import FittedPhotos
from ..schema.images import ImageSchema, check_image
from ..support.files import check_writable
from ..support.pixels import split_alpha
from ..tasks.loading import estimator_class
from . import training
from .terminal import import_tensorflow_quietly, progress, say

if TYPE_CHECKING:
    from ..tasks.denoise.estimator import PictureDenoiser

DENSE_PIXELS = 40 * 40  # clean pictures of one size up to this, such as digits, suit a dense network
DENSE_OPTIONS = ["code_size", "as_digit", "shape", "ignore", "numbers", "categories", "label"]
PICTURES_SHOWN = 3
REPORT_SIDE = 512


class Photos:
    """The pictures of a folder, a file or an array. They are read anew for each pass, one at a time."""

    def __init__(self, path: Path, size: tuple[int, int] | None) -> None:
        self.path, self.size = path, size
        self.array = None if inputs.holds_image_files(path) else read_array(path)
        self.folder, self.names = (
            inputs.image_files_in(path) if self.array is None else (path.parent, [path.name])
        )
        self.files = [self.folder / name for name in self.names]
        self.pages: list[Page] = []
        self.shapes: set[tuple[int, ...]] = set()

    def _each(self, check: Callable[[np.ndarray], object] | None = None) -> Iterator[tuple[Page, np.ndarray]]:
        def prepared(picture: np.ndarray) -> np.ndarray:
            picture = check_image(picture)
            if check:
                check(picture)
            return image_files.resize(image_files.flatten_alpha(picture), self.size) if self.size else picture

        if self.array is None:
            with image_files.quiet_decoders():
                yield from folders.each_page(self.folder, self.names, prepared)
            return
        for index, picture in enumerate(self.array):
            with inputs.errors_about(Path(f"{self.path}, picture {index}")):
                pixels = prepared(picture)
            yield Page(f"{index}.png", 0, pixels.dtype), pixels

    def __iter__(self) -> Iterator[np.ndarray]:
        return (picture for _, picture in self._each())

    def first_pass(self, check: Callable[[np.ndarray], object] | None = None) -> Iterator[np.ndarray]:
        """Each picture, checked, while `pages` and `shapes` are filled in."""
        with progress(len(self.names if self.array is None else self.array), "read") as bar:
            for page, picture in self._each(check):
                self.pages.append(page)
                self.shapes.add(picture.shape)
                bar.update(page.number == 0)
                yield picture


def suit_convolutions(options: Namespace) -> bool:
    """Whether to denoise the input with the convolutional network, and not with the dense one."""
    path = Path(options.data)
    if options.task != "denoise" or any(training.is_given(getattr(options, name)) for name in DENSE_OPTIONS):
        return False
    if inputs.holds_a_table(path) or (not inputs.holds_image_files(path) and read_array(path).ndim < 3):
        return False
    if options.noisy:
        return True
    sizes = set()
    for picture in Photos(path, options.size):
        sizes.add(picture.shape[:2])
        if len(sizes) > 1 or picture.shape[0] * picture.shape[1] > DENSE_PIXELS:
            return True
    return False


def read_new(options: Namespace) -> tuple[Photos, ImageSchema]:
    """Look at every picture, and decide what its values mean."""
    training.check_picture_noise(options.noise)
    photos = Photos(Path(options.data), options.size)
    schema = ImageSchema.decide(photos.first_pass())
    schema.reading = {"size": options.size}
    sizes = sorted({shape[:2] for shape in photos.shapes}, key=np.prod)
    size = folders.size_text(sizes[0]) + (f" to {folders.size_text(sizes[-1])}" if len(sizes) > 1 else "")
    whites = " or ".join(sorted({f"{schema.white(page.dtype):g}" for page in photos.pages}))
    mode = "colour" if schema.n_channels == 3 else "grey"
    say(f"Read {len(photos.pages):,} {mode} pictures of {size} from {photos.path}; white is {whites}")
    say("Network: convolutional, for pictures of any size. With --code-size it would be dense")
    return photos, schema


def read_for(options: Namespace, schema: ImageSchema) -> Photos:
    """Look at every picture, to find any that a model of this schema cannot take."""
    path = Path(options.data)
    if inputs.holds_a_table(path):
        raise ValueError(f"{path}: it holds a table, but the model was fitted on pictures")
    size = options.size or schema.reading.get("size")
    photos = Photos(path, size and tuple(size))
    for _ in photos.first_pass(schema.check_range):
        pass
    return photos


def planned(
    options: Namespace, photos: Photos, schema: ImageSchema
) -> tuple["PictureDenoiser", list[np.ndarray]]:
    """The denoiser, ready to train; and what it trains on."""
    parameters = training.parameters_of(options)
    parameters.pop("precision", None)  # bfloat16 is for matrix products, and it has none
    if options.noise and options.noise >= 1:
        parameters["noise"] = options.noise * schema.white(schema.dtype)
    import_tensorflow_quietly()
    denoiser = estimator_class("PictureDenoiser")(**parameters)
    with inputs.errors_about(photos.path):
        patches = denoiser.plan(schema, photos, len(photos.pages))
    say(noise_in_words(denoiser))
    return denoiser, patches


def noise_in_words(denoiser: "PictureDenoiser") -> str:
    """What was stated or found, from 0 to 1 as --noise takes it, and in the pictures' own units."""
    white = denoiser.schema_.white(denoiser.schema_.dtype)
    dark, bright = denoiser.noise_range_
    if not denoiser.noise_:
        return "Found next to no noise that differs from pixel to pixel, so the pictures stay as they are"
    start = "Found noise" if denoiser.noisy and denoiser.noise is None else "Learning to remove noise"
    words = f"{start} of {denoiser.noise_ / white:.3g}"
    if white != 1:
        words += f" ({denoiser.noise_:.3g} of {white:g})"
    if dark != bright:
        words += f", which grows with brightness from {dark / white:.2g} to {bright / white:.2g}"
    return words + (", clipped at black and white" if denoiser.noisy and denoiser.clipped_ else "")


def denoise(options: Namespace, model: FittedPhotos | None) -> None:
    """Write clean copies, and a sheet of a few. Without a model, first learn from these pictures alone."""
    kind, output = outputs.kind_of(options.output, ["array", "folder"]), Path(options.output)
    if model:
        photos = read_for(options, model.schema)
    else:
        photos, schema = read_new(options)

    sheet = output.resolve().with_name(f"{output.resolve().stem}_before_after.png")
    sheet = output.with_name(sheet.name) if output.name not in ("", "..") else sheet
    names = outputs.image_names(photos.pages) if kind == "folder" else {}
    check_writable(sheet)
    keep = [*photos.files, *([Path(options.model)] if options.model else [])]
    outputs.refuse_to_overwrite(keep, [sheet, output, *(output / name for name in names)])
    if kind == "array" and (len(photos.shapes) > 1 or len({page.dtype for page in photos.pages}) > 1):
        raise ValueError(f"{output}: these pictures differ in size or type, so the output must be a folder")
    if not model:
        denoiser, patches = planned(options, photos, schema)
        training.watch(denoiser.run_, partial(denoiser.train, patches), denoiser.save, checkpoint=None)
        model = denoiser.fitted_
        del patches

    rows = {}
    shown = _shown(photos)

    def cleaned(model: FittedPhotos) -> Iterator[np.ndarray]:
        with progress(len(photos.pages), "pictures") as bar:
            for index, picture in enumerate(photos):
                clean = model.clean(picture)
                if index in shown:
                    rows[shown[index]] = sheets.panels(split_alpha(picture)[0], split_alpha(clean)[0])
                bar.update()
                yield clean

    if kind == "folder":
        outputs.write_images(output, names, cleaned(model))
    else:
        outputs.write_array(output, len(photos.pages), (picture[np.newaxis] for picture in cleaned(model)))
    say(f"Wrote {len(photos.pages):,} pictures to {output}")
    grids.save(sheets.sheet(rows), sheet)
    say(f"Wrote {sheet}")


def _shown(photos: Photos) -> dict[int, str]:
    """A few pictures from all over the input, by their places, with their captions."""
    pages = photos.pages
    places = np.linspace(0, len(pages) - 1, PICTURES_SHOWN).round().astype(int).tolist()
    return {
        place: pages[place].file + (f", page {pages[place].number}" if pages[place].number else "")
        for place in places
    }


def report(denoiser: "PictureDenoiser", photos: Photos, path: Path) -> None:
    """Draw a few training pictures, before and after. Clean ones get the noise first, and a figure."""
    from ..tasks.reduce.linear import best_image_filter

    rng, schema, rows, errors = np.random.default_rng(0), denoiser.schema_, {}, []
    shown = _shown(photos)
    for index, picture in enumerate(islice(photos, max(shown) + 1)):
        if index not in shown:
            continue
        given = original = split_alpha(picture)[0][:REPORT_SIDE, :REPORT_SIDE]
        if not denoiser.noisy:
            unit = schema.to_network(original)
            noisy = unit + denoiser.model_.noise * rng.standard_normal(unit.shape, np.float32)
            given = schema.from_network(noisy, original.dtype).reshape(original.shape)
        clean = denoiser.fitted_.clean(given)
        rows[shown[index]] = sheets.panels(given, clean)
        if not denoiser.noisy:
            noisy = schema.to_network(given)
            results = [schema.to_network(clean), best_image_filter(noisy, unit), noisy]
            errors.append([np.mean(np.square(result - unit)) for result in results])
    grids.save(sheets.sheet(rows), path)
    say(f"Wrote {path}")
    if errors:
        ours, linear, untouched = -10 * np.log10(np.mean(errors, axis=0) + np.finfo(np.float32).tiny)
        say(f"PSNR on {len(errors)} of the training pictures, with fresh noise:")
        say(
            f"  autoencoder {ours:.2f} dB, best linear filter {linear:.2f} dB, noisy input {untouched:.2f} dB"
        )
