"""Random completions of rows, for multiple imputation."""

from typing import NamedTuple, cast

import numpy as np
import tensorflow.compat.v1 as tf

from ...cells.answers import Answers
from ...cells.network import CellAutoencoder
from ...runtime.tensorflow_backend import TensorFlowBackend
from ...schema.rows import RowSchema
from ...support.rows import chunks, map_chunks
from ...training import columns
from ...training.network import Network

MAX_TURNS = 16  # a row with more missing values than this gets several at a turn


class _Ops(NamedTuple):
    rows: tf.Tensor
    is_wanted: tf.Tensor
    member: tf.Tensor
    uniform: tf.Tensor
    drawn: tf.Tensor


def require_cell_network(network: Network) -> CellAutoencoder:
    """The network, if it gives distributions."""
    if not isinstance(network, CellAutoencoder):
        raise ValueError(
            "this model gives one value for a cell, and no draws or intervals: fit a new imputer"
        )
    return network


def draw_rows(model: TensorFlowBackend, rows: np.ndarray, draw: int, rng: np.random.Generator) -> np.ndarray:
    """The rows, completed by one member. A row's cells are drawn in turn, each given those before it."""
    network, schema = require_cell_network(model.network), cast(RowSchema, model.schema)
    member = draw % network.n_members
    whole = schema.measured_ranges.whole
    ops = network.build_once(("draws", whole.tobytes()), lambda: _build(network, whole))
    rows = np.array(rows, np.float64)
    incomplete = np.flatnonzero(np.isnan(rows).any(axis=1))
    parts = chunks(len(incomplete), network.widest_of_a_member)

    def complete(job: tuple[slice, np.random.Generator]) -> None:
        part, own_rng = job
        some = rows[incomplete[part]]
        turns = _turns(np.isnan(some), schema.never_known_cells(some), own_rng)
        for turn in range(turns.max() + 1):
            active = np.flatnonzero((turns == turn).any(axis=1))
            is_wanted = turns[active] == turn
            uniform = 1 - own_rng.random((len(active), network.layout.width))
            feed = {
                ops.rows: some[active],
                ops.is_wanted: is_wanted,
                ops.member: member,
                ops.uniform: uniform,
            }
            some[active] = np.where(is_wanted, network.sess.run(ops.drawn, feed), some[active])
        rows[incomplete[part]] = some

    map_chunks(complete, list(zip(parts, rng.spawn(len(parts)), strict=True)), network.threads)
    return rows


def _turns(is_missing: np.ndarray, goes_last: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each missing cell its turn, in random order, and −1 for the others."""
    order = np.where(is_missing, rng.random(is_missing.shape) + goes_last, np.inf)
    ranks = order.argsort(axis=1).argsort(axis=1)
    n_missing = is_missing.sum(axis=1, keepdims=True)
    return np.where(is_missing, ranks * np.minimum(n_missing, MAX_TURNS) // n_missing, -1)


def _build(network: CellAutoencoder, is_whole: np.ndarray) -> _Ops:
    rows = tf.placeholder(tf.float64, [None, network.n_input])
    is_wanted = tf.placeholder(tf.bool, rows.shape)
    member = tf.placeholder(tf.int32, [])
    uniform = tf.placeholder(tf.float64, [None, network.layout.width])
    scaled = network.scale(rows)
    # Shrinking suits a prediction, but would weaken each relation that an analysis then looks for.
    weights = {**network.weights_of(member), "gain": tf.ones_like(network.weights["gain"])}
    out = network.predict(scaled, columns.known(scaled), weights)
    drawn = Answers(network.distributions, out, is_wanted, is_whole).draw(uniform)
    return _Ops(rows, is_wanted, member, uniform, drawn)
