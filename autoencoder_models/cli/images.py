"""`autoencoder denoise`, for images of any size."""

from collections.abc import Callable, Iterator
from pathlib import Path
from pkgutil import resolve_name

import numpy as np

from ..io import outputs
from ..io.images.collection import ImageCollection
from ..plots import sheets
from ..runtime.predictor import Predictor
from ..support.pixels import split_alpha
from ..tasks import TASKS
from .job import plan_images
from .options import Options
from .terminal import progress, save_chart, say


def denoise_images(options: Options, images: ImageCollection, get_predictor: Callable[[], Predictor]) -> None:
    """Write clean copies, and a sheet of a few. The outputs are checked before any training."""
    output = Path(options.output)
    kind = outputs.kind_of(options.output, ["array", "folder"])
    named_output = output.resolve() if output.name in ("", "..") else output
    sheet = named_output.with_name(f"{named_output.stem}_before_after.png")
    names = plan_images(options, images.pages, images.files) if kind == "folder" else {}
    if kind == "array" and (len(images.shapes) > 1 or len({page.dtype for page in images.pages}) > 1):
        raise ValueError(f"{output}: these images differ in size or type, so the output must be a folder")

    clean_image = resolve_name(next(task.apply_to_image for task in TASKS if task.any_size))
    predictor = get_predictor()
    captions, panels = images.examples(), {}

    def clean_each() -> Iterator[np.ndarray]:
        with progress(len(images), "images") as bar:
            for index, image in enumerate(images):
                clean = clean_image(predictor, image, options.strength)
                if index in captions:
                    panels[captions[index]] = sheets.panels(split_alpha(image)[0], split_alpha(clean)[0])
                bar.update()
                yield clean

    if kind == "folder":
        outputs.write_images(output, names, clean_each())
    else:
        outputs.write_array(output, len(images), (image[np.newaxis] for image in clean_each()))
    say(f"Wrote {len(images):,} images to {output}")
    save_chart(sheets.sheet(panels), sheet)
