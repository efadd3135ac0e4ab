"""The step from format 1, of release 0.1, to today's. No other module knows the old keys."""

import numpy as np

from ..support.records import Json
from .contents import Contents

SCHEMA_KEYS = ["columns", "table_columns", "has_header", "picture_shape", "is_bytes", "size", "as_digit"]
OUR_KEYS = [*SCHEMA_KEYS, "threshold", "probe_strength", "estimator", "command"]
SETTINGS = ["n_components", "hidden_sizes", "scaling", "output", "noise", "learning_rate"]
FLAGGED_SHARE = 0.1  # of the rows scored, by a model that had no threshold


def migrate(old: Contents) -> Contents:
    """The same model, which gives the results that it gave."""
    metadata, arguments = old.header["metadata"], old.header["arguments"]
    width = len(old.arrays["weights/w1"])
    header = {
        "network": {"kind": old.header["kind"], "arguments": arguments},
        "metadata": {key: value for key, value in metadata.items() if key not in OUR_KEYS},
        "calibration": {
            "threshold": metadata.get("threshold"),
            "contamination": FLAGGED_SHARE,
            "probes": _probes(
                np.asarray(arguments.get("noise", 0)) * metadata.get("probe_strength", 0), width
            ),
        },
    }
    if schema := _schema(metadata, old.arrays, width):
        header["schema"] = schema | {"ranges": None, "reading": _reading(metadata)}
    if "estimator" in metadata:
        header["estimator"] = _estimator(metadata["estimator"], arguments["seed"])
    return Contents(header, old.arrays)


def _schema(metadata: Json, arrays: dict[str, np.ndarray], width: int) -> Json | None:
    scaling = metadata.get("estimator", {}).get("fitted", {}).get("scaling_")
    if "columns" in metadata:
        return _table(metadata["columns"], metadata.get("table_columns"), metadata.get("has_header", True))
    if "picture_shape" in metadata or metadata.get("is_bytes") or scaling in ("range", "shared"):
        # White was told from the scaler.
        counts_to_255 = np.max(arrays.get("scaler/offset", 0) + arrays.get("scaler/scale", 1)) > 4
        return {
            "kind": "pictures",
            "shape": metadata.get("picture_shape", [width]),
            "whole_white": 255,
            "float_white": 255 if counts_to_255 else 1,
            "dtype": "uint8" if metadata.get("is_bytes") else "float32",
        }
    return _table([str(index) for index in range(width)], None, named=False) if scaling else None


def _table(learned: list[str], all_names: list[str] | None, named: bool) -> Json:
    is_learned = set(learned)
    columns = [
        {"name": name, "kind": "number"}
        if name in is_learned
        else {"name": name, "kind": "carried", "why_carried": "ignored"}
        for name in all_names or learned
    ]
    return {"kind": "table", "columns": columns, "named": named}


def _reading(metadata: Json) -> Json:
    ignore = metadata.get("command", {}).get("ignore")
    return {"size": metadata.get("size"), "as_digit": metadata.get("as_digit", False), "ignore": ignore}


def _estimator(old: Json, seed: int) -> Json:
    fitted = old["fitted"]
    return {
        "kind": old["kind"],
        "parameters": old["settings"],
        "settings": {name: fitted[f"{name}_"] for name in SETTINGS}
        | {"dtype": fitted.get("dtype_", "float64")},
        "run": {
            "seed": seed,
            "epochs": fitted["epochs_"],
            "batch_size": fitted["batch_size_"],
            "n_validation": fitted.get("n_held_out_", 0),
            "early_stopping": fitted.get("early_stopping_", False),
            "costs": fitted["costs_"],
            "validation_errors": fitted.get("held_out_errors_", []),
            "finished": fitted["finished_"],
        },
    }


def _probes(level: np.ndarray, width: int) -> list[list[float]] | None:
    """A detector's fixed stand-ins for noise, in ± pairs at right angles, for `tasks/reduce/format_1.py`."""
    if not level.any():
        return None
    n_pairs = int(np.clip(4096 // width, 4, 16))
    drawn = np.random.RandomState(0).standard_normal((n_pairs, width))  # NumPy has frozen this stream
    left, _, right = np.linalg.svd(drawn, full_matrices=False)
    probes = level * np.sqrt(max(n_pairs, width)) * (left @ right)
    return np.vstack([probes, -probes]).tolist()
