"""JPEG compression: told from the pixels, so that it is found in an array or a PNG copy too."""

from collections.abc import Sequence

import cv2
import numpy as np

from .blocks import cut_blocks, dct

LUMA = np.array([0.299, 0.587, 0.114], np.float32)
STEP_AT_QUALITY_50 = 12  # of the lowest diagonal frequency, in the standard's table
STEPS = range(2, 31)  # qualities from 92 down to 20
MIN_BLOCKS = 50
MIN_AGREEMENT = 0.4  # the mean cosine of a coefficient's phase between two steps, which is 0 by chance


def find_quality(parts: Sequence[np.ndarray]) -> int | None:
    """The quality at whose step the coefficients of 8 × 8 blocks cluster, if they do."""
    grey = [part @ LUMA[:, np.newaxis] if part.shape[2] == 3 else part for part in parts]
    values = np.abs(255 * dct(cut_blocks(grey, side=8, step=8))[:, 0, 1, 1])
    best_step, best_agreement = None, MIN_AGREEMENT
    for step in STEPS:
        not_zero = values[values > step / 2]
        if len(not_zero) >= MIN_BLOCKS:
            agreement = np.cos(2 * np.pi * not_zero / step).mean()
            if agreement > best_agreement:
                best_step, best_agreement = step, agreement
    if best_step is None:
        return None
    scale = best_step / STEP_AT_QUALITY_50
    return round(100 - 50 * scale if scale <= 1 else 50 / scale)


def compress(image: np.ndarray, quality: int) -> np.ndarray:
    """The image, saved as a JPEG and read again."""
    as_bytes = np.rint(255 * image[..., ::-1].clip(0, 1)).astype(np.uint8)  # OpenCV has blue first
    _, data = cv2.imencode(".jpg", as_bytes, [cv2.IMWRITE_JPEG_QUALITY, quality])
    decoded = np.asarray(cv2.imdecode(data, cv2.IMREAD_UNCHANGED))
    return decoded.reshape(image.shape)[..., ::-1] / np.float32(255)
