"""Training pairs from noisy images alone, by iterative data refinement (Zhang, Li and others, 2022).

Each epoch, the network cleans some parts of the images. Those are the targets, and with fresh noise of their
image's kind they are the inputs. The cleaner the targets, the better the network, and so on.
"""

from collections import defaultdict
from collections.abc import Iterator

import cv2
import numpy as np
import tensorflow.compat.v1 as tf

from ...support.pixels import is_colourful
from ...support.rows import cores, map_chunks
from ...training.crops import STEPS_PER_EPOCH, CropBatches
from ...training.noise import recorrupt
from .cleaning import limit_change
from .corruption import fresh_noise, make_pair
from .finding.model import NoiseModel
from .network import ConvolutionalAutoencoder, crop_like, pad_to_multiple

WINDOW_CROPS = 2.5  # the side of a part
CLEANED_SHARE = 0.4  # of the pixels that an epoch's crops have
SHRUNK, N_SHRUNK = 0.6, 4  # a smaller copy of a target is sharper and cleaner
GREY_SHARE = 1 / 16  # of colour parts are made grey, so that the network knows both


class RefinedBatches:
    """`noises` has each patch's noise, or None if it is clean."""

    n_steps = STEPS_PER_EPOCH

    def __init__(
        self,
        network: ConvolutionalAutoencoder,
        patches: list[np.ndarray],
        noises: list[NoiseModel | None],
        batch_size: int,
    ) -> None:
        self.network = network
        self.patches = patches
        self.noises = noises
        self.n_samples = len(patches)
        self.batch_size = batch_size
        self.n_terms = batch_size * network.crop**2 * network.n_channels

        # Clean images make good targets, and grey ones teach no colour: neither may crowd out the others.
        areas = np.array([patch.size for patch in patches], float)
        is_clean = np.array([noise is None for noise in noises])
        is_grey = np.array([not is_colourful(patch) for patch in patches])
        for are_lesser in (is_grey, is_clean):
            if are_lesser.any() and not are_lesser.all():
                areas[are_lesser] *= min(1, areas[~are_lesser].sum() / areas[are_lesser].sum())
        self.chances = areas / areas.sum()

    def epoch(self, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """One stack of crops, whose channels are an input's and then its target's."""
        windows, noises = self._choose_windows(rng)
        has_learned = self.network.steps_taken > 0
        answers = self._denoise(windows) if has_learned else windows
        all_noises = [noise for noise in self.noises if noise]
        pairs = []
        for window, answer, own in zip(windows, answers, noises, strict=True):
            noise = own or all_noises[rng.integers(len(all_noises))]
            if own and not has_learned:  # the first targets would be all noise
                pairs.append(np.dstack(recorrupt(window, fresh_noise(window, own, rng))))
                continue
            target = window + limit_change(answer - window, window, own) if own else window
            if rng.random() < GREY_SHARE:
                target = np.broadcast_to(target[..., target.shape[2] // 2, np.newaxis], target.shape)
            for clean in self._with_smaller_copies(target):
                pairs.append(make_pair(clean, noise, rng))
        return CropBatches(pairs, self.network.crop, self.batch_size).epoch(rng)

    def _choose_windows(self, rng: np.random.Generator) -> tuple[list[np.ndarray], list[NoiseModel | None]]:
        side = int(WINDOW_CROPS * self.network.crop)
        pixels_left = CLEANED_SHARE * self.n_steps * self.batch_size * self.network.crop**2
        windows, noises = [], []
        for index in rng.choice(len(self.patches), self.n_steps * self.batch_size, p=self.chances):
            patch = self.patches[index]
            # A window that reaches past an edge is moved back in, so that edges are seen often enough.
            top, left = (
                np.clip(rng.integers(length) - side // 2, 0, max(0, length - side))
                for length in patch.shape[:2]
            )
            windows.append(patch[top : top + side, left : left + side])
            noises.append(self.noises[index])
            pixels_left -= windows[-1].shape[0] * windows[-1].shape[1]
            if pixels_left < 0:
                break
        return windows, noises

    def _denoise(self, windows: list[np.ndarray]) -> list[np.ndarray]:
        network = self.network

        def build() -> tf.Tensor:
            padded = pad_to_multiple(network.x, network.multiple)
            return crop_like(network.denoise(padded, network.weights, network.training_type)[1], network.x)

        denoised = network.build_once("targets", build)
        by_shape = defaultdict(list)
        for index, window in enumerate(windows):
            by_shape[window.shape, index % cores()].append(index)

        def run(indices: list[int]) -> dict[int, np.ndarray]:
            stack = network.sess.run(denoised, {network.x: [windows[index] for index in indices]})
            return dict(zip(indices, stack, strict=True))

        answers: dict[int, np.ndarray] = {}
        for some in map_chunks(run, list(by_shape.values()), cores()):
            answers |= some
        return [answers[index] for index in range(len(windows))]

    def _with_smaller_copies(self, target: np.ndarray) -> list[np.ndarray]:
        if SHRUNK * min(target.shape[:2]) < self.network.crop:
            return [target]
        smaller = cv2.resize(target, None, fx=SHRUNK, fy=SHRUNK, interpolation=cv2.INTER_AREA)
        return [target, *[np.atleast_3d(smaller)] * N_SHRUNK]
