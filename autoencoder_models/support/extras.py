"""Libraries that only some users install."""

from importlib.util import find_spec

MODULES_OF = {"parquet": ["pyarrow"], "excel": ["openpyxl"], "onnx": ["onnxruntime"]}


def require(extra: str, *more_modules: str) -> None:
    """Fail now, with the command that mends it, if the extra is not installed."""
    if not all(find_spec(module) for module in [*MODULES_OF[extra], *more_modules]):
        raise ValueError(
            f'this needs the extra {extra}: run pip install ".[{extra}]" in the project\'s folder'
        )
