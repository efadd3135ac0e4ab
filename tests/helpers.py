"""What several test files use."""

import struct
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose

ROOT = Path(__file__).parents[1]
STORED = ROOT / "tests" / "stored"


def idx_bytes(array):
    return struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape) + array.tobytes()


def assert_same_file(found_path, expected_path):
    """Arrays and tables agree: their text exactly, their numbers to rounding, their bytes to one level."""
    if str(expected_path).endswith(".npy"):
        found, expected = np.load(found_path), np.load(expected_path)
        assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
        assert_allclose(found * 1.0, expected, atol=1e-4 + (expected.dtype.kind == "u"))
        return
    found, expected = (pd.read_csv(path, dtype=str, na_filter=False) for path in (found_path, expected_path))
    assert list(found) == list(expected) and len(found) == len(expected)
    for name in expected:
        numbers = [pd.to_numeric(table[name], errors="coerce") for table in (found, expected)]
        is_text = numbers[1].isna()
        assert found[name][is_text].tolist() == expected[name][is_text].tolist(), name
        assert_allclose(*numbers, rtol=1e-3, atol=1e-3, err_msg=name)
