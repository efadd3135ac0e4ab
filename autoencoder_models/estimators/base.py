"""What both estimators do: check the data, choose settings, build a StackedAutoencoder, keep a record."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from ..preprocessing import Scaler
from ..scaled import ScaledModel
from ..stacked import StackedAutoencoder
from ..support import checks
from ..support.files import PathLike
from ..support.rows import Rows, sample
from .scaling import BOUNDED, CENTRED, SCALINGS, Columns

Estimator = TypeVar("Estimator", bound="AutoencoderEstimator")
OnEpoch = Callable[[], None]
CHECKS: dict[str, Callable[[str, Any], Any]] = {
    "n_components": checks.whole,
    "hidden_sizes": lambda name, sizes: [] if sizes in ((), []) else checks.sizes(name, sizes),
    "scaling": lambda name, value: checks.one_of(name, value, SCALINGS),
    "output": lambda name, value: checks.one_of(name, value, ["linear", "sigmoid"]),
    "epochs": checks.whole,
    "batch_size": checks.whole,
    "learning_rate": checks.positive,
}


class AutoencoderEstimator(BaseEstimator):
    """A setting left at None is chosen from the data. After `fit`, `name_` holds the value of each."""

    n_components_: int
    hidden_sizes_: list[int]
    scaling_: str
    output_: str
    noise_: float | list[float]
    epochs_: int
    batch_size_: int
    learning_rate_: float

    def fit(self: Estimator, X: Any, y: Any = None) -> Estimator:
        X = validate_data(self, X)
        self.start(X)
        self.train(X)
        return self

    def start(self, X: Rows, pictures: bool | None = None) -> None:
        """The first half of `fit`, on checked rows: choose the settings and build the model."""
        raise NotImplementedError

    def train(self, X: Rows, more_epochs: int | None = None, on_epoch: OnEpoch | None = None) -> None:
        """The second half: finish the planned epochs, or train exactly `more_epochs` more."""
        raise NotImplementedError

    def _look_at(self, X: Rows, pictures: bool | None) -> tuple[Columns, int]:
        seed = int(check_random_state(self.random_state).randint(2**31))
        return Columns(X, sample(X, seed), pictures), seed

    def _choose(self, name: str, default: Any) -> None:
        given = getattr(self, name)
        setattr(self, f"{name}_", default if given is None else CHECKS[name](name, given))

    def _choose_noise(self, auto: np.ndarray | float) -> None:
        is_auto = isinstance(self.noise, str) and self.noise == "auto"
        self.noise_ = (
            np.asarray(auto).tolist() if is_auto else checks.positive("noise", self.noise, or_zero=True)
        )

    def _choose_scaling(self, columns: Columns, bounded: bool) -> None:
        bounded = bounded if self.output is None else self.output == "sigmoid"
        self._choose("scaling", (BOUNDED if bounded else CENTRED)[0 if columns.like_pixels else 1])
        self._choose("output", "sigmoid" if self.scaling_ in BOUNDED else "linear")
        outside = self.scaling_ == "none" and (columns.low.min() < 0 or columns.high.max() > 1)
        if self.output_ == "sigmoid" and (self.scaling_ in CENTRED or outside):
            raise ValueError(f"a sigmoid output needs values in [0, 1]: use a scaling from {BOUNDED}")

    def _choose_length(self, n_rows: int, batch_size: int, steps: int, most_epochs: int) -> None:
        self._choose("batch_size", batch_size)
        self.batch_size_ = min(self.batch_size_, n_rows)
        self._choose("epochs", int(np.clip(np.ceil(steps / (n_rows // self.batch_size_)), 3, most_epochs)))

    def _build(self, n_rows: int, scaler: Scaler, seed: int, **options: Any) -> None:
        self.n_features_in_ = len(scaler.offset)
        self.model_ = StackedAutoencoder(
            self.n_features_in_,
            [*self.hidden_sizes_, self.n_components_],
            output=self.output_,
            noise=(self.noise_ / scaler.scale).tolist() if np.any(self.noise_) else 0.0,
            learning_rate=self.learning_rate_,
            warmup_steps=self.epochs_ * (n_rows // self.batch_size_) // 20,
            seed=seed,
            precision=self.precision,
            **options,
        )
        self.model_.scaler = scaler
        self.costs_: list[float] = []  # a row's mean cost in each epoch
        self.finished_ = False

    def _set_weights(self, **values: Any) -> None:
        self.model_.set_weights(values)

    def _plan(self, n_rows: int, more_epochs: int | None) -> int:
        """Aim the learning rate's decay at the end of the run, and return the epochs that are left."""
        if more_epochs is not None:
            self.epochs_ = len(self.costs_) + checks.whole("more_epochs", more_epochs)
        self.finished_ = False
        self.batch_size_ = min(self.batch_size_, n_rows)
        left = self.epochs_ - len(self.costs_)
        self.model_.decay_until(self.model_.steps_taken + left * (n_rows // self.batch_size_))
        return left

    def _record(self, cost: float, on_epoch: OnEpoch | None) -> None:
        self.costs_.append(cost / self.batch_size_)
        if self.verbose:
            print(f"epoch {len(self.costs_)} of {self.epochs_}: cost {self.costs_[-1]:.6g} a row")
        if on_epoch:
            on_epoch()

    def _checked(self, X: Any) -> tuple[ScaledModel, np.ndarray]:
        if not self._is_plainly_right(X):
            check_is_fitted(self, "model_")
            X = validate_data(self, X, reset=False)
        return ScaledModel(self.model_), X

    def _is_plainly_right(self, X: Any) -> bool:
        """For a few rows, scikit-learn's checks take longer than the model."""
        if type(X) is not np.ndarray or not hasattr(self, "model_") or hasattr(self, "feature_names_in_"):
            return False
        fits = X.shape[1:] == (self.n_features_in_,) and 0 < len(X) <= 100 and X.dtype.kind == "f"
        return fits and bool(np.isfinite(X).all())

    @property
    def scaler_(self) -> Scaler:
        return ScaledModel(self.model_).scaler

    def save(self, path: PathLike) -> None:
        """Write a model file, for the `autoencoder` command, `load_model` or this class's `from_model`."""
        check_is_fitted(self, "model_")
        fitted = {name: value for name, value in vars(self).items() if name.endswith("_")}
        del fitted["model_"]
        if "feature_names_in_" in fitted:
            self.model_.metadata["columns"] = list(fitted.pop("feature_names_in_"))
        settings = self.get_params()
        if isinstance(self.random_state, np.random.RandomState):
            settings["random_state"] = None
        self.model_.metadata["estimator"] = {
            "kind": type(self).__name__,
            "settings": settings,
            "fitted": fitted,
        }
        self.model_.save(path)

    @classmethod
    def from_model(cls: type[Estimator], model: Any) -> Estimator:
        """The estimator that saved this model, which `load_model` has opened."""
        saved = model.metadata.get("estimator", {})
        if saved.get("kind") != cls.__name__:
            raise ValueError(f"this model was not saved by an {cls.__name__}")
        estimator = cls(**saved["settings"])
        estimator.__dict__.update(saved["fitted"], model_=model)
        if "columns" in model.metadata:
            estimator.feature_names_in_ = np.array(model.metadata["columns"], object)
        return estimator
