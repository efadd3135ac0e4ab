"""The transformer beside its peers, on test rows.

python benchmarks/quality.py reduce wide denoise denoise_peer small
RELEASE_PYTHON=other/.venv/bin/python python benchmarks/quality.py against_release
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time

import numpy as np
from sklearn import datasets
from sklearn.decomposition import PCA
from sklearn.model_selection import train_test_split

import autoencoder_models as am
from autoencoder_models.support.quiet import import_tensorflow_quietly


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


def against_release():
    """Time to the same error, beside the release whose Python is named by RELEASE_PYTHON. They take turns."""
    program = """if True:
        import time, autoencoder_models as am
        mnist, reducer = am.read_data_sets(), am.AutoencoderTransformer(30, random_state=0)
        start = time.perf_counter()
        reducer.fit(mnist.train.images)
        print(f"{time.perf_counter() - start:.1f} s to an error of {-reducer.score(mnist.test.images):.3f}")
    """
    for name, python in [("This one", sys.executable), ("The release", os.environ["RELEASE_PYTHON"])] * 2:
        done = subprocess.run(
            [python, "-c", program], cwd=tempfile.gettempdir(), capture_output=True, text=True
        )
        print(f"{name}: {done.stdout.strip() or done.stderr}", flush=True)


def reduce():
    on_mnist("30 numbers, defaults", transformer(n_components=30))
    on_mnist("30 numbers, PCA", pca(30))


def wide():
    on_mnist("200 numbers, defaults", transformer(n_components=200))
    on_mnist("200 numbers, PCA", pca(200))


def denoise():
    on_mnist("Noise 0.4, defaults", transformer(noise=0.4), corrupt=True)


def denoise_peer():
    on_mnist("Noise 0.4, Keras convolutional", convolutional, corrupt=True)


def small():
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


if __name__ == "__main__":
    jobs = {job.__name__: job for job in [reduce, against_release, wide, denoise, denoise_peer, small]}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("jobs", nargs="+", choices=jobs)
    options = parser.parse_args()
    import_tensorflow_quietly()
    for name in options.jobs:
        jobs[name]()
