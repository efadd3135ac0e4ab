"""Speckle and hot pixels: single pixels whose values have nothing to do with their neighbours'."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import cv2
import numpy as np

BRIGHT, DARK = 1, -1
AROUND = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]], np.uint8)
NEARNESS = np.array([[1, 4, 1], [4, 0, 4], [1, 4, 1]], np.float32)
REACH = 4  # pixels around one that can have a say in its repair

# A lone pixel
MIN_JUMP = 0.2  # of white, from all of its neighbours
NOISE_JUMP = 4  # deviations of the other noise, which does not take a pixel so far
SHARPNESS = 3  # its jump, over the span of its neighbours. A star or a glint lights them too

# Enough of them to be speckle
MIN_COUNT, MIN_SHARE = 5, 2e-5
MAX_DISPERSION = 1.6  # of their counts by row and by column, which is 1 by chance
MIN_IN_CALM_HALF = 0.35  # of the image. A scene's own lie in its detail

# Those that touch each other, or an edge
MIN_DENSE_SHARE = 0.002
MAX_DENSITY = 0.3
MAX_CLUMP = 2  # pixels. More are a line or a dot
MIN_AT_ONE_VALUE = 0.3  # single pixels at the image's highest or lowest value, for each lone one
MIN_SINGLE = 0.85  # of as many as chance leaves single. With fewer, that value is also the scene's own


@dataclass
class Speckle:
    """What was found of it in an image."""

    share: float  # of the pixels, that are plainly speckle
    signs: list[int]  # BRIGHT, DARK or both
    values: list[float]  # those of salt and pepper, if nothing else in the image has them
    other_noise: float  # its deviation


def find(parts: Sequence[np.ndarray]) -> Speckle | None:
    """The speckle in these parts of an image, if there is more of it than a scene has by itself."""
    planes = [np.ascontiguousarray(plane) for part in parts for plane in np.moveaxis(part, 2, 0)]
    other_noise = _rough_deviation(planes)
    n_values = sum(plane.size for plane in planes)
    counts = {}
    for sign in (BRIGHT, DARK):
        lone = [_lone_pixels(sign * plane, other_noise) for plane in planes]
        count = sum(map(np.count_nonzero, lone))
        if count >= max(MIN_COUNT, MIN_SHARE * n_values) and _fall_at_random(lone, planes, other_noise):
            counts[sign] = count
    if not counts:
        return None

    ends = [float(max(map(np.max, planes))), float(min(map(np.min, planes)))]
    values = [value for value in ends if _is_only_speckle(value, planes, max(counts.values()))]
    return Speckle(float(sum(counts.values()) / n_values), list(counts), values, other_noise)


def _is_only_speckle(value: float, planes: list[np.ndarray], n_lone: int) -> bool:
    sizes = np.concatenate([_clump_sizes(plane == value)[plane == value] for plane in planes])
    density = len(sizes) / sum(plane.size for plane in planes)
    if density > MAX_DENSITY:
        return False
    by_chance = len(sizes) * (1 - density) ** AROUND.sum()
    return bool(np.sum(sizes == 1) > max(MIN_AT_ONE_VALUE * n_lone, MIN_SINGLE * by_chance))


def repair(image: np.ndarray, speckle: Speckle) -> np.ndarray:
    """The image, with its neighbours' mean in place of each pixel of speckle."""
    planes = np.ascontiguousarray(np.moveaxis(image, 2, 0))
    return np.dstack([_repair_plane(plane, speckle) for plane in planes])


def _repair_plane(plane: np.ndarray, speckle: Speckle) -> np.ndarray:
    suspect = np.isin(plane, np.array(speckle.values, np.float32))
    for sign in speckle.signs:
        suspect |= _lone_pixels(sign * plane, speckle.other_noise)
        if len(speckle.values) < len(speckle.signs) and speckle.share > MIN_DENSE_SHARE:
            stands_out = sign * (plane - cv2.medianBlur(plane, 3)) > _min_jump(speckle.other_noise)
            suspect |= stands_out & (_clump_sizes(stands_out) <= MAX_CLUMP)

    known = (~suspect).astype(np.float32)
    weights = cv2.filter2D(known, -1, NEARNESS)
    means = cv2.filter2D(plane * known, -1, NEARNESS) / np.maximum(weights, 1)
    filled = np.where(weights > 0, means, cv2.medianBlur(plane, 5))
    # Other noise is clipped to the same values, but stays near its neighbours.
    return np.where(suspect & (np.abs(plane - filled) > 2 * speckle.other_noise), filled, plane)


def _clump_sizes(mask: np.ndarray) -> np.ndarray:
    """For each pixel of the mask, how many it is joined to, itself included."""
    _, clumps, statistics, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    return statistics[:, cv2.CC_STAT_AREA][clumps.astype(np.intp)]


def _min_jump(other_noise: float) -> float:
    return max(MIN_JUMP, NOISE_JUMP * other_noise)


def _lone_pixels(plane: np.ndarray, other_noise: float) -> np.ndarray:
    """Those that are far brighter than all of their neighbours, which agree."""
    highest, lowest = cv2.dilate(plane, AROUND), cv2.erode(plane, AROUND)
    jump, span = plane - highest, highest - lowest - NOISE_JUMP * other_noise
    return (jump > _min_jump(other_noise)) & (jump > SHARPNESS * span)


def _rough_deviation(planes: list[np.ndarray]) -> float:
    """From the smallest third of the finest diagonal differences, which speckle hardly moves."""
    differences = [np.diff(np.diff(plane, axis=0), axis=1)[::2, ::2].ravel() / 2 for plane in planes]
    return float(np.quantile(np.abs(np.concatenate(differences)), 1 / 3) / NormalDist().inv_cdf(2 / 3))


def _fall_at_random(lone: list[np.ndarray], planes: list[np.ndarray], other_noise: float) -> bool:
    """The dots of print keep to their lines, and a scene's glints to its detail."""
    n_in_calm_half, dispersions = 0, []
    for own, plane in zip(lone, planes, strict=True):
        if not own.any():
            continue
        smooth = cv2.medianBlur(plane, 3)
        detail = cv2.blur(np.abs(cv2.Laplacian(smooth, -1)), (9, 9))
        n_in_calm_half += np.sum(detail[own] <= np.median(detail) + other_noise / 10 + 0.5 / 255)
        # A lone pixel can be seen only where its neighbours agree, and leave it room to stand out.
        agree = cv2.dilate(plane, AROUND) - cv2.erode(plane, AROUND) < _min_jump(other_noise)
        visible = own | (agree & (smooth >= smooth[own].min()) & (smooth <= smooth[own].max()))
        for axis in (0, 1):
            expected = visible.sum(axis) * own.sum() / visible.sum()
            dispersions.append([axis, np.sum(np.square(own.sum(axis) - expected)), own.sum()])
    axes, squares, counts = np.transpose(dispersions)
    dispersion = max(squares[axes == axis].sum() / counts[axes == axis].sum() for axis in (0, 1))
    return bool(dispersion < MAX_DISPERSION and n_in_calm_half > MIN_IN_CALM_HALF * counts[axes == 0].sum())
