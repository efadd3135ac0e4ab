"""Less noise in images of any size."""

from collections.abc import Collection, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from itertools import chain

import numpy as np
from numpy.typing import ArrayLike

from ...io.images.pairs import ImagePairs
from ...runtime.predictor import Calibration
from ...runtime.tensorflow_backend import TensorFlowBackend
from ...schema.images import ImageSchema
from ...support import checks
from ...support.files import PathLike
from ...support.pixels import check_image
from ...training.crops import STEPS_PER_EPOCH
from ...training.run import TrainingRun
from ...training.trainer import Trainer
from ..estimator import Estimator, OnEpoch, delegated
from . import defaults, examples, summary
from .cleaning import clean_image
from .examples import Examples
from .finding import white_noise
from .finding.model import NoiseModel
from .network import ConvolutionalAutoencoder
from .outputs import DenoiserOutputs
from .patches import crop_size
from .refinement import RefinedBatches

Images = np.ndarray | list[np.ndarray]
ImagesLike = ArrayLike | Sequence[ArrayLike]

MAX_BATCH_GROWTH = 4  # small crops come in larger batches


@dataclass
class DenoiserSettings:
    """What was stated or found."""

    noise: Sequence[float]  # its deviation in the darkest and in the brightest parts, as shares of white
    from_pairs: bool = False
    holds_out: bool = False  # whether some pairs are kept for a report


