"""A few images, before and after. Held-out pairs get a figure, and so do clean images, with fresh noise."""

import warnings
from itertools import islice

import numpy as np
from PIL.Image import Image

from ...io.images.collection import N_EXAMPLES, ImageCollection
from ...io.images.pairs import ImagePairs
from ...plots import sheets
from ...support.pixels import round_to_type, split_alpha
from ..report import Plot, Report
from . import examples
from .estimator import PictureDenoiser

MAX_SIDE = 512
MIN_ERROR = 1e-10
FILTER_REACH, FILTER_PIXELS = 3, 50_000  # of the linear filter, and the pixels that it is fitted to


def report(denoiser: PictureDenoiser, data: ImageCollection | ImagePairs) -> Report:
    """A sheet of before and after, and the PSNR where there is a truth."""
    return _report_pairs(denoiser, data) if isinstance(data, ImagePairs) else _report_images(denoiser, data)


def _report_pairs(denoiser: PictureDenoiser, pairs: ImagePairs) -> Report:
    seed = denoiser.run_.seed
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the fit has given them
        _, held_out = examples.from_pairs(denoiser.schema_, pairs, seed).split(
            denoiser.settings_.holds_out, seed
        )
    panels: dict[str, list[Image]] = {}
    errors = []
    for name, patches in held_out.items():
        own_errors = []
        for patch in patches:
            noisy, clean = np.dsplit(patch, 2)
            cleaned = denoiser.predictor_.compute("cleaned", noisy)
            own_errors.append([np.mean(np.square(image - clean)) for image in (noisy, cleaned)])
        errors.append(np.mean(own_errors, axis=0))
        if len(panels) < N_EXAMPLES:
            panels[name] = sheets.panels(noisy, cleaned)
    if errors:
        yield Plot("before_after", sheets.sheet(panels))
        before, after = _psnr(np.array(errors)).mean(axis=0)
        what = f"{len(errors)} held-out pair{'s' * (len(errors) > 1)}"
        if len(pairs) < examples.MIN_PAIRS_TO_HOLD_OUT:
            what = "a held-out strip of each pair"
        yield f"PSNR on {what}: {before:.2f} dB before, {after:.2f} dB after"


def _psnr(squared_errors: np.ndarray) -> np.ndarray:
    return -10 * np.log10(squared_errors + MIN_ERROR)


def _report_images(denoiser: PictureDenoiser, images: ImageCollection) -> Report:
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
        ours, linear, before = _psnr(np.mean(errors, axis=0))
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
