"""Less noise in images of any size."""

import math
from collections.abc import Collection, Sequence
from dataclasses import KW_ONLY, dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from ...runtime.predictor import Calibration
from ...runtime.tensorflow_backend import TensorFlowBackend
from ...schema.images import ImageSchema
from ...support import checks
from ...support.pixels import check_image
from ...training.crops import STEPS_PER_EPOCH
from ...training.run import TrainingRun
from ...training.trainer import Trainer
from ..estimator import Estimator, OnEpoch, delegated
from . import noise_level
from .network import ConvolutionalAutoencoder
from .noise_level import NO_NOISE, NoiseLevel
from .outputs import DenoiserOutputs
from .patches import MAX_CROP, crop_size, sample_patches

Images = np.ndarray | list[np.ndarray]

DEFAULT_NOISE = 0.1  # of white
MIN_BYTE_NOISE = 1.5  # levels. Less than this is left alone
WIDTHS = (32, 48)
CROPS_PER_BATCH = 8
LEARNING_RATE = 0.005
WARMUP_SHARE = 0.03
MIN_EPOCHS, MAX_EPOCHS = 5, 100
EPOCHS_AT_A_MEGAPIXEL = 60  # few pixels are soon learned by heart, with their noise


@dataclass
class DenoiserSettings:
    """What was stated or found."""

    noise: Sequence[float]  # its deviation in the darkest and in the brightest parts, as shares of white


