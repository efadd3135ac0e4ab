"""The transformer's settings that are chosen from the data. docs/models.md lists them."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ...schema.statistics import Statistics
from ..row_estimator import WARMUP_SHARE, WIDE_ROW

MIN_BATCH, BATCHES_PER_EPOCH = 16, 16
REDUCER_CODES = (2, 32)
DENOISER_CODE = 128
FIRST_LAYERS = (64, 512)
MAX_EPOCHS, MAX_WIDE_EPOCHS = 200, 40  # wide layers soon learn rows by heart
AUTO_NOISE = 0.3  # of the pixels' range, or of each column's deviation
PLAIN_BACKGROUND = 0.2  # the share of pixels at an end of the range
STRONG_NOISE = 0.15  # of the pixels' range


@dataclass(frozen=True)
class Recipe:
    """How a transformer trains, on plenty of rows."""

    steps: int
    full_batch: int
    base_rate: float  # for a full batch of rows no wider than `narrow_row`
    narrow_row: int
    start_gain: float = 1.0  # of the layers' Xavier matrices
    start_bias: float = 0.0  # the deviation of their biases
    warmup_share: float = WARMUP_SHARE
    beta2: float = 0.999  # Adam's


FOR_DRAWINGS = Recipe(2700, 192, 0.006, narrow_row=784, start_gain=0.6, warmup_share=0.15, beta2=0.95)
RECIPES = {  # by output, and by whether it denoises
    ("sigmoid", False): FOR_DRAWINGS,
    ("sigmoid", True): replace(FOR_DRAWINGS, steps=4000),
    ("linear", False): Recipe(3200, 256, 0.003, narrow_row=64),
    # Small weights leave SiLU nearly straight, and a straight layer cannot beat the linear filter.
    ("linear", True): Recipe(3200, 256, 0.009, narrow_row=64, start_gain=3, start_bias=1),
}


def suits_a_sigmoid(pixels: Statistics, noise: float) -> bool:
    """Drawings on a plain background do. Against faint noise, though, a linear filter is the better start."""
    at_an_end = (pixels.sample == pixels.low.min()) | (pixels.sample == pixels.high.max())
    is_faint = 0 < noise < STRONG_NOISE * pixels.whole_span
    return bool(at_an_end.mean() >= PLAIN_BACKGROUND) and not is_faint


def auto_noise(statistics: Statistics, like_pixels: bool) -> float | list[float]:
    """The noise that a denoiser learns to remove, if none is stated."""
    return AUTO_NOISE * statistics.whole_span if like_pixels else (AUTO_NOISE * statistics.deviation).tolist()


def code_size(n_columns: int, denoises: bool) -> int:
    """A reducer keeps a quarter of the columns. A denoiser gains nothing from a small code."""
    return min(n_columns, DENOISER_CODE if denoises else int(np.clip(n_columns // 4, *REDUCER_CODES)))


def hidden_sizes(n_columns: int, n_codes: int) -> list[int]:
    """About four times the columns, and then half of that if the code is far smaller."""
    first = int(np.clip(2 ** math.ceil(math.log2(4 * n_columns)), *FIRST_LAYERS))
    return [first, first // 2] if n_codes <= first // 8 else [first]


def batch_size(recipe: Recipe, n_rows: int) -> int:
    """Small tables need small batches, to get enough steps."""
    return int(np.clip(n_rows // BATCHES_PER_EPOCH, MIN_BATCH, recipe.full_batch))


def max_epochs(n_columns: int, denoises: bool) -> int:
    """Noise keeps a network from learning rows by heart."""
    return MAX_WIDE_EPOCHS if n_columns >= WIDE_ROW and not denoises else MAX_EPOCHS


def learning_rate(recipe: Recipe, batch_size: int, n_columns: int) -> float:
    """Small batches and wide rows both call for smaller steps."""
    for_batch = min(batch_size / recipe.full_batch, 1)
    for_width = min(recipe.narrow_row / n_columns, 1)
    return recipe.base_rate * math.sqrt(for_batch * for_width)
