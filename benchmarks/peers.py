"""The other side of each race. Every function prepares, and returns the work to time."""

import gzip
import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
from ours import command, import_tensorflow_quietly, rows, rows_with_gaps, write_table

STACKED = [784, 512, 256, 30, 256, 512, 784]


def post_loop(steps):
    import_tensorflow_quietly()
    import plain_post

    step, X = plain_post.build()[0], rows(steps * 128, 784)
    return lambda: [step(X[start : start + 128]) for start in np.random.randint(len(X) - 128, size=steps)]


def jax_fit(steps, precision="float32"):
    import jax
    import jax.numpy as jnp

    def product(a, b):
        return jnp.matmul(a.astype(precision), b.astype(precision), preferred_element_type=jnp.float32)

    def cost(w, x, noise):
        hidden = jax.nn.softplus(product(x + 0.01 * noise, w["w1"]) + w["b1"])
        return 0.5 * jnp.sum((product(hidden, w["w2"]) + w["b2"] - x) ** 2)

    def epoch(state, X, key):
        def step(state, draw):
            w, m, v, t = state
            value, g = jax.value_and_grad(cost)(w, jax.lax.dynamic_slice_in_dim(X, draw[0], 128), draw[1])
            m = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, m, g)
            v = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, v, g)
            rate = 0.001 * jnp.sqrt(1 - 0.999**t) / (1 - 0.9**t)
            w = jax.tree.map(lambda w, m, v: w - rate * m / (jnp.sqrt(v) + 1e-8), w, m, v)
            return (w, m, v, t + 1), value

        key, for_starts, for_noise = jax.random.split(key, 3)
        starts = jax.random.randint(for_starts, [steps], 0, len(X) - 127)
        state, costs = jax.lax.scan(step, state, (starts, jax.random.normal(for_noise, [steps, 784])))
        return state, key, costs.sum()

    key, X, compiled = (
        jax.random.key(0),
        jnp.asarray(rows(steps * 128, 784)),
        jax.jit(epoch, donate_argnums=0),
    )
    w = {"b1": jnp.zeros(200), "w2": jnp.zeros((200, 784)), "b2": jnp.zeros(784)}
    w["w1"] = jax.nn.initializers.glorot_uniform()(key, (784, 200))
    state = w, jax.tree.map(jnp.zeros_like, w), jax.tree.map(jnp.zeros_like, w), jnp.float32(1)

    def run():
        nonlocal state, key
        state, key, total = compiled(state, X, key)
        return float(total)

    return run


def torch_fit(kind, width, hidden, batch_size, steps):
    import torch
    from torch import nn
    from torch.nn import functional as F

    torch.set_flush_denormal(True)
    sizes = STACKED if kind == "stacked" else [width, hidden, width]
    layers = nn.ModuleList(nn.Linear(*pair) for pair in pairwise(sizes))
    if kind == "variational":
        layers.append(nn.Linear(width, hidden))

    def agn(x):
        out = layers[1](F.softplus(layers[0](x + 0.01 * torch.randn(width))))
        return 0.5 * F.mse_loss(out, x, reduction="sum")

    def tied(x):
        out = F.linear(F.softplus(layers[0](x)), layers[0].weight.T, layers[1].bias)
        return 0.1 * F.mse_loss(out, x, reduction="sum")

    def variational(x):
        mean, log_variance = layers[0](x), layers[2](x)
        deviation = torch.exp(0.5 * log_variance)
        out = layers[1](mean + deviation * torch.randn_like(mean))
        return 0.5 * (F.mse_loss(out, x, reduction="sum") + (mean**2 + deviation**2 - log_variance - 1).sum())

    def stacked(x):
        out = x
        for index, layer in enumerate(layers):
            out = layer(out) if index in (2, 5) else layer(out).relu_()
        return F.binary_cross_entropy_with_logits(out, x, reduction="sum")

    cost = {"agn": agn, "tied": tied, "variational": variational, "stacked": stacked}[kind]
    optimizer = torch.optim.Adam(layers.parameters(), 0.001, fused=True)
    X = torch.from_numpy(rows(steps * batch_size, width))

    def run():
        for batch in (X[torch.randperm(len(X))] if kind == "stacked" else X).split(batch_size):
            optimizer.zero_grad()
            cost(batch).backward()
            optimizer.step()

    return run