@dataclass(repr=False, eq=False)
class PictureDenoiser(Estimator):
    """Removes noise from grey or colour images of any sizes, and answers in their sizes, types and units.

    X is a list of images, a stack of them, or one. An image is (height, width) or (height, width, channels),
    in bytes, 16 bits or floats.

    Parameters
    ----------
    noise : float, optional
        The noise's deviation, in the images' units. For images of whole numbers, one below 1 is a share
        of white: 0.1 and 25.5 say the same of bytes. By default it is 0.1 of white, or estimated if `noisy`.
    noisy : bool, default=False
        Whether the training images are noisy themselves. By default they are clean examples.
    hidden_sizes : sequence of int, default=(32, 48)
        The channels of each level of the network.
    epochs : int, optional
        Of 100 batches each. By default, more for more pixels, up to 100.
    batch_size : int, optional
        Crops in a batch.
    learning_rate : float, optional
    verbose : bool, default=False
    random_state : int or RandomState, optional

    Attributes
    ----------
    noise_ : float
        The deviation that was stated or found, in the units of the first training image.
    noise_range_ : tuple of float
        The same, in the darkest and in the brightest parts. They differ if noise grows with brightness.
    clipped_ : bool
        Whether the noise is taken to be cut off at black and white.
    epochs_, batch_size_, costs_, schema_, model_
        As for `AutoencoderTransformer`.

    Examples
    --------
    >>> import numpy as np
    >>> from autoencoder_models import PictureDenoiser
    >>> noisy = np.random.default_rng(0).normal(0.5, 0.1, (64, 80))
    >>> [clean] = PictureDenoiser(noisy=True, epochs=1).fit_transform([noisy])
    >>> bool(clean.std() < noisy.std() / 2)
    True
    """

    settings_class = DenoiserSettings
    settings_: DenoiserSettings = field(init=False)
    schema_ = delegated[ImageSchema]("backend_")
    model_ = delegated[ConvolutionalAutoencoder]("backend_", "network")

    noise: float | None = None
    noisy: bool = False
    _: KW_ONLY
    hidden_sizes: Sequence[int] = WIDTHS

    @property
    def noise_(self) -> float:
        """The deviation in use, in the units of the first training image."""
        return self.model_.noise * self.schema_.training_white

    @property
    def noise_range_(self) -> tuple[float, float]:
        """The deviation in the darkest parts, and in the brightest."""
        dark, bright = self.settings_.noise
        white = self.schema_.training_white
        return dark * white, bright * white

    @property
    def clipped_(self) -> bool:
        """Whether the noise is taken to be cut off at black and white."""
        return self.model_.image_noise.clipped

    def fit(self, X: ArrayLike | Sequence[ArrayLike], y: object = None) -> "PictureDenoiser":
        """Learn from these images."""
        images = _split_images(X)
        return self.fit_schema(ImageSchema.decide(images), images)

    def transform(self, X: ArrayLike | Sequence[ArrayLike]) -> Images:
        """Clean copies of these images."""
        predictor = self.predictor_
        cleaned = [predictor.predict("cleaned", image) for image in _split_images(X, self.schema_)]
        return np.reshape(cleaned, X.shape) if isinstance(X, np.ndarray) and X.dtype != object else cleaned

    def fit_transform(self, X: ArrayLike | Sequence[ArrayLike], y: object = None) -> Images:
        """`fit`, then `transform`, on the same images: for `noisy=True`."""
        return self.fit(X).transform(X)

    def _training_values(
        self, schema: ImageSchema, data: Collection[np.ndarray], seed: int
    ) -> list[np.ndarray]:
        return sample_patches(schema, data, seed)

    def _build(self, schema: ImageSchema, values: list[np.ndarray], seed: int, hold_out: bool) -> None:
        level = self._noise_level(schema, values)
        pixels = np.concatenate([patch[::4, ::4].ravel() for patch in values])
        noise = float(np.sqrt(np.mean(level.deviation(pixels) ** 2)))
        if self.noise is None and schema.dtype == "uint8" and noise * schema.training_white < MIN_BYTE_NOISE:
            level, noise = NO_NOISE, 0.0
        self.settings_ = DenoiserSettings((level.dark, level.bright))

        crop = crop_size(values)
        batch_size = (
            CROPS_PER_BATCH * min(MAX_CROP // crop, 4) if self.batch_size is None else self.batch_size
        )
        epochs = _default_epochs(values) if self.epochs is None else checks.whole("epochs", self.epochs)
        self.run_ = TrainingRun(seed, epochs if noise else 0, checks.whole("batch_size", batch_size))
        varies = self.noisy and (level.clipped or level.dark != level.bright)
        network = ConvolutionalAutoencoder(
            schema.n_channels,
            checks.sizes("hidden_sizes", self.hidden_sizes),
            noise,
            centre=float(pixels.mean()),
            spread=max(float(pixels.std()), noise) or 1.0,
            crop=crop,
            noisy=bool(self.noisy),
            clipped=level.clipped,
            curve=level.curve().tolist() if varies else None,
            learning_rate=LEARNING_RATE if self.learning_rate is None else self.learning_rate,
            warmup_steps=int(WARMUP_SHARE * epochs * STEPS_PER_EPOCH),
            decay_steps=epochs * STEPS_PER_EPOCH,
            seed=seed,
        )
        self.backend_ = TensorFlowBackend(DenoiserOutputs, network, schema, Calibration())

    def _noise_level(self, schema: ImageSchema, patches: list[np.ndarray]) -> NoiseLevel:
        if self.noise is None and self.noisy:
            return noise_level.estimate(patches)
        deviation = DEFAULT_NOISE
        if self.noise is not None:
            deviation = checks.positive("noise", self.noise, or_zero=True)
            is_a_share = deviation < 1 and np.dtype(schema.dtype).kind != "f"
            deviation /= 1 if is_a_share else schema.training_white
        in_range = all(patch.min() >= 0 and patch.max() <= 1 for patch in patches)
        clipped = noise_level.is_clipped(patches) if self.noisy else in_range
        return NoiseLevel(0, 1, deviation, deviation, clipped)

    def _summary(self, values: list[np.ndarray]) -> list[str]:
        """The noise: from 0 to 1, as --noise takes it, and in the images' own units."""
        if not self.noise_:
            return ["Found next to no noise that differs from pixel to pixel, so the images stay as they are"]
        white, (dark, bright) = self.schema_.training_white, self.settings_.noise
        words = "Found noise" if self.noisy and self.noise is None else "Learning to remove noise"
        words += f" of {self.model_.noise:.3g}"
        if white != 1:
            words += f" ({self.noise_:.3g} of {white:g})"
        if dark != bright:
            words += f", which grows with brightness from {dark:.2g} to {bright:.2g}"
        if self.noisy and self.clipped_:
            words += ", clipped at black and white"
        return ["Network: convolutional, for images of any size. With --code-size it would be dense", words]

    def _train(self, values: list[np.ndarray], on_epoch: OnEpoch) -> None:
        if self.model_.noise:
            # Padding a small image would repeat its noise, which the network could then tell from the copy.
            large = [patch for patch in values if min(patch.shape[:2]) >= self.model_.crop]
            Trainer(self.model_).follow(self.run_, large or values, on_epoch)


def _default_epochs(patches: list[np.ndarray]) -> int:
    megapixels = sum(patch.shape[0] * patch.shape[1] for patch in patches) / 1e6
    return int(np.clip(EPOCHS_AT_A_MEGAPIXEL * math.sqrt(megapixels), MIN_EPOCHS, MAX_EPOCHS))


def _split_images(X: ArrayLike | Sequence[ArrayLike], schema: ImageSchema | None = None) -> list[np.ndarray]:
    """An array of three axes is one image if its last has the size of RGB or RGBA, and else a stack."""
    is_one = isinstance(X, np.ndarray) and (X.ndim == 2 or (X.ndim == 3 and X.shape[2] in (1, 3, 4)))
    images = []
    for index, image in enumerate([X] if is_one else X):  # type: ignore[arg-type]
        try:
            images.append(check_image(image))
            if schema:
                schema.check_range(images[-1])
        except ValueError as error:
            raise ValueError(f"image {index}: {error}") from None
    return images