@dataclass(repr=False, eq=False)
class PictureDenoiser(Estimator):
    """Removes noise from grey or colour images of any sizes, and answers in their sizes, types and units.

    X is a list of images, a stack of them, or one. An image is (height, width) or (height, width, channels),
    in bytes, 16 bits or floats. It learns from clean examples, from the `noisy` images themselves, or from
    pairs: `fit(noisy, clean)`.

    Parameters
    ----------
    noise : float, optional
        The noise's deviation, in the images' units. For images of whole numbers, one below 1 is a share
        of white: 0.1 and 25.5 say the same of bytes. By default it is 0.1 of white, or, if `noisy`,
        each image's own noise is found, and no more than that is taken from it.
    noisy : bool, default=False
        Whether the training images are noisy themselves. By default they are clean examples.
    strength : float, default=1.0
        From 0 to 1: the share of the result in a blend with the input. It can be set after `fit`.
    hidden_sizes : sequence of int, optional
        The channels of each level of the network: (32, 48), and a third of 64 for pairs or a camera's noise.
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
        The deviation that was stated or found, over all images, in the units of the first one.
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
    strength: float = 1.0
    hidden_sizes: Sequence[int] | None = None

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

    def fit(self, X: ImagesLike, y: ImagesLike | None = None) -> "PictureDenoiser":
        """Learn from these images; or to turn each into its partner in y, which may be noisy too."""
        images = _split_images(X)
        if y is None:
            return self.fit_schema(ImageSchema.decide(images), images)
        partners = _split_images(y, name="partner")
        if len(images) != len(partners):
            raise ValueError(f"X has {len(images)} images, but y has {len(partners)}: each needs a partner")
        pairs = ImagePairs(images, partners, [f"image {index}" for index in range(len(images))])
        return self.fit_schema(ImageSchema.decide(chain(images, partners)), pairs)

    def transform(self, X: ImagesLike) -> Images:
        """Clean copies of these images."""
        self._apply_strength()
        cleaned = [clean_image(self.predictor_, image) for image in _split_images(X, self.schema_)]
        return np.reshape(cleaned, X.shape) if isinstance(X, np.ndarray) and X.dtype != object else cleaned

    def fit_transform(self, X: ImagesLike, y: ImagesLike | None = None) -> Images:
        """`fit`, then `transform`, on the same images: for `noisy=True`."""
        return self.fit(X, y).transform(X)

    def save(self, path: PathLike) -> None:
        """Write a model file, for `load_model` and the `autoencoder` command."""
        self._apply_strength()
        super().save(path)

    def _apply_strength(self) -> None:
        self._check_fitted()
        if self._checked_strength() != self.backend_.calibration.strength:
            self.backend_.calibration.strength = self._checked_strength()
            self.backend_.rebuild()

    def _checked_strength(self) -> float:
        return checks.positive("strength", self.strength, or_zero=True, most=1)

    def _training_values(
        self, schema: ImageSchema, data: Collection[np.ndarray] | ImagePairs, seed: int
    ) -> Examples:
        if isinstance(data, ImagePairs):
            if self.noise is not None:
                raise ValueError("pairs show their own noise, so leave its level out")
            return examples.from_pairs(schema, data, seed)
        if not self.noisy:
            return examples.from_clean_images(schema, data, seed)
        found = examples.from_noisy_images(schema, data, seed, wants_noise=self.noise is None)
        if self.noise is None:
            return found
        stated = NoiseModel.white(self._stated_noise(schema), white_noise.is_clipped(found.patches))
        return replace(found, noises=[stated] * len(found.patches))

    def _stated_noise(self, schema: ImageSchema) -> float:
        """As a share of white."""
        if self.noise is None:
            return defaults.DEFAULT_NOISE
        deviation = checks.positive("noise", self.noise, or_zero=True)
        is_a_share = deviation < 1 and np.dtype(schema.dtype).kind != "f"
        return deviation if is_a_share else deviation / schema.training_white

    def _choose_recipe(
        self, schema: ImageSchema, values: Examples
    ) -> tuple[defaults.Recipe, list[NoiseModel]]:
        """And the noises that the network is to remove."""
        if values.are_pairs:
            errors = [np.mean(np.square(np.subtract(*np.dsplit(pair, 2)))) for pair in values.patches]
            return defaults.PAIRS, [NoiseModel.white(float(np.sqrt(np.mean(errors))))]
        if not self.noisy:
            in_range = all(patch.min() >= 0 and patch.max() <= 1 for patch in values.patches)
            return defaults.CLEAN_EXAMPLES, [NoiseModel.white(self._stated_noise(schema), in_range)]
        noises = [noise for noise in values.noises if noise] or [NoiseModel.white(0.0)]
        is_white = 2 * sum(noise.is_white for noise in noises) > len(noises)
        return defaults.WHITE_NOISE if is_white else defaults.CAMERA_NOISE, noises

    def _build(self, schema: ImageSchema, values: Examples, seed: int, hold_out: bool) -> None:
        recipe, noises = self._choose_recipe(schema, values)
        levels = [(noise.typical, noise.deviations[0], noise.deviations[-1]) for noise in noises]
        noise, dark, bright = np.sqrt(np.mean(np.square(levels), axis=0)).tolist()
        self.settings_ = DenoiserSettings((dark, bright), values.are_pairs, hold_out and values.are_pairs)

        crop = crop_size(values.patches, recipe.crop)
        batch_size = recipe.batch_size * min(recipe.crop // crop, MAX_BATCH_GROWTH)
        batch_size = batch_size if self.batch_size is None else checks.whole("batch_size", self.batch_size)
        epochs = (
            recipe.epochs_for(values.patches) if self.epochs is None else checks.whole("epochs", self.epochs)
        )
        self.run_ = TrainingRun(seed, epochs if noise else 0, batch_size)

        pixels = np.concatenate([patch[::4, ::4, : schema.n_channels].ravel() for patch in values.patches])
        network = ConvolutionalAutoencoder(
            schema.n_channels,
            recipe.widths if self.hidden_sizes is None else checks.sizes("hidden_sizes", self.hidden_sizes),
            noise,
            centre=float(pixels.mean()),
            spread=max(float(pixels.std()), noise) or 1.0,
            crop=crop,
            blocks=recipe.blocks,
            paired_floor=recipe.paired_floor,
            clipped=any(noise.clipped for noise in noises),
            learning_rate=defaults.LEARNING_RATE if self.learning_rate is None else self.learning_rate,
            warmup_steps=int(defaults.WARMUP_SHARE * epochs * STEPS_PER_EPOCH),
            decay_steps=epochs * STEPS_PER_EPOCH,
            seed=seed,
        )
        examines = bool(self.noisy) and not values.are_pairs
        calibration = Calibration(
            strength=self._checked_strength(),
            finds_speckle=examines,
            finds_noise=examines and self.noise is None,
        )
        self.backend_ = TensorFlowBackend(DenoiserOutputs, network, schema, calibration)

    def _adapt_to(self, values: Examples) -> None:
        if values.are_pairs != self.settings_.from_pairs:
            mend = "name their partners in --clean" if self.settings_.from_pairs else "leave out --clean"
            raise ValueError(f"a model must go on learning as it began: {mend}")

    def _summary(self, values: Examples) -> list[str]:
        white = self.schema_.training_white
        level = summary.describe_level([self.model_.noise], white)
        lines = ["Network: convolutional, for images of any size. With --code-size it would be dense"]
        if values.are_pairs:
            return [f"Learning from pairs, which differ by {level}"]
        if self.backend_.calibration.finds_noise:
            return lines * bool(self.model_.noise) + summary.describe_findings(values.findings, white)
        speckled = [found for found in values.findings if found.speckle]
        return [*lines, f"Learning to remove noise of {level}", *summary.describe_findings(speckled, white)]

    def _train(self, values: Examples, on_epoch: OnEpoch) -> None:
        network, trainer = self.model_, Trainer(self.model_)
        if not network.noise:
            return
        if values.are_pairs:
            patches, _ = values.split(self.settings_.holds_out, self.run_.seed)
            trainer.follow(self.run_, patches, on_epoch)
        elif network.paired_floor:
            if not any(values.noises):
                raise ValueError("these images have no noise to learn from")
            batches = RefinedBatches(network, values.patches, values.noises, self.run_.batch_size)
            trainer.follow_batches(self.run_, batches, on_epoch)
        else:
            large = [patch for patch in values.patches if min(patch.shape[:2]) >= network.crop]
            trainer.follow(self.run_, large or values.patches, on_epoch)


def _split_images(X: ImagesLike, schema: ImageSchema | None = None, name: str = "image") -> list[np.ndarray]:
    """An array of three axes is one image if its last has the size of RGB or RGBA, and else a stack."""
    is_one = isinstance(X, np.ndarray) and (X.ndim == 2 or (X.ndim == 3 and X.shape[2] in (1, 3, 4)))
    images = []
    for index, image in enumerate([X] if is_one else X):  # type: ignore[arg-type]
        try:
            images.append(check_image(image))
            if schema:
                schema.check_range(images[-1])
        except ValueError as error:
            raise ValueError(f"{name} {index}: {error}") from None
    return images
