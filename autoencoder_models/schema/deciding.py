"""Pictures or a table? And a schema as JSON, and back."""

import math
from dataclasses import asdict

import numpy as np
import pandas as pd

from ..support.records import Json
from ..support.rows import Rows, sample
from .base import Data, Overrides, Ranges, Schema
from .column import Column
from .fixed_images import FixedImageSchema, pixels_in
from .images import ImageSchema
from .table import TableSchema, is_named

KINDS = {TableSchema: "table", FixedImageSchema: "pictures", ImageSchema: "photos"}
SAMPLE_ROWS = 2000
MIN_SIDE = 5  # of a picture that can be told from its rows
CLOSER = 0.7  # a pixel differs from its neighbours by at most this share of what it does from far ones
SHARED_RANGE = 1 / 3  # of the whole range, which most pixels cover


def decide(data: Data, overrides: Overrides, may_guess: bool = True) -> Schema:
    """Pictures are what arrives as pictures. Only a bare array of rows is guessed at, if at all."""
    speaks_of_columns = any(map(len, [overrides.ignore, overrides.numbers, overrides.categories]))
    if data.ndim > 2:
        if speaks_of_columns:
            raise ValueError("--ignore, --numbers and --categories are for the columns of a table")
        return FixedImageSchema.decide(pixels_in(data), pixels_in(data).shape[1:])
    if overrides.shape:
        return FixedImageSchema.decide(pixels_in(data), _fitted_shape(overrides.shape, data.shape[1]))
    if may_guess and not speaks_of_columns and not is_named(data):
        rows = data.to_numpy() if isinstance(data, pd.DataFrame) else data
        if looks_like_pixels(rows):
            return FixedImageSchema.decide(rows, rows.shape[1:], own_units=True)
    return TableSchema.decide(data, overrides)


def _fitted_shape(shape: tuple[int, ...], width: int) -> tuple[int, ...]:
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


def to_header(schema: Schema | ImageSchema) -> Json:
    """The schema, for a model file."""
    return {"kind": KINDS[type(schema)], **asdict(schema)}


def photos_from_header(header: Json) -> ImageSchema:
    """The way back from `to_header`, for pictures of any size."""
    return ImageSchema(**{key: value for key, value in header.items() if key != "kind"})


def from_header(header: Json) -> Schema:
    """The way back from `to_header`, for rows."""
    fields = {key: value for key, value in header.items() if key != "kind"}
    if fields["ranges"]:
        fields["ranges"] = Ranges(**{key: np.array(value) for key, value in fields["ranges"].items()})
    if header["kind"] == "table":
        fields["columns"] = [Column(**column) for column in fields["columns"]]
        return TableSchema(**fields)
    fields["shape"] = tuple(fields["shape"])
    return FixedImageSchema(**fields)
