"""The estimators beside their peers, on test rows. Needs the `bench` extra for PyOD.

python benchmarks/quality.py reduce long wide denoise denoise_peer small
python benchmarks/quality.py outliers --tables DIR      # a folder of ODDS .mat files, with X and y
"""

import argparse
import time
from pathlib import Path

import numpy as np
from scipy.io import loadmat
from sklearn import datasets
from sklearn.decomposition import PCA
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler

import autoencoder_models as am
from autoencoder_models.commands.terminal import import_tensorflow_quietly


def noisy(X, seed):
    return (X + 0.4 * np.random.default_rng(seed).standard_normal(X.shape, np.float32)).clip(0, 1)


def on_mnist(name, fit, corrupt=False):
    """`fit` takes the training rows, and returns a function that rebuilds rows."""
    mnist = am.read_data_sets()
    start, test = time.perf_counter(), mnist.test.images
    rebuild = fit(mnist.train.images)
    seconds = time.perf_counter() - start
    rebuilt = rebuild(noisy(test, 1) if corrupt else test)
    error, clipped = np.square(rebuilt - test).sum(axis=1).mean(), np.square(rebuilt.clip(0, 1) - test).mean()
    print(f"{name}: {error:.2f} a digit, {-10 * np.log10(clipped):.2f} dB, {seconds:.0f} s", flush=True)


def transformer(**settings):
    return lambda X: am.AutoencoderTransformer(**settings, random_state=0).fit(X).reconstruct


def pca(n_components):
    def fit(X):
        fitted = PCA(n_components, random_state=0).fit(X)
        return lambda X: fitted.inverse_transform(fitted.transform(X))

    return fit


def convolutional(X):
    import keras
    from keras.layers import Conv2D, Conv2DTranspose, MaxPooling2D, Reshape

    relu = {"activation": "relu", "padding": "same"}
    down = [layer for _ in range(2) for layer in (Conv2D(32, 3, **relu), MaxPooling2D())]
    up = [Conv2DTranspose(32, 3, strides=2, **relu) for _ in range(2)]
    out = [Conv2D(1, 3, activation="sigmoid", padding="same"), Reshape([784])]
    model = keras.Sequential([keras.Input([784]), Reshape([28, 28, 1]), *down, *up, *out])
    model.compile("adam", "binary_crossentropy")
    model.fit(noisy(X, 0), X, batch_size=128, epochs=8, verbose=0)
    return lambda X: model.predict(X, verbose=0)


def reduce(_):
    on_mnist("30 numbers, defaults", transformer(n_components=30))
    on_mnist("30 numbers, PCA", pca(30))


def long(_):
    on_mnist("30 numbers, wider", transformer(n_components=30, hidden_sizes=(1024, 256), epochs=20))


def wide(_):
    on_mnist("200 numbers, defaults", transformer(n_components=200))
    on_mnist("200 numbers, PCA", pca(200))


def denoise(_):
    on_mnist("Noise 0.4, defaults", transformer(noise=0.4), corrupt=True)


def denoise_peer(_):
    on_mnist("Noise 0.4, Keras convolutional", convolutional, corrupt=True)


def small(_):
    for name in ["wine", "digits", "breast_cancer"]:
        for size in (2, 5):
            ratios = []
            for seed in range(5):
                train, test = train_test_split(getattr(datasets, f"load_{name}")().data, random_state=seed)
                model = am.AutoencoderTransformer(size, random_state=seed).fit(train)
                scaled = model.scaler_.transform
                rebuilt = scaled(model.reconstruct(test)), pca(size)(scaled(train))(scaled(test))
                ours, theirs = (np.square(rows - scaled(test)).sum() for rows in rebuilt)
                ratios.append(ours / theirs)
            print(f"{name} in {size}: {np.mean(ratios):.2f} of PCA's error, at worst {max(ratios):.2f}")


def detectors():
    """Each takes the training rows and the rows to score, and returns their oddness and flags."""
    from pyod.models.auto_encoder import AutoEncoder

    def like_scikit_learn(make):
        def run(train, test):
            oddness = -make(random_state=0).fit(train).decision_function(test)
            return oddness, oddness > 0

        return run

    def pyod(train, test):
        model = AutoEncoder(verbose=0).fit(train)
        return model.decision_function(test), model.predict(test) == 1

    def fifth_neighbour(train, test):
        scale = StandardScaler().fit(train).transform
        found = NearestNeighbors(n_neighbors=5).fit(scale(train))
        own = found.kneighbors()[0][:, -1]
        oddness = own if test is train else found.kneighbors(scale(test))[0][:, -1]
        return oddness, oddness > np.quantile(own, 0.9)

    return {
        "defaults": like_scikit_learn(am.AutoencoderDetector),
        "novelty=True": like_scikit_learn(lambda **seed: am.AutoencoderDetector(novelty=True, **seed)),
        "IsolationForest": like_scikit_learn(lambda **seed: IsolationForest(contamination=0.1, **seed)),
        "PyOD": pyod,
        "fifth neighbour": fifth_neighbour,
    }


def outliers(options):
    tables = [loadmat(path) for path in sorted(options.tables.glob("*.mat"))]
    for name, detect in detectors().items():
        results = []
        for table in tables:
            X, odd = table["X"].astype(float), table["y"].ravel() == 1
            normal = np.random.default_rng(0).permutation(X[~odd])
            train, unseen = np.split(normal, [min(len(normal) // 2, 5000)])
            oddness, flags = detect(train, np.vstack([unseen, X[odd]]))
            on_clean = roc_auc_score(np.arange(len(oddness)) >= len(unseen), oddness)
            # Fitted with the outliers in, what share of normal rows that it has not seen is flagged?
            mixed_flags = detect(np.vstack([train, X[odd][::2]]), unseen)[1]
            on_itself = roc_auc_score(odd, detect(X, X)[0])
            results.append([on_itself, on_clean, flags[: len(unseen)].mean(), mixed_flags.mean()])
        summary = "AUC {:.3f} on its own table, {:.3f} on clean rows; flags {:.1%} (clean), {:.1%} (mixed)"
        print(f"{name}: {summary.format(*np.mean(results, axis=0))}", flush=True)


if __name__ == "__main__":
    jobs = {job.__name__: job for job in [reduce, long, wide, denoise, denoise_peer, small, outliers]}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("jobs", nargs="+", choices=jobs)
    parser.add_argument("--tables", type=Path)
    options = parser.parse_args()
    if "outliers" in options.jobs and not (options.tables and any(options.tables.glob("*.mat"))):
        parser.error("outliers needs --tables, a folder of .mat files")
    import_tensorflow_quietly()
    for name in options.jobs:
        jobs[name](options)
