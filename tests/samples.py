"""Tables and images that the tests make up."""

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw, ImageFont
from scipy.ndimage import gaussian_filter


def curved(n_rows, seed=0):
    """Rows near a bent sheet in eight columns of different units."""
    rng = np.random.default_rng(seed)
    bends = np.random.default_rng(99).normal(size=(2, 8))
    X = np.sin(rng.normal(size=(n_rows, 2)) @ bends) + 0.05 * rng.normal(size=(n_rows, 8))
    return X * 10.0 ** np.arange(-3, 5)


def error(X, rebuilt, scale=1):
    return np.mean(((X - rebuilt) / scale) ** 2)


LEARNED = ["kind", "mass", "length", "legs", "flies"]


def animals(n_rows, seed=0):
    """Each kind has its own size, and a mass that grows with the cube of the length."""
    rng = np.random.default_rng(seed)
    kind = rng.integers(3, size=n_rows)
    length = np.array([20, 35, 60])[kind] + rng.normal(0, 3, n_rows)
    columns = {
        "id": np.arange(n_rows) + 100,
        "kind": pd.Categorical(np.array(["=bird", "cat", "dog"])[kind]),
        "mass": (length**3 / 9 * rng.normal(1, 0.03, n_rows)).round(),
        "length": length.round(1).astype(np.float32),
        "legs": pd.array(np.where(kind, 4, 2), "Int64"),
        "flies": pd.array(kind == 0, "boolean"),
        "name": [f"pet {n}" for n in range(n_rows)],
    }
    return pd.DataFrame(columns, index=np.arange(n_rows)[::-1])


def with_missing(frame, share=0.15):
    is_missing = (np.random.default_rng(1).random(frame.shape) < share) & frame.columns.isin(LEARNED)
    return frame.mask(is_missing)


TINY = {"hidden_sizes": (8, 8), "batch_size": 2, "random_state": 0}


def drawing(seed, shape=(96, 128)):
    """Discs of even shades from 0 to 1, on a slope."""
    rng = np.random.default_rng(seed)
    y, x = np.indices(shape[:2])
    picture = np.atleast_3d(0.1 + 0.8 * x / shape[1]) * np.ones(shape[2:] or 1)
    for top, left, radius in rng.random((6, 3)) * [*shape[:2], min(shape[:2]) / 3]:
        picture[np.hypot(y - top, x - left) < radius] = rng.random(shape[2:] or 1)
    return picture.reshape(shape)


def with_camera_noise(image, deviation=0.04):
    """Shared by neighbouring pixels, and partly between channels."""
    rng = np.random.default_rng(1)
    noise = rng.normal(size=image.shape) + rng.normal(size=(*image.shape[:2], 1))
    noise = gaussian_filter(noise, (0.9, 0.9, 0))
    return image + deviation * noise / noise.std()


def with_speckle(image, share=0.03, values=(0, 1)):
    rng = np.random.default_rng(2)
    return np.where(rng.random(image.shape) < share, rng.choice(values, image.shape), image)


def page(size, mode="L"):
    """Dense black print on white, from 0 to 1."""
    paper = Image.new("L", (300, 240), 255)
    pen = ImageDraw.Draw(paper)
    pen.fontmode = mode
    for line, top in enumerate(range(0, 240, size + 3)):
        pen.text(
            (2, top), f"{line}. A jig is, i.e., five wax boxes . . . . " * 3, 0, ImageFont.load_default(size)
        )
    return np.atleast_3d(np.asarray(paper) / 255)


def with_noise(picture, deviation=0.1):
    return picture + np.random.default_rng(1).normal(0, deviation, picture.shape)


def as_bytes(picture):
    return np.rint(picture.clip(0, 1) * 255).astype(np.uint8)


def gain(cleaned, noisy, clean):
    """How many times smaller the squared error has become."""
    return np.mean((noisy - clean) ** 2) / np.mean((cleaned - clean) ** 2)


def switches(n_rows, noise):
    """Six independent switches at ±0.5, without and with noise. A linear filter does badly on them."""
    rng = np.random.default_rng(0)
    clean = rng.integers(2, size=(n_rows, 6)) - 0.5
    return clean, clean + rng.normal(0, noise, clean.shape)


def best_linear_error(noise):
    """On `switches`, whose variance is a quarter."""
    return 0.25 * noise**2 / (0.25 + noise**2)
