"""`autoencoder encode` and `denoise`."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd

from ..io import outputs
from ..schema.names import is_named
from .images import denoise_images
from .job import Job, beside, read
from .options import Options
from .reading import ImageSource
from .terminal import say


def code_names(n_codes: int) -> list[str]:
    """The columns of a table of codes."""
    return [f"code_{index}" for index in range(n_codes)]


def encode(options: Options) -> None:
    """Rows to codes. A table of them has the input's other columns too."""
    kind = outputs.kind_of(options.output, ["array", "table"])
    job = Job.start(options)
    names = code_names(job.predictor.sizes.n_codes)
    if kind == "array":
        outputs.write_array(job.output, len(job.source), (job.compute("codes", part) for part in job.parts()))
    else:
        tables = (
            beside(pd.DataFrame(job.compute("codes", part), columns=names), identifiers, ours_first=False)
            for part, identifiers in job.parts_with_identifiers()
        )
        job.write_table(tables)
    say(f"Wrote {len(job.source):,} codes of {len(names)} numbers to {job.output}")


def denoise(options: Options) -> None:
    """Clean copies, in the form of the input."""
    kind = outputs.kind_of(options.output, ["array", "table", "folder"])
    source, get_predictor = read(options)
    if isinstance(source, ImageSource):
        denoise_images(options, source.data, get_predictor)
    else:
        job = Job(options, get_predictor(), source)
        write_like_the_input(job, partial(_denoise_rows, job), kind)


def _denoise_rows(job: Job, part: slice) -> np.ndarray:
    cleaned, strength = job.compute("reconstruction", part), job.options.strength
    if strength is None:
        return cleaned
    given = job.source.data.values[part]
    blend = given + strength * (cleaned - given)
    labels = np.s_[:, job.source.schema.n_numbers :]
    blend[labels] = cleaned[labels] if strength > 0.5 else given[labels]
    return np.where(np.isnan(given), cleaned, blend)


def write_like_the_input(job: Job, compute: Callable[[slice], np.ndarray], kind: str) -> None:
    """The rows that `compute` gives for each part, in the input's form."""
    given, schema, data = job.source.input, job.source.schema, job.source.data
    float_type = np.result_type(data.values.dtype, np.float32)

    def arrays() -> Iterator[np.ndarray]:
        for part in job.parts():
            array = schema.to_array(compute(part).astype(float_type), data.part(part))
            yield array.reshape(-1, *given.data.shape[1:]) if given.data.ndim > 2 else array

    def tables() -> Iterator[pd.DataFrame]:
        is_stack = given.data.ndim > 2
        for part, others in job.parts_with_identifiers() if is_stack else job.parts_with(data.other_columns):
            learned = schema.to_frame(compute(part).astype(float_type), data.part(part))
            yield (
                beside(learned, others, ours_first=False)
                if is_stack
                else data.in_table_order(learned, others)
            )

    if kind == "array":
        outputs.write_array(job.output, len(job.source), arrays())
    elif kind == "table":
        job.write_table(tables(), header=is_named(given.data) or not given.table)
    else:
        image_schema, _ = job.image_schema()
        dtype = np.dtype(data.pixel_type)
        if given.pages:  # in the files' own units
            parts = (schema.restore(compute(part), data.part(part)) for part in job.parts())
            job.write_images(map(np.asarray, parts), dtype, image_schema.float_white, given.pages)
        else:
            job.write_images(map(compute, job.parts()), *image_schema.file_type(dtype), pages=None)
    say(f"Wrote {len(job.source):,} {'images' if kind == 'folder' else 'rows'} to {job.output}")
