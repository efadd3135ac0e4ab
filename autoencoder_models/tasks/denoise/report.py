"""A few training images, before and after. Clean ones get the noise first, and a figure."""

from itertools import islice

import numpy as np

from ...io.images.collection import ImageCollection
from ...plots import sheets
from ...support.pixels import round_to_type, split_alpha
from ..report import Plot, Report
from .estimator import PictureDenoiser

MAX_SIDE = 512
FILTER_REACH, FILTER_PIXELS = 3, 50_000  # of the linear filter, and the pixels that it is fitted to


def report(denoiser: PictureDenoiser, images: ImageCollection) -> Report:
    """The sheet; and the PSNR beside that of the best linear filter."""
    rng, captions = np.random.default_rng(0), images.examples()
    panels, errors = {}, []
    for index, image in enumerate(islice(images, max(captions) + 1)):
        if index not in captions:
            continue
        given = original = np.atleast_3d(split_alpha(image)[0][:MAX_SIDE, :MAX_SIDE])
        white = np.float32(denoiser.schema_.white(original.dtype))
        if not denoiser.noisy:
            noise = denoiser.model_.noise * white * rng.standard_normal(original.shape, np.float32)
            given = round_to_type(original + noise, original.dtype)
        [cleaned] = denoiser.transform([given])
        panels[captions[index]] = sheets.panels(given, cleaned)
        if not denoiser.noisy:
            clean, noisy = original / white, given / white
            results = [cleaned / white, best_image_filter(noisy, clean), noisy]
            errors.append([np.mean(np.square(result - clean)) for result in results])

    yield Plot("before_after", sheets.sheet(panels))
    if errors:
        ours, linear, before = -10 * np.log10(np.mean(errors, axis=0) + np.finfo(np.float32).tiny)
        yield f"PSNR on {len(errors)} of the training images, with fresh noise:"
        yield f"  autoencoder {ours:.2f} dB, best linear filter {linear:.2f} dB, noisy input {before:.2f} dB"


def best_image_filter(noisy: np.ndarray, clean: np.ndarray) -> np.ndarray:
    """The noisy image, through the small convolution that brings it nearest to the clean one."""
    around = np.pad(noisy, [(FILTER_REACH,) * 2, (FILTER_REACH,) * 2, (0, 0)], "symmetric")
    windows = np.lib.stride_tricks.sliding_window_view(around, (2 * FILTER_REACH + 1,) * 2, axis=(0, 1))
    inputs = np.column_stack([windows.reshape(noisy.size, -1), np.ones(noisy.size, np.float32)])
    step = len(inputs) // FILTER_PIXELS + 1
    kernel = np.linalg.lstsq(inputs[::step], clean.ravel()[::step], rcond=None)[0]
    return (inputs @ kernel).reshape(noisy.shape)
