"""Which schema some data gets: that of a table, or that of images."""

import math

import numpy as np
import pandas as pd

from ..support.records import Json
from ..support.rows import Rows, sample
from .base import Data, Overrides, Schema
from .fixed_images import FixedImageSchema, pixel_columns, pixels_in
from .images import ImageSchema
from .names import is_named
from .rows import RowSchema
from .table import TableSchema
from .white import BYTE_WHITE, OVERSHOOT

SCHEMAS = {schema.kind: schema for schema in (TableSchema, FixedImageSchema, ImageSchema)}
SAMPLE_ROWS = 2000
MIN_SIDE = 5  # of an image that can be told from its rows
CLOSER = 0.7  # a pixel differs from its neighbours by at most this share of what it does from far ones
SHARED_RANGE = 1 / 3  # of the whole range, which most pixels cover


def from_header(header: Json) -> Schema:
    """The schema in a model file."""
    fields = dict(header)
    return SCHEMAS[fields.pop("kind")].from_fields(fields)


def decide(data: Data, overrides: Overrides) -> RowSchema:
    """Images are what arrives as images. Only a bare array of rows is guessed at, if at all."""
    names_columns = any(map(len, [overrides.ignore, overrides.numbers, overrides.categories]))
    names_columns = names_columns or overrides.missing_values is not None
    if data.ndim > 2:
        if names_columns:
            raise ValueError("--ignore, --numbers, --categories and --missing are for the columns of a table")
        pixels = pixels_in(data)
        return FixedImageSchema.decide(pixels, pixels.shape[1:])
    if overrides.shape:
        has_other_columns = overrides.ignore or isinstance(data, pd.DataFrame)
        pixels = pixel_columns(data, overrides.ignore)[0] if has_other_columns else pixels_in(data)
        return FixedImageSchema.decide(pixels, _grey_or_colour(overrides.shape, pixels.shape[1]))
    if overrides.may_be_pixels and not names_columns and not is_named(data):
        rows = data.to_numpy() if isinstance(data, pd.DataFrame) else data
        if looks_like_pixels(rows):
            own_units = not (overrides.scale_bytes and rows.dtype == np.uint8)
            return FixedImageSchema.decide(rows, rows.shape[1:], own_units)
    return TableSchema.decide(data, overrides)


def decide_for_network(data: Data, width: int, usual_value: float, may_be_pixels: bool) -> RowSchema:
    """For a network that was saved without a schema. Its scaler tells how large a `usual_value` is."""
    schema = decide(data, Overrides(may_be_pixels=may_be_pixels))
    if isinstance(schema, TableSchema) and (schema.width != width or schema.labels):
        # The network knows no categories; and if all the columns are its own, none is passed through.
        categories = [index for index, column in enumerate(schema.columns) if column.kind == "category"]
        is_all_learned = data.shape[1] == width
        overrides = Overrides(numbers=range(width)) if is_all_learned else Overrides(ignore=categories)
        schema = TableSchema.decide(data, overrides)
    if isinstance(schema, FixedImageSchema) and schema.whole_white == BYTE_WHITE:
        counts_to_255 = usual_value > OVERSHOOT
        if counts_to_255 or schema.dtype == "uint8":
            schema.float_white = BYTE_WHITE if counts_to_255 else 1
    if schema.width != width:
        raise ValueError(f"it has {schema.width} values in a row, but the model takes {width}")
    return schema


def _grey_or_colour(shape: tuple[int, ...], width: int) -> tuple[int, ...]:
    for candidate in (shape, (*shape, 3)):
        if math.prod(candidate) == width:
            return candidate
    raise ValueError(
        f"--shape needs {math.prod(shape)} numbers in a row, or three times that, but it has {width}: "
        "leave out a column that is no pixel with --ignore"
    )


def looks_like_pixels(rows: Rows) -> bool:
    """Whether the columns share a range, and each moves with the next one and with the one a line below.

    Tables have neighbours that move together too, as series and spectra do, but not in two directions.
    """
    if rows.dtype.kind not in "biuf" or rows.shape[1] < MIN_SIDE**2:
        return False
    some = sample(rows, seed=0, most=SAMPLE_ROWS).astype(np.float64)
    if not np.isfinite(some).all():
        return False
    low, high = np.quantile(some, [0.01, 0.99], axis=0)
    varies = high > low
    if varies.sum() < MIN_SIDE**2:
        return False
    if np.median((high - low)[varies]) < SHARED_RANGE * (high.max() - low.min()):
        return False

    unlike = 1 - _correlation_by_distance(some, varies)
    line_lengths = np.arange(MIN_SIDE, rows.shape[1] // MIN_SIDE + 1)
    # For each length of a line: how unlike the pixels get along it, or anywhere.
    far = np.minimum(np.maximum.accumulate(unlike)[line_lengths - 1], min(np.median(unlike), 1))
    beside = min(unlike[1], unlike[3])  # in colour, the next pixel is three values on
    below = unlike[line_lengths]
    return bool(np.any(np.maximum(beside, below) < CLOSER * far))


def _correlation_by_distance(rows: np.ndarray, varies: np.ndarray) -> np.ndarray:
    """The mean correlation of the varying columns that are 0, 1, 2, … places apart."""

    def lagged_sums(series: np.ndarray) -> np.ndarray:
        power = np.abs(np.fft.rfft(series, 2 * len(varies))) ** 2
        return np.fft.irfft(power.mean(axis=0))[: len(varies)]

    standard = (rows - rows.mean(axis=0)) / np.where(varies, rows.std(axis=0), np.inf)
    return lagged_sums(standard) / np.maximum(lagged_sums(varies[np.newaxis].astype(float)), 1)
