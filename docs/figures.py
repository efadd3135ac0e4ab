"""Draw the pictures of these pages: python docs/figures.py [NAME…] (a few minutes). Needs scikit-image."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from autoencoder_models import AutoencoderTransformer, VariationalAutoencoder, read_data_sets
from autoencoder_models.plots import charts, grids

DOCS = Path(__file__).resolve().parent
mnist, rng = read_data_sets(), np.random.default_rng(0)
train, test = mnist.train.images, mnist.test.images


def autoencoder(line):
    subprocess.run([Path(sys.executable).with_name("autoencoder"), *line.split(), "--seed", "0"], check=True)


def denoised():
    clean = test[:10]
    noisy = (clean + 0.4 * rng.standard_normal(clean.shape)).clip(0, 1)
    cleaned = AutoencoderTransformer(noise=0.4, random_state=0).fit(train).reconstruct(noisy)
    rows = {"noisy": noisy, "denoised": cleaned, "clean": clean}
    charts.picture_rows({name: X.reshape(-1, 28, 28) for name, X in rows.items()}).savefig(
        DOCS / "denoised.png"
    )


def codes():
    found = AutoencoderTransformer(2, random_state=0).fit(train).transform(test)
    figure = Figure(figsize=(6, 5), layout="constrained")
    axes = figure.subplots()
    dots = axes.scatter(*found.T, c=mnist.test.labels, cmap="tab10", vmin=-0.5, vmax=9.5, s=3)
    figure.colorbar(dots, ticks=range(10), label="digit")
    figure.savefig(DOCS / "codes.png")


def samples():
    with VariationalAutoencoder(784, 20, hidden_sizes=(512, 256), output="sigmoid", seed=0) as model:
        model.fit(train, epochs=30)
        grids.merge(model.sample(200).reshape(-1, 28, 28)).save(DOCS / "samples.png")
        walk = model.generate(np.linspace(*model.transform(test[[0, 3]]), 20))
    Image.fromarray(np.hstack(list(np.uint8(255 * walk.reshape(-1, 28, 28))))).save(DOCS / "walk.png")


def pets_map():
    exec(re.search(r"```python\n(.*?)```", (DOCS / "tables.md").read_text("utf-8"), re.DOTALL)[1], {})
    autoencoder("fit pets.csv -o pets.npz --code-size 2 --label kind")
    shutil.copy("pets_map.png", DOCS)


def before_after():
    from scipy.ndimage import gaussian_filter
    from skimage.data import astronaut

    photo = astronaut()
    noise = gaussian_filter(
        rng.normal(size=photo.shape) + rng.normal(size=(*photo.shape[:2], 1)), (0.7, 0.7, 0)
    )
    noisy = photo + 10 * noise / noise.std()
    Image.fromarray(np.uint8(noisy.clip(0, 255).round())).save("astronaut.jpg", quality=90)
    autoencoder("denoise astronaut.jpg -o clean")
    shutil.copy("clean_before_after.png", DOCS / "before_after.png")


with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    for draw in [denoised, codes, samples, pets_map, before_after]:
        if draw.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            draw()
