"""Arrays in IDX and .npy files. A plain file is mapped; a gzipped one is unpacked into memory."""

import gzip
import math
import os
import struct
import zlib
from io import BufferedIOBase
from typing import Literal

import numpy as np

from ..support.files import MAX_UNPACKED_BYTES, PathLike

IDX_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
BEST_GZIP_RATIO = 1032
DAMAGE = (ValueError, EOFError, struct.error, zlib.error, gzip.BadGzipFile)


def read_array(path: PathLike) -> np.ndarray:
    """The array in the file, whose kind is told by its first bytes."""
    with open(path, "rb") as file:
        zipped = file.peek(2).startswith(b"\x1f\x8b")
        stream = gzip.GzipFile(fileobj=file) if zipped else file
        try:
            is_npy = stream.peek(6).startswith(b"\x93NUMPY")
            shape, fortran_order, dtype = _npy_header(stream) if is_npy else _idx_header(stream)
            if dtype.kind not in "biuf":
                raise ValueError(f"it holds {dtype} values, not real numbers")
            promised, size = math.prod(shape) * dtype.itemsize, os.path.getsize(path)
            if min(shape, default=0) <= 0:
                raise ValueError(f"it holds no rows: its shape is {shape}")
            order: Literal["C", "F"] = "F" if fortran_order else "C"
            if zipped:
                return np.frombuffer(_unpack(stream, promised, size), dtype).reshape(shape, order=order)
            _check_size(promised, size - file.tell())
            return np.asarray(np.memmap(file, dtype, "r", file.tell(), shape, order))
        except DAMAGE as error:
            cut_off = isinstance(error, EOFError | struct.error)
            raise ValueError(f"{path}: {'the file is cut off' if cut_off else error}") from None


def _idx_header(stream: BufferedIOBase) -> tuple[tuple[int, ...], bool, np.dtype]:
    zero, kind, n_axes = struct.unpack(">HBB", stream.read(4))
    if zero or kind not in IDX_TYPES:
        raise ValueError("not an IDX or .npy file, nor named as a table (.csv, .tsv) or an image")
    return struct.unpack(f">{n_axes}I", stream.read(4 * n_axes)), False, np.dtype(IDX_TYPES[kind])


def _npy_header(stream: BufferedIOBase) -> tuple[tuple[int, ...], bool, np.dtype]:
    try:
        if np.lib.format.read_magic(stream) == (1, 0):
            return np.lib.format.read_array_header_1_0(stream)
        return np.lib.format.read_array_header_2_0(stream)
    except Exception as error:  # the header is Python source, which has many ways to be wrong
        raise ValueError(f"its .npy header is damaged ({error})") from None


def _unpack(stream: BufferedIOBase, promised: int, packed_size: int) -> bytes:
    if promised > MAX_UNPACKED_BYTES:
        raise ValueError(f"it would unpack to {promised:,} bytes, past the limit of 1 GiB; gunzip it first")
    if promised > BEST_GZIP_RATIO * packed_size:
        raise ValueError(f"its header promises {promised:,} bytes, more than the file can hold")
    data = stream.read(promised)
    _check_size(promised, len(data) + len(stream.read(1)))  # reading on to the end checks the CRC
    return data


def _check_size(promised: int, held: int) -> None:
    if held < promised:
        raise ValueError(f"the file is cut off: its header promises {promised:,} bytes, it holds {held:,}")
    if held > promised:
        raise ValueError(f"the file holds more than the {promised:,} bytes that its header promises")
