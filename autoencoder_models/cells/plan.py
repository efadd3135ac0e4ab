"""A cell network that suits a table, and the rows that it trains on."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..schema.rows import RowSchema
from ..support.rows import Rows, sample
from .marginals import Marginals
from .network import CellAutoencoder

MAX_ROWS = 250_000  # more would not be seen twice
MIN_EPOCHS = 3
BATCHES_PER_EPOCH, MAX_BATCH_SIZE = 500, 512
WARMUP_SHARE = 0.05  # of the steps
MAX_RAMPS, ALL_RAMPS, MIN_RAMPS = 16, 1000, 3  # of a column, and of all columns together
WIDE_AUDIT_STEPS = 600  # among many columns, plenty of others speak against a wrong cell
N_BLOCKS = 2
N_FOLDS = 8  # unless each row needs a member that has not seen it


@dataclass(frozen=True)
class Size:
    """The defaults for tables of up to so many columns. Wider ones must do with less for each column."""

    max_columns: float
    n_hidden: int
    n_members: int
    n_components: int
    batch_size: int
    max_epochs: int
    rate: float
    steps: int = 2000


SIZES = [
    Size(48, n_hidden=64, n_members=4, n_components=3, batch_size=128, max_epochs=300, rate=0.02),
    Size(256, n_hidden=128, n_members=4, n_components=2, batch_size=64, max_epochs=250, rate=0.01),
    Size(1024, n_hidden=128, n_members=2, n_components=2, batch_size=32, max_epochs=60, rate=0.005),
    Size(4096, n_hidden=64, n_members=2, n_components=1, batch_size=32, max_epochs=30, rate=0.005),
    Size(math.inf, n_hidden=32, n_members=2, n_components=1, batch_size=8, max_epochs=12, rate=0.005),
]


@dataclass
class Plan:
    """How long a cell network trains, and on what."""

    epochs: int
    batch_size: int
    learning_rate: float

    @classmethod
    def default(cls, rows: np.ndarray, for_audit: bool, batch_size: int | None = None) -> "Plan":
        """For these training rows."""
        size = _size_for(rows, for_audit)
        batch_size = batch_size or int(
            np.clip(len(rows) // BATCHES_PER_EPOCH, size.batch_size, MAX_BATCH_SIZE)
        )
        batch_size = min(batch_size, len(rows))
        epochs = int(np.clip(math.ceil(size.steps / (len(rows) // batch_size)), MIN_EPOCHS, size.max_epochs))
        return cls(epochs, batch_size, size.rate)


def training_rows(values: Rows, schema: RowSchema, seed: int) -> np.ndarray:
    """All the rows, or a sample of very many, with each extreme value made missing."""
    rows = sample(values, seed, MAX_ROWS).astype(np.float64)
    rows[(rows < schema.measured_ranges.low) | (rows > schema.measured_ranges.high)] = np.nan
    return rows


def new_network(
    rows: np.ndarray, schema: RowSchema, plan: Plan, seed: int, for_audit: bool
) -> CellAutoencoder:
    """An untrained one. For an audit, each row has a member that leaves it out."""
    size = _size_for(rows, for_audit)
    n_ramps = min(MAX_RAMPS, ALL_RAMPS // schema.n_numbers) if schema.n_numbers else 0
    steps = plan.epochs * (len(rows) // plan.batch_size)
    return CellAutoencoder(
        Marginals.of(rows, schema.category_sizes, schema.measured_ranges),
        schema.category_sizes,
        n_hidden=size.n_hidden,
        n_blocks=N_BLOCKS,
        n_members=size.n_members,
        n_folds=size.n_members if for_audit else N_FOLDS,
        n_components=size.n_components,
        n_ramps=n_ramps if n_ramps >= MIN_RAMPS else 0,
        learning_rate=plan.learning_rate,
        warmup_steps=int(WARMUP_SHARE * steps),
        decay_steps=steps,
        seed=seed,
    )


def _size_for(rows: np.ndarray, for_audit: bool) -> Size:
    narrow, size = SIZES[0], next(size for size in SIZES if rows.shape[1] <= size.max_columns)
    if for_audit and size is not narrow:
        return replace(size, n_hidden=min(size.n_hidden, narrow.n_hidden), steps=WIDE_AUDIT_STEPS)
    return size
