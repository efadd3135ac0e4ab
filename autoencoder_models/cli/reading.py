"""From a file and the command's options to encoded data: for a new model, or for one that has its schema."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..io import inputs
from ..io.images import folders
from ..io.images.collection import ImageCollection
from ..io.images.pairs import ImagePairs, match_files, pair_pages
from ..io.inputs import Input
from ..io.reading import Reading
from ..schema import deciding
from ..schema.base import Encoded, Overrides
from ..schema.images import ImageSchema
from ..schema.rows import RowSchema
from ..support.numerals import Ambiguous
from .options import SAVED_OPTIONS, Options, flag
from .terminal import progress, say


@dataclass
class RowSource:
    """An input, as a schema of rows has encoded it."""

    input: Input
    schema: RowSchema
    data: Encoded

    @classmethod
    def encode(cls, given: Input, schema: RowSchema) -> "RowSource":
        """Read the learned columns from the input."""
        data = given.data
        if data.ndim > 2 and not schema.is_images and data[0].size == schema.width:
            data = data.reshape(len(data), -1)  # the model's table was one of pixels
        with given.named_in_errors():
            return cls(given, schema, schema.encode(data))

    @property
    def files(self) -> list[Path]:
        """Those that were read."""
        return self.input.files

    @property
    def training_data(self) -> Encoded:
        """What an estimator is given."""
        return self.data

    def __len__(self) -> int:
        return len(self.data.values)


@dataclass
class ImageSource:
    """Images of any size, which are encoded one at a time."""

    schema: ImageSchema
    data: ImageCollection
    partners: ImageCollection | None = None

    @property
    def files(self) -> list[Path]:
        """Those that were read."""
        return self.data.files + (self.partners.files if self.partners else [])

    @property
    def training_data(self) -> ImageCollection | ImagePairs:
        """What an estimator is given."""
        return pair_pages(self.data, self.partners) if self.partners else self.data

    def __len__(self) -> int:
        return len(self.data)


def read_new_rows(options: Options, guesses_pixels: bool) -> RowSource:
    """Read the input, decide what its values mean, and say so, so that a misreading can be overridden."""
    given = _read(options, _reading(options))
    overrides = Overrides(
        ignore=[*(options.ignore or []), *([options.label] if options.label else [])],
        numbers=options.numbers or [],
        categories=options.categories or [],
        shape=options.shape and options.shape[::-1],  # height first
        may_be_pixels=guesses_pixels and given.table is None,
        scale_bytes=True,
        missing_values=options.missing,
        decimal=options.decimal or (given.table.decimal if given.table else None),
        marks_read=given.table.marks_read() if given.table else {},
    )
    with given.named_in_errors():
        if (options.size or options.as_digit) and given.data.ndim == 2:
            raise ValueError("--size and --as-digit are for image files, and stacks of images")
        if options.shape and given.data.ndim > 2:
            raise ValueError("--shape is for images that are saved as rows")
        schema = deciding.decide(given.data, overrides)
        folders.check_size(schema.image_shape() or (schema.width,))
    schema.reading = {name: getattr(options, name) for name in SAVED_OPTIONS}
    source = RowSource.encode(given, schema)
    say(f"Read {len(source):,} {'images' if schema.is_images else 'rows'} from {given.path}")
    for line in [*([given.table.description] if given.table else []), *schema.describe()]:
        say(line)
    return source


def read_like(options: Options, schema: RowSchema) -> Input:
    """Read the input as the model's own was read, unless the options say otherwise."""
    saved, reading = schema.reading, _reading(options)
    if not (options.size or options.as_digit):
        reading.size, reading.as_digit = saved.get("size"), saved.get("as_digit", False)
    reading.usual_sheet = saved.get("sheet")
    reading.missing = options.missing or schema.given_marks
    if schema.matches_by_name:
        reading.known_names = schema.names
    if shape := schema.image_shape():
        reading.colour = len(shape) == 3
    if options.header is None and saved.get("header") is False:
        reading.header = False
    try:
        return _read(options, reading)
    except Ambiguous:
        # Another file may be written another way, so what `fit` was told settles only an ambiguity.
        header = saved.get("header") if reading.header is None else reading.header
        decimal = options.decimal or saved.get("decimal")
        encoding = options.encoding or saved.get("encoding")
        return _read(options, replace(reading, header=header, decimal=decimal, encoding=encoding))


def _reading(options: Options) -> Reading:
    names = ["header", "decimal", "encoding", "sheet", "missing", "size", "as_digit"]
    return Reading(**{name: getattr(options, name) for name in names}, output=Path(options.output))


def _read(options: Options, reading: Reading) -> Input:
    given = inputs.read(Path(options.data), reading)
    _say_skipped(given.n_skipped, "empty row" if given.table else "earlier result", given.path)
    return given


def _say_skipped(count: int, what: str, path: Path) -> None:
    if count:
        say(f"Skipped {count:,} {what}{'s' * (count > 1)} in {path}")


def refuse_unused_options(options: Options) -> None:
    """Those for reading that do not apply to this kind of file."""
    for name in inputs.options_unused_by(Path(options.data)):
        if getattr(options, name) is not None:
            raise ValueError(f"{options.data}: {flag(name)} is not for a file of this kind")


def read_new_images(options: Options) -> ImageSource:
    """Look at every image, decide what its values mean, and say so."""
    images, *partners = collections = _find_images(options, options.size)
    schema = ImageSchema.decide(
        image for each in collections for image in _with_progress(each, each.first_pass())
    )
    schema.reading = {"size": options.size}
    say(f"Read {len(images):,} images from {images.path}")
    for line in schema.describe():
        say(line)
    return ImageSource(schema, images, *partners)


def read_images_like(options: Options, schema: ImageSchema) -> ImageSource:
    """Look at every image, to find any that a model of this schema cannot take."""
    path = Path(options.data)
    if inputs.holds_a_table(path):
        raise ValueError(f"{path}: it holds a table, but the model was fitted on images")
    size = options.size or schema.reading.get("size")
    collections = _find_images(options, size and tuple(size))
    for images in collections:
        for _ in _with_progress(images, images.first_pass(schema.check_range)):
            pass
    return ImageSource(schema, *collections)


def _find_images(options: Options, size: tuple[int, int] | None) -> list[ImageCollection]:
    """Those of DATA, and any partners."""
    paths = [Path(path) for path in (options.data, options.clean) if path]
    collections = [ImageCollection(path, size, Path(options.output)) for path in paths]
    if options.clean:
        match_files(*collections)
    return collections


def _with_progress(images: ImageCollection, first_pass: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
    _say_skipped(images.n_skipped, "earlier result", images.path)
    with progress(images.n_files_or_images, "read") as bar:
        for image in first_pass:
            bar.update(images.pages[-1].number == 0)
            yield image