def _keras(sizes, activations):
    import_tensorflow_quietly()
    import keras

    dense = [keras.layers.Dense(size, name) for size, name in zip(sizes, activations, strict=False)]
    return keras.Sequential([keras.Input([784]), *dense])


def keras_fit(steps):
    model, X = _keras([200, 784], ["softplus", None]), rows(steps * 128, 784)
    model.compile("adam", "mse", steps_per_execution=32)
    return lambda: model.fit(X, X, 128, verbose=0, shuffle=False)


def keras_one_row(verb, calls, stacked=False):
    sizes, names = (STACKED[1:], ["silu", "silu", None] * 2) if stacked else ([200, 784], ["softplus", None])
    model, x = _keras(sizes[: len(sizes) // 2] if verb == "transform" else sizes, names), rows(1, 784)
    return lambda: [model.predict_on_batch(x) for _ in range(calls)]


def numpy_apply(verb, n_rows, stacked=False, bare=False):
    """In chunks that stay in the cache. `bare` leaves out biases and activations."""
    sizes = STACKED if stacked else [784, 200, 784]
    depth = len(sizes) // 2
    sizes = sizes[: depth + 1] if verb == "transform" else sizes
    layers = [((rows(*pair) - 0.5) / 10, rows(1, pair[1])) for pair in pairwise(sizes)]
    shortcut_in, shortcut_out, X = rows(784, 30) / 100, rows(30, 784) / 100, rows(n_rows, 784)

    def activate(z, layer):
        if not stacked:
            return np.maximum(z, 0) + np.log1p(np.exp(-np.abs(z))) if layer == 1 else z
        return z if layer == depth else (1 if layer == 2 * depth else z) / (1 + np.exp(-z))

    def run():
        result = np.empty((n_rows, sizes[-1]), np.float32)
        for start in range(0, n_rows, 1000):
            z = x = X[start : start + 1000]
            for layer, (w, b) in enumerate(layers, start=1):
                z = z @ w
                if stacked and layer % depth == 0:
                    z += x @ (shortcut_in if layer == depth else shortcut_out)
                    x = z
                z = z if bare else activate(np.add(z, b, out=z), layer)
            result[start : start + 1000] = z

    return run


def pyod_fit(n_rows):
    from pyod.models.auto_encoder import AutoEncoder

    X = rows(n_rows, 30)
    return lambda: AutoEncoder(verbose=0).fit(X)


def read_csv(path):
    import pandas as pd

    return lambda: pd.read_csv(path).to_numpy()


def read_pngs(folder):
    from PIL import Image

    return lambda: (
        np.array([np.asarray(Image.open(path)) for path in sorted(Path(folder).iterdir())]) / np.float32(255)
    )


def read_idx(path):
    return lambda: (
        np.frombuffer(gzip.decompress(Path(path).read_bytes()), np.uint8, offset=16) / np.float32(255)
    )


SCORING_SCRIPT = """if True:
    import sys, joblib, pandas as pd
    scores = joblib.load(sys.argv[1]).decision_function(pd.read_csv(sys.argv[2]).to_numpy())
    pd.DataFrame({"error": -scores, "outlier": (scores < 0).astype(int)}).to_csv("scores.csv")
"""


def forest():
    from sklearn.ensemble import IsolationForest

    return IsolationForest(random_state=0)


def score_with_forest(table, model, n_rows):
    import joblib

    write_table(table, n_rows)
    joblib.dump(forest().fit(rows(2000, 13) * 100), model)
    return command(sys.executable, "-c", SCORING_SCRIPT, model, table)


def forest_scores(n_rows):
    X = rows(n_rows, 30)
    fitted = forest().fit(X[:2000])
    return lambda: fitted.score_samples(X)


def impute(n_rows):
    from sklearn.experimental import enable_iterative_imputer  # noqa: F401
    from sklearn.impute import IterativeImputer

    X = rows_with_gaps(n_rows)
    fitted = IterativeImputer().fit(X[:2000])
    return lambda: fitted.transform(X)
