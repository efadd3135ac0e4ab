"""A denoiser for images of any size: a small encoder and decoder of convolutions, with skip paths."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import tensorflow.compat.v1 as tf
from numpy.typing import ArrayLike

from ...support import checks
from ...training import hardware
from ...training.crops import CropBatches
from ...training.layers import uniform, variables
from ...training.muon import MuonOptimizer
from ...training.network import Equations, Network, Weights
from ...training.noise import Noise
from ...training.optimizers import Schedule
from ...training.precision import has_bfloat16
from ...training.session import Feed
from ...training.trainer import OnEpoch, Trainer
from .noise import ImageNoise

INPUT_GAIN = 2.5
# A kernel starts with this gain. Small ones let each block start near the identity.
BEFORE_RELU, AFTER_RELU, UPWARD = math.sqrt(2), 0.3, 0.5
MIN_NOISE = 1e-6
MIN_BFLOAT16_NOISE = 1 / 40  # of the pixels' spread. Fainter noise would drown in the rounding


class ConvolutionalAutoencoder(Network):
    """Each level halves the height and the width. The decoder adds back what the encoder had at its level.

    n_channels: 1 for grey images, 3 for colour.
    widths: the channels of each level.
    noise: the deviation of the Gaussian noise to remove.
    centre, spread: the pixels' usual mean and deviation.
    crop: the side of a training crop.
    learning_rate: it rises over `warmup_steps`, and falls in a line until step `decay_steps`.
    blocks: of each level, on the way in and again on the way out. The innermost level has one in all.
    noisy, clipped, curve: as `ImageNoise` takes them.
    paired_floor: if given, training adds no noise. Each image then has its target in further channels,
        and a crop costs log(1 + error / paired_floor), so that faint noise counts beside strong noise.

    Images are arrays of shape (height, width, n_channels), or (height, width) if they are grey.
    """

    schedule: Schedule

    def __init__(
        self,
        n_channels: int = 1,
        widths: Sequence[int] = (32, 48),
        noise: float = 0.1,
        *,
        centre: float = 0.5,
        spread: float = 0.25,
        crop: int = 48,
        blocks: int = 2,
        paired_floor: float | None = None,
        noisy: bool = False,
        clipped: bool = False,
        curve: list[list[float]] | None = None,
        learning_rate: float = 0.002,
        warmup_steps: int = 0,
        decay_steps: int = 0,
        seed: int | None = None,
        precision: str = "float32",
    ) -> None:
        super().__init__(seed, precision)
        self.n_channels = checks.whole("n_channels", n_channels)
        self.widths = checks.sizes("widths", widths)
        self.training_scale = self.noise = checks.positive("noise", noise, or_zero=True)
        self.centre, self.spread = float(centre), checks.positive("spread", spread)
        self.crop = checks.whole("crop", crop, least=2)
        self.blocks = checks.whole("blocks", blocks)
        self.paired_floor = None if paired_floor is None else checks.positive("paired_floor", paired_floor)
        self.image_noise = ImageNoise(noisy, clipped, curve)
        self.innermost = len(self.widths) - 1
        self.multiple = 2 ** len(self.widths)  # of which a side must be, to be halved at each level

        with self.building():
            self.scale = tf.placeholder_with_default(0.0, [], name="scale")
            self.weights = self.initialize_weights()
            self.x = tf.placeholder(tf.float32, [None, None, None, self.n_channels], name="x")
            self.schedule = Schedule(learning_rate, warmup_steps, decay_steps)
            kernels = [weight for name, weight in self.weights.items() if name.startswith("w_")]
            self.update_rule = MuonOptimizer(self.schedule, kernels)

    def _blocks(self, way: str, level: int) -> list[str]:
        count = self.blocks if level < self.innermost else int(way == "encode")
        return [f"{way}{level}_{index}" for index in range(count)]

    def initialize_weights(self) -> dict[str, tf.Variable]:
        """The last kernel is zero, so the untrained network gives back its input."""
        starts = {}

        def layer(name: str, side: int, n_in: int, n_out: int, gain: float) -> None:
            limit = gain * math.sqrt(3 / (side * side * n_in))
            starts[f"w_{name}"] = uniform([side, side, n_in, n_out], limit, self.next_key())
            starts[f"b_{name}"] = tf.zeros([n_out])

        for level, (outer, width) in enumerate(pairwise([self.n_channels, *self.widths])):
            side = 1 if level else 3
            layer(f"down{level}", side, 4 * outer, width, gain=1 if level else INPUT_GAIN)
            for block in self._blocks("encode", level) + self._blocks("decode", level):
                layer(f"{block}_a", 3, width, width, BEFORE_RELU)
                layer(f"{block}_b", 3, width, width, AFTER_RELU)
            layer(f"up{level}", side, width, 4 * outer, gain=UPWARD if level else 0)
        return variables(starts)

    def denoise(
        self, noisy: tf.Tensor, weights: Weights, dtype: tf.DType = tf.float32
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """The code and the clean images, for images whose sides are multiples of `self.multiple`."""

        def convolve(x: tf.Tensor, name: str) -> tf.Tensor:
            kernel, bias = tf.cast(weights[f"w_{name}"], dtype), tf.cast(weights[f"b_{name}"], dtype)
            return tf.nn.bias_add(tf.nn.conv2d(x, kernel, 1, "SAME"), bias)

        def residual(x: tf.Tensor, way: str, level: int) -> tf.Tensor:
            for block in self._blocks(way, level):
                x += convolve(tf.nn.relu(convolve(x, f"{block}_a")), f"{block}_b")
            return x

        # The encoder folds each 2 × 2 pixels into channels, level by level.
        x, skips = tf.cast((noisy - self.centre) / self.spread, dtype), []
        for level in range(self.innermost + 1):
            x = residual(convolve(tf.space_to_depth(x, 2), f"down{level}"), "encode", level)
            skips.append(x)
        code = x

        # The decoder unfolds them, and ends with the noise, in its own deviations.
        for level in reversed(range(self.innermost + 1)):
            if level < self.innermost:
                x += skips[level]
            x = tf.depth_to_space(convolve(residual(x, "decode", level), f"up{level}"), 2)
        return code, noisy - self.noise * tf.cast(x, tf.float32)

    def equations(self, x: tf.Tensor, weights: Weights, noise: Noise | None) -> Equations:
        """Code, clean images and cost: 0.5 · Σ (clean − target)², in units of the noise."""
        if noise is None:
            given, target = x, x
        elif self.paired_floor:
            given, target = tf.split(x, 2, axis=3)
        else:
            given, target = self.image_noise.pair(x, self.crop, self.scale, noise)
        dtype = self.training_type if noise else tf.float32
        if noise and self.crop % self.multiple == 0:
            code, clean = self.denoise(given, weights, dtype)
        else:
            code, clean = self.denoise(pad_to_multiple(given, self.multiple), weights, dtype)
            clean = crop_like(clean, given)
        error = (clean - target) / max(self.noise, MIN_NOISE)
        if noise and self.paired_floor:
            by_crop = tf.log1p(tf.reduce_mean(tf.square(error), axis=[1, 2, 3]) / self.paired_floor)
            return code, clean, self.crop**2 * self.n_channels * tf.reduce_sum(by_crop)
        return code, clean, tf.nn.l2_loss(error)

    @property
    def training_type(self) -> tf.DType:
        """On pairs, the convolutions train in bfloat16, if the processor has it."""
        is_enough = self.noise > MIN_BFLOAT16_NOISE * self.spread
        return tf.bfloat16 if self.paired_floor and is_enough and has_bfloat16() else tf.float32

    @property
    def batch_shape(self) -> list[int | None]:
        """A pair has twice the channels."""
        return [None, None, None, self.n_channels * (2 if self.paired_floor else 1)]

    def partial_fit(self, crops: ArrayLike) -> float:
        """Take one step on a stack of crops, each `crop` pixels square, and return their cost."""
        batch = self._check_stack(crops, self.batch_shape[-1])
        if batch.shape[1:3] != (self.crop, self.crop):
            raise ValueError(f"a crop must be {self.crop}x{self.crop}, not {batch.shape[2]}x{batch.shape[1]}")
        return Trainer(self).train_on(batch[np.newaxis])

    def fit(
        self,
        pictures: Sequence[ArrayLike],
        epochs: int = 10,
        batch_size: int = 8,
        *,
        on_epoch: OnEpoch | None = None,
    ) -> list[float]:
        """Train on turned and mirrored crops, 100 batches an epoch. Return each epoch's cost a batch."""
        return Trainer(self).fit(self.batches(pictures, batch_size), epochs, on_epoch)

    def transform(self, pictures: ArrayLike) -> np.ndarray:
        """A stack of images to their codes: the innermost layer, which is smaller in height and width."""
        code, _, _ = self.without_noise()
        return self.sess.run(code, {self.x: self._check_stack(pictures)})

    def reconstruct(self, pictures: ArrayLike) -> np.ndarray:
        """A stack of images of any one size, denoised."""
        _, denoised, _ = self.without_noise()
        return self.sess.run(denoised, {self.x: self._check_stack(pictures)}).reshape(np.shape(pictures))

    def batches(self, data: Sequence[ArrayLike], batch_size: int) -> CropBatches:
        """The images, checked, as a source of crops."""
        images = [self._check_stack(np.asarray(image)[np.newaxis], self.batch_shape[-1])[0] for image in data]
        if not images:
            raise ValueError("there are no images to learn from")
        return CropBatches(images, self.crop, checks.whole("batch_size", batch_size))

    def _check_stack(self, images: ArrayLike, n_channels: int | None = None) -> np.ndarray:
        n_channels = n_channels or self.n_channels
        stack = np.asarray(images, np.float32)
        stack = stack[..., np.newaxis] if stack.ndim == 3 else stack
        if stack.shape[3:] != (n_channels,) or stack.size == 0:
            raise ValueError(f"images must be (n, height, width, {n_channels}), not {stack.shape}")
        if not np.isfinite(stack).all():
            raise ValueError("an image has a pixel that is NaN or infinite")
        return stack

    def noise_levels(self) -> Feed:
        """What training feeds to turn the noise on."""
        return {self.scale: self.noise}

    def shards(self, batch_size: int) -> int:
        """Each crop is work enough for a core."""
        return min(batch_size, hardware.threads_across_ops(), hardware.MAX_SHARDS)

    @property
    def reach(self) -> int:
        """How many pixels away a pixel can still have a say."""
        # A 3 × 3 layer reaches one step of its level. Each block has two, and so has the outermost level.
        reach = self.multiple + 2 * 2
        for level in range(self.innermost + 1):
            n_blocks = len(self._blocks("encode", level) + self._blocks("decode", level))
            reach += 2 * n_blocks * 2 ** (level + 1)
        return reach

    def arguments(self) -> dict[str, object]:
        """What a model file needs to make this model again."""
        own = {
            name: getattr(self, name)
            for name in [
                "n_channels",
                "widths",
                "noise",
                "centre",
                "spread",
                "crop",
                "blocks",
                "paired_floor",
            ]
        }
        return {**own, **vars(self.image_noise), **self.schedule.arguments()}


def pad_to_multiple(images: tf.Tensor, multiple: int) -> tf.Tensor:
    """With their last rows and columns mirrored, until both sides are multiples of this number."""
    for axis in (1, 2):
        side = tf.shape(images)[axis]
        indices = tf.range((side + multiple - 1) // multiple * multiple)
        mirrored = tf.maximum(tf.minimum(indices, 2 * side - 1 - indices), 0)
        images = tf.gather(images, mirrored, axis=axis)
    return images


def crop_like(images: tf.Tensor, like: tf.Tensor) -> tf.Tensor:
    """The way back from `pad_to_multiple`."""
    return images[:, : tf.shape(like)[1], : tf.shape(like)[2]]
