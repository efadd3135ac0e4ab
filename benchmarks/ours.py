"""Our side of each race. Every function prepares, and returns the work to time."""

import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np

import autoencoder_models as am
from autoencoder_models.support.quiet import import_tensorflow_quietly


def rows(n_rows, width):
    return np.random.default_rng(0).random((n_rows, width), np.float32)


def model(kind, width=784, hidden=200, **options):
    import_tensorflow_quietly()
    if kind == "agn":
        return am.AdditiveGaussianNoiseAutoencoder(width, hidden, scale=0.01, **options)
    if kind == "stacked":
        return am.StackedAutoencoder(width, [512, 256, hidden], output="sigmoid", **options)
    return {"tied": am.TiedAutoencoder, "variational": am.VariationalAutoencoder}[kind](
        width, hidden, **options
    )


def fit(kind, width, hidden, batch_size, steps, **options):
    trained, X = model(kind, width, hidden, **options), rows(steps * batch_size, width)
    return lambda: trained.fit(X, 1, batch_size)


def partial_fit(steps):
    trained, X = model("agn"), rows(steps * 128, 784)
    return lambda: [trained.partial_fit(am.get_random_block_from_data(X, 128)) for _ in range(steps)]


def detector(n_rows):
    import_tensorflow_quietly()
    X = rows(n_rows, 30)
    return lambda: am.AutoencoderDetector().fit(X)


def apply(verb, n_rows, calls=1):
    method, X = getattr(model("agn"), verb), rows(n_rows, 784)
    return lambda: [len(method(X)) for _ in range(calls)]


def apply_estimator(verb, n_rows, calls=1):
    import_tensorflow_quietly()
    fitted = am.AutoencoderTransformer(30, scaling="range", epochs=1).fit(rows(1000, 784))
    method, X = getattr(fitted, verb), rows(n_rows, 784)
    return lambda: [len(method(X)) for _ in range(calls)]


def read(path):
    from autoencoder_models.io import inputs

    return lambda: _rows_in(inputs.read(Path(path), inputs.Reading()).data)


def _rows_in(data):
    from autoencoder_models.schema import base, deciding

    return deciding.decide(data, base.Overrides()).encode(data).values[:]


def command(*words):
    def run():
        with tempfile.TemporaryDirectory() as folder:
            process = subprocess.Popen(
                words, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            )
            _, status, usage = os.wait4(process.pid, 0)
        assert status == 0, words
        return usage

    return run


def write_table(path, n_rows):
    np.savetxt(path, rows(n_rows, 13) * 100, "%.2f", ",", header=",".join("abcdefghijklm"), comments="")


def score_with_export(autoencoder, table, model, n_rows):
    small = table.with_stem("training")
    write_table(small, 200)
    write_table(table, n_rows)
    command(autoencoder, "fit", small, "--task", "detect", "-o", model.with_suffix(".npz"))()
    command(autoencoder, "export", model.with_suffix(".npz"), "-o", model)()
    return command(autoencoder, "score", model, table, "-o", "scores.csv")


def rows_with_gaps(n_rows):
    X = rows(n_rows, 30)
    return np.where(np.random.default_rng(1).random(X.shape) < 0.1, np.nan, X)


def impute(n_rows):
    import_tensorflow_quietly()
    X = rows_with_gaps(n_rows)
    fitted = am.AutoencoderImputer(epochs=2).fit(X[:2000])
    return lambda: fitted.transform(X)


def detector_scores(n_rows):
    import_tensorflow_quietly()
    X = rows(n_rows, 30)
    fitted = am.AutoencoderDetector(epochs=2).fit(X[:2000])
    return lambda: fitted.score_samples(X)
