"""Any model file or export as a predictor, and the command's data as that takes it."""

from pathlib import Path
from typing import TYPE_CHECKING, cast

from ..io import model_file
from ..io.inputs import Input
from ..runtime.onnx_backend import OnnxBackend
from ..runtime.onnx_file import is_onnx
from ..runtime.predictor import Predictor
from ..schema.images import ImageSchema
from ..schema.rows import RowSchema
from ..support.files import errors_about
from ..tasks import loading
from . import reading
from .options import Options
from .reading import ImageSource, RowSource
from .terminal import say

if TYPE_CHECKING:
    from ..runtime.tensorflow_backend import TensorFlowBackend

OUTPUTS_FOR = {  # a model can do a command if it has one of these
    "encode": ["codes"],
    "decode": ["decoded"],
    "denoise": ["reconstruction", "cleaned"],
    "impute": ["filled"],
    "score": ["error"],
}


def open_model(path: str, verb: str) -> Predictor:
    """A model file or an export, if it can do this command."""
    backend = OnnxBackend(path) if is_onnx(path) else open_backend(path)
    verbs = [name for name, outputs in OUTPUTS_FOR.items() if set(outputs) & set(backend.outputs)]
    if verb not in verbs:
        raise ValueError(f"{path}: this model cannot {verb}, only {', '.join(verbs)}")
    return Predictor(backend)


def open_backend(path: str | Path) -> "TensorFlowBackend":
    """A model file. A bad one need not wait for TensorFlow."""
    contents = model_file.read(path)
    if notice := loading.unfinished_notice(contents, path):
        say(notice)
    return loading.build_backend(contents, path)


def refuse_export(path: str | Path, purpose: str) -> None:
    """An .onnx file can only be applied."""
    if is_onnx(path):
        raise ValueError(
            f"{path}: an .onnx file is an export, which cannot {purpose}; use the .npz model file"
        )


def read_for(predictor: Predictor, options: Options) -> RowSource | ImageSource:
    """The command's data, as the model takes it."""
    if isinstance(predictor.schema, ImageSchema):
        return reading.read_images_like(options, predictor.schema)
    return encode_for(
        predictor, reading.read_like(options, cast(RowSchema, predictor.schema)), options.missing
    )


def encode_for(predictor: Predictor, given: Input, missing: list[str] | None = None) -> RowSource:
    """An input, as a model of rows takes it. A network without a schema takes on the input's."""
    if predictor.backend.has_default_schema:
        from ..runtime.row_outputs import adopt_schema

        with errors_about(given.path):
            adopt_schema(cast("TensorFlowBackend", predictor.backend), given.data, given.table is None)
    return RowSource.encode(given, cast(RowSchema, predictor.schema).with_marks(missing))
