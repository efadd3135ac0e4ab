"""Any model file, as a fitted model."""

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..data import inputs
from ..data.inputs import Input
from ..fitted.model import Calibration
from ..loading import network_in
from ..schema import deciding
from ..schema.base import Overrides, Schema
from ..schema.column import Column
from ..schema.pictures import BYTE_WHITE, OVERSHOOT, PictureSchema
from ..schema.table import TableSchema
from ..storage import model_file
from . import reading
from .reading import Source
from .terminal import import_tensorflow_quietly

if TYPE_CHECKING:
    from ..core.model import Model
    from ..fitted.network import FittedNetwork


def open_network(path: str | Path) -> "Model":
    """The file's network. A bad file need not wait for TensorFlow."""
    contents = model_file.read(path)
    import_tensorflow_quietly()
    return network_in(contents, path)  # type: ignore[return-value]


def saved_schema(network: "Model", path: str | Path) -> Schema | None:
    """What the network was fitted on, unless it was saved by itself."""
    with model_file.damage_reported(path):
        return (
            deciding.from_header(network.description["schema"]) if "schema" in network.description else None
        )


def fitted(network: "Model", path: str | Path, given: Input | None = None) -> "FittedNetwork":
    """The network with its schema. One that was saved without any gets that of the data at hand."""
    from ..fitted.network import FittedNetwork

    schema = saved_schema(network, path) or _schema_at_hand(network, given)
    with model_file.damage_reported(path):
        calibration = Calibration(**network.description.get("calibration", {}))
    with inputs.blamed_on(given.path if given else Path(path)):
        return FittedNetwork(network, schema, calibration)


def open_on(network: "Model", model_path: str | Path, options: Namespace) -> tuple["FittedNetwork", Source]:
    """The fitted model, and the command's data as that takes it."""
    given = reading.read_for(Path(options.data), options, saved_schema(network, model_path))
    model = fitted(network, model_path, given)
    return model, reading.seen_by(model.schema, given)


def _schema_at_hand(network: "Model", given: Input | None) -> Schema:
    if given is None:
        return TableSchema([Column(str(place), "number") for place in range(network.n_input)], named=False)
    with inputs.blamed_on(given.path):
        schema = deciding.decide(given.data, Overrides(), may_guess=given.table is None)
        if isinstance(schema, TableSchema) and schema.width != network.n_input:
            # The network knows no categories; and if all columns are its own, none is carried.
            has_all = given.data.shape[1] == network.n_input
            words = [place for place, column in enumerate(schema.columns) if column.kind == "category"]
            told = Overrides(numbers=range(network.n_input)) if has_all else Overrides(ignore=words)
            schema = TableSchema.decide(given.data, told)
    if isinstance(schema, PictureSchema) and schema.whole_white == BYTE_WHITE:
        scaler = network.scaler
        counts_to_255 = scaler is not None and np.max(scaler.offset + scaler.scale) > OVERSHOOT
        if counts_to_255 or schema.dtype == "uint8":
            schema.float_white = BYTE_WHITE if counts_to_255 else 1
    return schema
