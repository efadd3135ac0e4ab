"""What all estimators share: a fit in two steps, resuming, and saving."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, TypeAlias, TypeVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from ..runtime.predictor import Predictor
from ..runtime.tensorflow_backend import TensorFlowBackend
from ..schema.base import Schema
from ..support.files import PathLike
from ..support.records import Json, from_json_dict, to_json_dict
from ..training.run import Monitor, TrainingRun
from . import TASKS

RandomState: TypeAlias = int | np.random.RandomState | None
OnEpoch: TypeAlias = Callable[[], None]
AnyEstimator = TypeVar("AnyEstimator", bound="Estimator")
Value = TypeVar("Value")


class delegated(Generic[Value]):
    """A fitted attribute, such as `epochs_`, that one of the estimator's records holds as `epochs`."""

    def __init__(self, record: str, name: str = "") -> None:
        self.record = record
        self.name = name

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = self.name or name.removesuffix("_")

    def __get__(self, estimator: object, owner: type | None = None) -> Value:
        return getattr(getattr(estimator, self.record), self.name)


@dataclass(repr=False, eq=False, kw_only=True)
class Estimator(BaseEstimator):
    """Its fields are its parameters. A task says how to `_build` its model, and how to `_train` it."""

    epochs: int | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    verbose: bool = False
    random_state: RandomState = None

    # `_build` sets these.
    backend_: TensorFlowBackend = field(init=False)
    settings_: Any = field(init=False)  # a dataclass of the values that were given or chosen
    run_: TrainingRun = field(init=False)

    settings_class: ClassVar[type]
    run_class: ClassVar[type[TrainingRun]] = TrainingRun

    epochs_ = delegated[int]("run_")
    batch_size_ = delegated[int]("run_")
    costs_ = delegated[list[float]]("run_")

    @property
    def predictor_(self) -> Predictor:
        """The fitted model in use."""
        self._check_fitted()
        return Predictor(self.backend_)

    def _check_fitted(self) -> None:
        if "backend_" not in vars(self):  # scikit-learn's own check takes longer than a row's pass
            check_is_fitted(self, "backend_")

    def fit_schema(
        self: AnyEstimator, schema: Schema, data: Any, monitor: Monitor | None = None, hold_out: bool = False
    ) -> AnyEstimator:
        """`fit`, for data whose schema is decided. `hold_out` keeps rows for a report, needed or not."""
        seed = self._draw_seed()
        values = self._training_values(schema, data, seed)
        self._build(schema, values, seed, hold_out)
        self._follow_the_plan(values, monitor or Monitor())
        return self

    def resume(self, data: Any, more_epochs: int | None = None, monitor: Monitor | None = None) -> None:
        """Finish the run on this data; or train as long again, or exactly `more_epochs` more."""
        values = self._training_values(self.backend_.schema, data, self.run_.seed)
        self._adapt_to(values)
        self.run_.extend(more_epochs)
        self._follow_the_plan(values, monitor or Monitor())

    def _draw_seed(self) -> int:
        return int(check_random_state(self.random_state).randint(2**31))

    def _follow_the_plan(self, values: Any, monitor: Monitor) -> None:
        def on_epoch() -> None:
            if self.verbose:
                print(f"epoch {len(self.costs_)} of {self.epochs_}: cost {self.costs_[-1]:.6g}")
            monitor.on_epoch()

        monitor.on_start(self.run_, self._summary(values))
        self._train(values, on_epoch)
        self.run_.finished = True

    def _training_values(self, schema: Any, data: Any, seed: int) -> Any:
        """What the methods below are given of the data."""
        raise NotImplementedError

    def _build(self, schema: Any, values: Any, seed: int, hold_out: bool) -> None:
        """Choose the settings, plan the run, and make the untrained model."""
        raise NotImplementedError

    def _adapt_to(self, values: Any) -> None:
        """Prepare a fitted model to train on other values."""

    def _summary(self, values: Any) -> list[str]:
        """What a command prints before the training."""
        raise NotImplementedError

    def _train(self, values: Any, on_epoch: OnEpoch) -> None:
        """Train for the run's remaining epochs, and calibrate."""
        raise NotImplementedError

    def save(self, path: PathLike) -> None:
        """Write a model file, for `load_model` and the `autoencoder` command."""
        self._check_fitted()
        kind = type(self)
        if f"{kind.__module__}:{kind.__name__}" not in [task.estimator for task in TASKS]:
            raise ValueError(f"cannot save a {kind.__name__}: a model file holds our own classes; pickle it")
        parameters = self.get_params()
        if isinstance(parameters["random_state"], np.random.RandomState):
            parameters["random_state"] = None
        records = {"settings": to_json_dict(self.settings_), "run": to_json_dict(self.run_)}
        self.backend_.save(path, estimator={"kind": kind.__name__, "parameters": parameters, **records})

    @classmethod
    def from_header(cls: type[AnyEstimator], header: Json, backend: TensorFlowBackend) -> AnyEstimator:
        """The estimator that wrote this part of a model file's header."""
        estimator = cls(**header["parameters"])
        estimator.settings_ = from_json_dict(cls.settings_class, header["settings"])
        estimator.run_ = from_json_dict(cls.run_class, header["run"])
        estimator.backend_ = backend
        return estimator
