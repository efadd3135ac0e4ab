"""The back end that runs an export in ONNX Runtime. No TensorFlow."""

import json
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..io import model_file
from ..schema import deciding
from ..support import extras
from ..support.records import from_json_dict
from ..support.rows import cores
from . import onnx_file
from .predictor import Calibration, Sizes

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

FATAL_ONLY = 4


class OnnxBackend:
    """A file that `autoencoder export` wrote."""

    has_default_schema = False

    def __init__(self, path: str | Path) -> None:
        model = onnx_file.read(path)
        extras.require("onnx")
        with model_file.report_damage(path):
            self.session = _session(model, threads=1)  # rows go fastest with a chunk to each core
            header = json.loads(self.session.get_modelmeta().custom_metadata_map[onnx_file.HEADER_KEY])
            version = int(header["format_version"])
        model_file.refuse_newer(path, version)
        with model_file.report_damage(path):
            self.schema = deciding.from_header(header["schema"])
            self.calibration = from_json_dict(Calibration, header.get("calibration", {}))
            self.sizes = from_json_dict(
                Sizes, header["schema"] | header
            )  # release 0.2 has `n_channels` there
        if self.sizes.margin is not None:  # tiles go one at a time
            self.session = _session(model, cores())
        self.outputs: Sequence[str] = [output.name for output in self.session.get_outputs()]
        self._input = self.session.get_inputs()[0]
        self._input_type = np.float64 if self._input.type == "tensor(double)" else np.float32

    @property
    def threads(self) -> int:
        """One chunk to a core."""
        return cores()

    def run(
        self, outputs: Sequence[str], values: np.ndarray, has_missing: bool, **settings: float
    ) -> list[np.ndarray]:
        """These outputs, for one chunk of rows or codes, or for a stack of images."""
        if "decoded" in outputs:
            any_row = np.zeros((1, self._input.shape[1]), self._input_type)
            return self.session.run(list(outputs), {self._input.name: any_row, "given_codes": values})
        feed = {name: np.array(value, np.float64) for name, value in settings.items()}
        feed[self._input.name] = np.ascontiguousarray(values, self._input_type)
        return self.session.run(list(outputs), feed)


def _session(model: bytes, threads: int) -> "InferenceSession":
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = FATAL_ONLY
    options.intra_op_num_threads = threads
    with tempfile.TemporaryDirectory() as empty:
        # If it points to outside data, that is looked for where there is none.
        options.add_session_config_entry("session.model_external_initializers_file_folder_path", empty)
        return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
