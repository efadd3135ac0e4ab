"""What the commands that apply a model share: the model, its data, and the way to the output."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd

from ..io import outputs
from ..io.images import folders
from ..io.images.folders import Page
from ..io.images.form import Form
from ..runtime.predictor import Predictor
from ..schema.fixed_images import FixedImageSchema
from ..schema.names import column_names
from ..support.files import errors_about
from ..support.pixels import round_to_type
from ..support.rows import chunks
from ..tasks import TASKS
from . import fitting, opening
from .options import Options
from .reading import ImageSource, RowSource, refuse_unused_options
from .terminal import progress

PART_VALUES = 2**23


def check_paths(options: Options) -> None:
    """Fail now if the data is not there, or the output would replace it or the model."""
    Path(options.data).stat()
    refuse_unused_options(options)
    refuse_to_overwrite(options, [Path(options.data)], [Path(options.output)])


def refuse_to_overwrite(options: Options, inputs: list[Path], targets: list[Path]) -> None:
    """No result may replace one of these inputs, or the model file."""
    outputs.refuse_to_overwrite([*inputs, *([Path(options.model)] if options.model else [])], targets)


def check_side_table(options: Options, path: Path, columns: list[str]) -> None:
    """A table that goes beside the output replaces nothing but an earlier one, which has these columns."""
    refuse_to_overwrite(options, [Path(options.data)], [path])
    if path.exists() and not outputs.has_columns(path, columns):
        raise ValueError(
            f"{path} is there already, and is no result of ours: move it, or choose another output"
        )


def plan_images(options: Options, pages: list[Page], inputs: list[Path]) -> dict[str, list[Form]]:
    """The files to write into the output folder. They replace nothing but earlier results."""
    with errors_about(options.data):
        plan = outputs.plan_images(pages)
    targets = [Path(options.output, name) for name in plan]
    refuse_to_overwrite(options, inputs, targets)
    for target in targets:
        if not outputs.may_replace(target):
            raise ValueError(
                f"{target} is there already, and is no result of ours: move it, or choose another folder"
            )
    return plan


def read(options: Options) -> tuple[RowSource | ImageSource, Callable[[], Predictor]]:
    """The command's data, and a function that gives its model: MODEL, or else one that it then fits."""
    check_paths(options)
    if options.model:
        predictor = opening.open_model(options.model, options.command)
        return opening.read_for(predictor, options), lambda: predictor
    # What is to be denoised is the noisy data.
    options = replace(options, noisy=options.command == "denoise")
    name = next(task.name for task in TASKS if task.verb == options.command)
    task = fitting.choose_task(name, options)
    source = fitting.read_new(task, options)
    return source, lambda: fitting.fit_once(task, options, source).predictor_


@dataclass
class Job:
    """A model of rows, applied a part at a time."""

    options: Options
    predictor: Predictor
    source: RowSource

    @classmethod
    def start(cls, options: Options) -> "Job":
        """For a command that only models of rows have."""
        source, get_predictor = read(options)
        return cls(options, get_predictor(), cast(RowSource, source))

    @property
    def output(self) -> Path:
        """Where the results go."""
        return Path(self.options.output)

    def compute(self, output: str, part: slice) -> np.ndarray:
        """One of the model's outputs for these rows."""
        with errors_about(self.options.data):
            return self.predictor.compute(output, self.source.data.values[part], part.start)

    def parts(self) -> Iterator[slice]:
        """The rows, a part at a time, with a progress bar."""
        with progress(len(self.source), "rows") as bar:
            for part in chunks(len(self.source), self.predictor.sizes.widest, PART_VALUES):
                yield part
                bar.update(part.stop - part.start)

    def parts_with(self, columns: list[int]) -> Iterator[tuple[slice, pd.DataFrame]]:
        """The same, each with these columns of the input: as they were typed, if the output is text."""
        given = self.source.input
        all_names = column_names(given.data)
        names = [all_names[index] for index in columns]
        if not (given.table and columns):
            for part in self.parts():
                cells = given.data[part][:, columns] if columns else None
                yield part, pd.DataFrame(cells, range(part.stop - part.start), names)
            return
        read_cells = given.table.as_typed if outputs.holds_text_alone(self.output) else given.table.as_values
        start = 0
        with progress(len(self.source), "rows") as bar:
            for cells in read_cells(columns):
                yield slice(start, start + len(cells)), cells.set_axis(names, axis=1).reset_index(drop=True)
                start += len(cells)
                bar.update(len(cells))

    def parts_with_identifiers(self) -> Iterator[tuple[slice, pd.DataFrame]]:
        """The same, with what tells the rows apart: passthrough columns, categories, or images' names."""
        data, given = self.source.data, self.source.input
        categories = data.columns[self.source.schema.n_numbers :]
        for part, cells in self.parts_with(sorted([*data.other_columns, *categories])):
            if given.pages:
                cells["file"] = [page.file for page in given.pages[part]]
            if given.pages and len(given.pages) > len(given.files):
                cells["page"] = [page.number for page in given.pages[part]]
            yield part, cells

    def write_table(self, parts: Iterable[pd.DataFrame], header: bool = True) -> None:
        """The output, as a table."""
        outputs.write_table(self.output, parts, header, like=self.source.input.table)

    def image_schema(self) -> tuple[FixedImageSchema, tuple[int, ...]]:
        """The model's schema and its images' shape, if its rows can be written as image files."""
        schema = self.predictor.schema
        if isinstance(schema, FixedImageSchema) and (shape := schema.image_shape(self.source.data)):
            return schema, shape
        raise ValueError(f"{self.output}: these rows are not images, so the output must be .npy or .csv")

    def write_images(
        self, parts: Iterator[np.ndarray], dtype: np.dtype, white: float, pages: list[Page] | None
    ) -> None:
        """The model's rows as pixels of this type and white: under the pages' names, or else numbered."""
        schema, shape = self.image_schema()
        pages = pages or [Page(f"{row}.png", 0, dtype) for row in range(len(self.source))]
        names = plan_images(self.options, pages, self.source.files)
        stacks = (round_to_type(rows * (white / schema.float_white), dtype) for rows in parts)
        images = (image.reshape(shape) for stack in stacks for image in stack)
        outputs.write_images(self.output, names, map(folders.in_page_type, images, pages))


def beside(ours: pd.DataFrame, theirs: pd.DataFrame, ours_first: bool) -> pd.DataFrame:
    """Our columns beside the input's, under distinct names."""
    theirs = theirs.set_axis(outputs.distinct_names(list(ours), list(theirs)), axis=1)
    return pd.concat([ours, theirs] if ours_first else [theirs, ours], axis=1)
