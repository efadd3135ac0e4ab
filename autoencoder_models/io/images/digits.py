"""A photo or drawing of one digit, prepared as MNIST's were."""

import cv2
import numpy as np
from scipy import ndimage

from ...support.pixels import round_to_type
from .conversions import convert_mode

BOX, SIDE = 20, 28
STROKE = 0.11  # of the box: about the width of MNIST's strokes
WORKING_SIDE = 400


def as_digit(image: np.ndarray) -> np.ndarray:
    """Light on dark, fitted in 20 × 20, centred by mass in 28 × 28."""
    grey = convert_mode(image, colour=False)
    if grey.dtype != np.uint8:  # only the contrast matters
        grey = round_to_type(
            (grey - grey.min().astype(float)) * 255 / (np.ptp(grey.astype(float)) or 1), np.dtype("u1")
        )
    ink = _ink(grey)
    digit = _resize(ink, BOX / max(ink.shape)).astype(np.float32)
    canvas = np.zeros((SIDE, SIDE), np.uint8)
    size, centre = np.array(digit.shape), np.array(ndimage.center_of_mass(digit))
    top, left = np.clip(np.rint(SIDE / 2 - centre).astype(int), 0, SIDE - size)
    canvas[top : top + size[0], left : left + size[1]] = np.rint(digit * 255 / digit.max())
    return canvas


def _ink(grey: np.ndarray) -> np.ndarray:
    """The digit's strokes, light on black, cropped."""
    grey = _resize(grey, min(1, WORKING_SIDE / max(grey.shape)))
    side = max(grey.shape)
    # Ink is what stands out from the usual shade around it, whether lighter or darker.
    if np.sum((grey - cv2.medianBlur(grey, min(side, 254) | 1).astype(float)) ** 3) < 0:
        grey = 255 - grey
    # Paper is what a wide brush leaves; taking it away takes shadows with it.
    brush = np.ones((side // 2 | 1,) * 2, np.uint8)
    ink = cv2.subtract(grey, cv2.morphologyEx(cv2.blur(grey, (side // 100 + 1,) * 2), cv2.MORPH_OPEN, brush))
    if ink.max() < 24:
        raise ValueError("found no digit: the image is blank")

    _, inked = cv2.threshold(ink, 0, 1, cv2.THRESH_OTSU)
    blobs, _ = ndimage.label(inked, np.ones((3, 3)))
    areas = np.bincount(blobs.ravel())[1:]
    strokes = np.isin(blobs, 1 + np.flatnonzero(areas >= areas.max() / 20))  # without specks
    box = ndimage.find_objects(strokes.astype(int))[0]
    ink = (ink * ndimage.binary_dilation(strokes))[box]

    width = 2 * strokes.sum() / (strokes ^ ndimage.binary_erosion(strokes)).sum()
    grow = int(STROKE * max(ink.shape) - width) // 2
    if grow > 0:  # a pen's line would fade away in shrinking
        ink = cv2.dilate(np.pad(ink, grow), cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * grow + 1,) * 2))
    return ink


def _resize(image: np.ndarray, factor: float) -> np.ndarray:
    height, width = (max(1, round(side * factor)) for side in image.shape)
    return cv2.resize(
        image, (width, height), interpolation=cv2.INTER_AREA if factor < 1 else cv2.INTER_LINEAR
    )
