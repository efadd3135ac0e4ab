"""Draw the pictures of models.md: python docs/figures.py (about three minutes)."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from autoencoder_models import AutoencoderTransformer, VariationalAutoencoder, read_data_sets
from autoencoder_models.pictures import grids, plots

DOCS = Path(__file__).parent
mnist, rng = read_data_sets(), np.random.default_rng(0)
train, test = mnist.train.images, mnist.test.images

clean = test[:10]
noisy = (clean + 0.4 * rng.standard_normal(clean.shape)).clip(0, 1)
denoised = AutoencoderTransformer(noise=0.4, random_state=0).fit(train).reconstruct(noisy)
rows = {"noisy": noisy, "denoised": denoised, "clean": clean}
plots.picture_rows({name: X.reshape(-1, 28, 28) for name, X in rows.items()}).savefig(DOCS / "denoised.png")

codes = AutoencoderTransformer(2, random_state=0).fit(train).transform(test)
figure = Figure(figsize=(6, 5), layout="constrained")
axes = figure.subplots()
dots = axes.scatter(*codes.T, c=mnist.test.labels, cmap="tab10", vmin=-0.5, vmax=9.5, s=3)
figure.colorbar(dots, ticks=range(10), label="digit")
figure.savefig(DOCS / "codes.png")

with VariationalAutoencoder(784, 20, seed=0) as model:
    model.fit(train)
    samples = model.generate(rng.standard_normal((200, 20)))
grids.merge(samples.reshape(-1, 28, 28)).save(DOCS / "samples.png")
