"""Less noise in pictures of any size."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from ...io import model_file
from ...schema.images import ImageSchema, check_image
from ...support import checks
from ...support.files import PathLike
from ...support.pixels import is_colourful, split_alpha
from ...support.records import Json
from ...training.crops import STEPS_PER_EPOCH
from ...training.run import OnEpoch, TrainingRun
from ..row_estimator import RandomState, kept_in, savable_parameters
from . import noise_level
from .network import ConvolutionalAutoencoder
from .outputs import PhotoNetwork

Pictures = np.ndarray | list[np.ndarray]

DEFAULT_NOISE = 0.1  # of white
NEXT_TO_NONE = 1.5  # levels of a byte
WIDTHS = (32, 48)
CROP, MIN_CROP, CROPS_A_BATCH = 48, 4, 8
LEARNING_RATE = 0.005
WARMUP_SHARE = 0.03
MIN_EPOCHS, MAX_EPOCHS = 5, 100
EPOCHS_AT_A_MEGAPIXEL = 60  # few pixels are soon learned by heart, with their noise
HELD_VALUES = 2**25  # of all the training pictures: 128 MB
PATCH = 192  # the side of the parts that are held of a picture that is too large to hold
MAX_HELD_PICTURES = HELD_VALUES // (3 * CROP**2)


class PictureDenoiser(BaseEstimator):
    """Removes noise from grey or colour pictures of any sizes, and answers in their sizes, types and units.

    Parameters
    ----------
    noise : float, optional
        The noise's deviation, in the pictures' units. For pictures of whole numbers, one below 1 is a share
        of white: 0.1 and 25.5 say the same of bytes. By default it is 0.1 of white, or estimated if `noisy`.
    noisy : bool, default=False
        Whether the training pictures are noisy themselves. By default they are clean examples.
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
        The deviation that was stated or found, in the units of the first training picture.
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

    fitted_: PhotoNetwork
    run_: TrainingRun

    epochs_ = kept_in[int]("run_")
    batch_size_ = kept_in[int]("run_")
    costs_ = kept_in[list[float]]("run_")
    schema_ = kept_in[ImageSchema]("fitted_")

    def __init__(
        self,
        noise: float | None = None,
        noisy: bool = False,
        *,
        hidden_sizes: Sequence[int] = WIDTHS,
        epochs: int | None = None,
        batch_size: int | None = None,
        learning_rate: float | None = None,
        verbose: bool = False,
        random_state: RandomState = None,
    ) -> None:
        self.noise = noise
        self.noisy = noisy
        self.hidden_sizes = hidden_sizes
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.verbose = verbose
        self.random_state = random_state

    @property
    def model_(self) -> ConvolutionalAutoencoder:
        """The network, to which white is 1."""
        return self.fitted_.network

    @property
    def noise_(self) -> float:
        """The deviation in use, in the units of the first training picture."""
        return self.model_.noise * self.schema_.white(self.schema_.dtype)

    @property
    def noise_range_(self) -> tuple[float, float]:
        """The deviation in the darkest parts, and in the brightest."""
        dark, bright = self._deviations
        white = self.schema_.white(self.schema_.dtype)
        return dark * white, bright * white

    @property
    def clipped_(self) -> bool:
        """Whether the noise is taken to be cut off at black and white."""
        return self.model_.image_noise.clipped

    def fit(self, X: ArrayLike | Sequence[ArrayLike], y: object = None) -> "PictureDenoiser":
        """Learn from these pictures.

        Parameters
        ----------
        X : list of pictures, a stack of them, or one
            A picture is (height, width) or (height, width, channels), in bytes, 16 bits or floats.
        y : ignored

        Returns
        -------
        self
        """
        pictures = _each_picture(X)
        self.train(self.plan(ImageSchema.decide(pictures), pictures, len(pictures)))
        return self

    def transform(self, X: ArrayLike | Sequence[ArrayLike]) -> Pictures:
        """Clean copies of these pictures.

        Parameters
        ----------
        X : list of pictures, a stack of them, or one

        Returns
        -------
        cleaned : list or array, like X
        """
        check_is_fitted(self, "fitted_")
        cleaned = [self.fitted_.clean(picture) for picture in _each_picture(X, self.schema_)]
        return np.reshape(cleaned, X.shape) if isinstance(X, np.ndarray) and X.dtype != object else cleaned

    def fit_transform(self, X: ArrayLike | Sequence[ArrayLike], y: object = None) -> Pictures:
        """`fit`, then `transform`, on the same pictures: for `noisy=True`.

        Parameters
        ----------
        X : list of pictures, a stack of them, or one
        y : ignored

        Returns
        -------
        cleaned : list or array, like X
        """
        return self.fit(X).transform(X)

    # The two halves of `fit`

    def plan(self, schema: ImageSchema, pictures: Iterable[np.ndarray], n_pictures: int) -> list[np.ndarray]:
        """Find the noise and build the network. Return the patches to train on, as `patches_of` does."""
        seed = int(check_random_state(self.random_state).randint(2**31))
        patches = patches_of(schema, pictures, n_pictures, seed)
        level = self._noise_level(schema, patches)
        pixels = np.concatenate([patch[::4, ::4].ravel() for patch in patches])
        noise = float(np.sqrt(np.mean(level.deviation(pixels) ** 2)))
        if self.noise is None and schema.dtype == "uint8" and noise < NEXT_TO_NONE / schema.white("uint8"):
            level, noise = noise_level.NoiseLevel(0, 1, 0, 0, clipped=False), 0.0
        self._deviations = (level.dark, level.bright)

        crop = _crop_side(patches)
        batch_size = CROPS_A_BATCH * min(CROP // crop, 4) if self.batch_size is None else self.batch_size
        epochs = _epochs(patches) if self.epochs is None else checks.whole("epochs", self.epochs)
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
        self.fitted_ = PhotoNetwork(network, schema)
        return patches

    def _noise_level(self, schema: ImageSchema, patches: list[np.ndarray]) -> noise_level.NoiseLevel:
        if self.noise is None and self.noisy:
            return noise_level.estimated(patches)
        deviation, white = DEFAULT_NOISE, schema.white(schema.dtype)
        if self.noise is not None:
            deviation = checks.positive("noise", self.noise, or_zero=True)
            deviation /= white if deviation >= 1 else 1
        if self.noisy:
            return noise_level.stated(patches, deviation)
        in_range = all(patch.min() >= 0 and patch.max() <= 1 for patch in patches)
        return noise_level.NoiseLevel(0, 1, deviation, deviation, clipped=in_range)

    def train(self, patches: list[np.ndarray], on_epoch: OnEpoch | None = None) -> None:
        """Train as planned. `on_epoch()` is called as each epoch ends."""
        run, network = self.run_, self.model_

        def record(_: int, cost: float) -> None:
            run.costs.append(cost / (run.batch_size * network.crop**2 * network.n_channels))
            if self.verbose:
                print(f"epoch {len(run.costs)} of {run.epochs}: cost {run.costs[-1]:.6g} a pixel")
            if on_epoch:
                on_epoch()

        if run.epochs_left > 0 and network.noise:
            # Padding a small picture would repeat its noise, which the network could then tell from the copy.
            large = [patch for patch in patches if min(patch.shape[:2]) >= network.crop] or patches
            network.decay_until(network.steps_taken + run.epochs_left * STEPS_PER_EPOCH)
            network.fit(large, run.epochs_left, run.batch_size, on_epoch=record)
        run.finished = True

    def save(self, path: PathLike) -> None:
        """Write a model file, for `load_model` and the `autoencoder` command.

        Parameters
        ----------
        path : str or path-like
        """
        check_is_fitted(self, "fitted_")
        contents = self.fitted_.contents()
        contents.header["estimator"] = {
            "kind": type(self).__name__,
            "parameters": savable_parameters(self),
            "settings": {"noise": self._deviations},
            "run": asdict(self.run_),
        }
        model_file.write(path, contents)

    @classmethod
    def from_header(cls, header: Json, network: ConvolutionalAutoencoder) -> "PictureDenoiser":
        """The estimator that wrote this part of a model file's header."""
        denoiser = cls(**header["parameters"])
        denoiser._deviations = tuple(header["settings"]["noise"])
        denoiser.run_ = TrainingRun(**header["run"])
        denoiser.fitted_ = PhotoNetwork.described(network)
        return denoiser


def patches_of(
    schema: ImageSchema, pictures: Iterable[np.ndarray], n_pictures: int, seed: int
) -> list[np.ndarray]:
    """As much of the pictures as is held for training, in the network's units and channels."""
    rng = np.random.default_rng(seed)
    chosen = set(rng.permutation(n_pictures)[:MAX_HELD_PICTURES].tolist())
    most_pixels = HELD_VALUES // (len(chosen) * schema.n_channels)
    patches = []
    for index, picture in enumerate(pictures):
        if index in chosen:
            colours = np.atleast_3d(split_alpha(picture)[0])
            for part in _parts(colours, most_pixels, rng):
                patch = schema.to_network(
                    part if schema.n_channels == 3 and is_colourful(part) else part[..., :1]
                )
                patches.append(np.broadcast_to(patch, (*patch.shape[:2], schema.n_channels)))
    return patches


def _parts(picture: np.ndarray, most_pixels: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    height, width = picture.shape[:2]
    if height * width <= most_pixels:
        yield picture
        return
    side = min(PATCH, math.isqrt(most_pixels))
    for _ in range(most_pixels // side**2):
        top, left = rng.integers(max(1, height - side + 1)), rng.integers(max(1, width - side + 1))
        yield picture[top : top + side, left : left + side]


def _crop_side(patches: list[np.ndarray]) -> int:
    """One that the picture which a typical pixel is in can hold."""
    sides = np.array([min(patch.shape[:2]) for patch in patches])
    order = np.argsort(sides)
    pixels = np.cumsum([patches[index].size for index in order])
    typical = sides[order[np.searchsorted(pixels, pixels[-1] / 2)]]
    return int(np.clip(typical // MIN_CROP * MIN_CROP, MIN_CROP, CROP))


def _epochs(patches: list[np.ndarray]) -> int:
    megapixels = sum(patch.shape[0] * patch.shape[1] for patch in patches) / 1e6
    return int(np.clip(EPOCHS_AT_A_MEGAPIXEL * math.sqrt(megapixels), MIN_EPOCHS, MAX_EPOCHS))


def _each_picture(X: ArrayLike | Sequence[ArrayLike], schema: ImageSchema | None = None) -> list[np.ndarray]:
    """An array of three axes is one picture if its last has the size of RGB or RGBA, and else a stack."""
    is_one = isinstance(X, np.ndarray) and (X.ndim == 2 or (X.ndim == 3 and X.shape[2] in (1, 3, 4)))
    pictures = []
    for index, picture in enumerate([X] if is_one else X):  # type: ignore[arg-type]
        try:
            pictures.append(check_image(picture))
            if schema:
                schema.check_range(pictures[-1])
        except ValueError as error:
            raise ValueError(f"picture {index}: {error}") from None
    return pictures
