"""An exported model as a fitted one, run by ONNX Runtime. No TensorFlow."""

import json
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..io import model_file
from ..schema import deciding
from ..support import extras
from ..support.records import Json
from ..support.rows import cores
from . import onnx_file
from .predictor import Calibration, FittedModel
from .tiles import FittedPhotos

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

FATAL_ONLY = 4


class OnnxModel(FittedModel):
    """A model of rows."""

    def __init__(self, session: "InferenceSession", header: Json) -> None:
        self.session = session
        self.schema = deciding.from_header(header["schema"])
        self.calibration = Calibration(**header["calibration"])
        self.outputs = [output.name for output in session.get_outputs()]
        self.n_codes, self.widest = header["n_codes"], header["widest"]
        self._dtype = np.float64 if session.get_inputs()[0].type == "tensor(double)" else np.float32

    @property
    def threads(self) -> int:
        """One chunk to a core."""
        return cores()

    def run(self, outputs: Sequence[str], values: np.ndarray, gaps: bool) -> list[np.ndarray]:
        """These outputs, for one chunk of checked rows or codes."""
        if "decoded" in outputs:
            feed = {"rows": np.zeros((1, self.schema.width), self._dtype), "given_codes": values}
        else:
            feed = {"rows": np.ascontiguousarray(values, self._dtype)}
        return self.session.run(list(outputs), feed)


class OnnxPhotos(FittedPhotos):
    """A denoiser of pictures of any size."""

    def __init__(self, session: "InferenceSession", header: Json) -> None:
        self.session = session
        self.schema = deciding.photos_from_header(header["schema"])
        self.margin = header["margin"]

    def run(self, pictures: np.ndarray) -> np.ndarray:
        """A stack of pictures in the network's units and channels, cleaned."""
        return self.session.run(["cleaned"], {"pictures": np.ascontiguousarray(pictures)})[0]


def open_onnx(path: str | Path) -> OnnxModel | OnnxPhotos:
    """Open a file that `autoencoder export` wrote."""
    model = onnx_file.read(path)
    extras.require("onnx")
    with model_file.report_damage(path):
        session = _session(model, threads=1)  # rows go fastest with a chunk to each core
        header = json.loads(session.get_modelmeta().custom_metadata_map[onnx_file.HEADER_KEY])
        version = int(header["format_version"])
    model_file.refuse_newer(path, version)
    with model_file.report_damage(path):
        if header["schema"]["kind"] == "photos":
            return OnnxPhotos(_session(model, cores()), header)
        return OnnxModel(session, header)


def _session(model: bytes, threads: int) -> "InferenceSession":
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = FATAL_ONLY
    options.intra_op_num_threads = threads
    with tempfile.TemporaryDirectory() as empty:
        # If it points to outside data, that is looked for where there is none.
        options.add_session_config_entry("session.model_external_initializers_file_folder_path", empty)
        return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
