"""The commands' options, once parsed. Quick to import."""

from collections.abc import Iterable
from dataclasses import dataclass

PARAMETER_OF = {  # the estimator's name for each option that it is given
    "code_size": "n_components",
    "noise": "noise",
    "noisy": "noisy",
    "contamination": "contamination",
    "novelty": "novelty",
    "epochs": "epochs",
    "precision": "precision",
    "seed": "random_state",
}
SCHEMA_OPTIONS = ["shape", "ignore", "numbers", "categories", "label"]
SAVED_OPTIONS = [
    "header",
    "decimal",
    "encoding",
    "sheet",
    "missing",
    "size",
    "as_digit",
    *SCHEMA_OPTIONS,
]  # a schema remembers these


@dataclass(frozen=True)
class Options:
    """Those of `autoencoder`. One that was not given is None or False."""

    command: str
    output: str
    data: str = ""
    model: str | None = None
    task: str | None = None
    resume: bool = False
    clean: str | None = None  # the partners of `data`
    strength: float | None = None
    draws: int | None = None
    mark: bool = False
    fill_all: bool = False

    # How to read the data
    header: bool | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    missing: list[str] | None = None
    size: tuple[int, int] | None = None  # width and height
    as_digit: bool = False

    # What its values mean
    shape: tuple[int, int] | None = None  # width and height
    ignore: list[str] | None = None
    numbers: list[str] | None = None
    categories: list[str] | None = None
    label: str | None = None

    # How to learn them
    code_size: float | None = None
    noise: float | None = None
    noisy: bool = False
    contamination: float | str | None = None
    novelty: bool = False
    epochs: int | None = None
    precision: str | None = None
    seed: int | None = None

    def given(self, names: Iterable[str]) -> dict[str, object]:
        """Those of these options that were given."""
        values = {name: getattr(self, name) for name in names}
        return {name: value for name, value in values.items() if value is not None and value is not False}


@dataclass(frozen=True)
class RecipeOptions:
    """Those of `train_agn` and `train_tied`."""

    epochs: int
    batch_size: int
    hidden: int
    scale: float
    learning_rate: float
    output: str
    data: str | None
    seed: int | None
    precision: str
    fast: bool = False
    rows: int | None = None


def flag(option: str) -> str:
    """The option as it is typed."""
    return f"--{option.replace('_', '-')}"
