"""`autoencoder export`: a model that runs without this package."""

import os
from pathlib import Path

from ..runtime.onnx_file import is_onnx
from ..schema.names import list_names
from ..support import extras
from ..support.files import check_writable
from . import opening
from .options import Options
from .terminal import say


def export(options: Options) -> None:
    """Write an .onnx file, or a SavedModel into a folder."""
    output = Path(options.output)
    is_folder = options.output.endswith(("/", os.sep)) or output.is_dir() or not output.suffix[1:2].isalpha()
    if not is_folder and not is_onnx(output):
        raise ValueError(
            f"{output}: an export is FILE.onnx, or a folder such as {output.stem}/ for a SavedModel"
        )
    check_writable(output, folder=is_folder)
    if not is_folder:
        extras.require("onnx", "tf2onnx")
    opening.refuse_export(str(options.model), "be exported")
    model = opening.open_backend(str(options.model))
    if labels := getattr(model.schema, "labels", None):
        say(f"The model holds the labels of these columns: {list_names(list(labels))}")
    if is_folder:
        from ..runtime.saved_model import export_saved_model

        signatures = ", ".join(export_saved_model(model, output))
        say(f"Wrote a SavedModel with the signatures {signatures} to {output}")
    else:
        from ..runtime.onnx_export import export_onnx

        say(f"Wrote an ONNX model with the outputs {', '.join(export_onnx(model, output))} to {output}")
