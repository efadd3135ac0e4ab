"""Arrays in IDX and .npy files. A plain file is mapped; a gzipped one is unpacked into memory."""

import gzip
import math
import os
import struct
import zlib
from io import BufferedIOBase

import numpy as np

from ..support.files import MAX_UNPACKED_BYTES, PathLike, unpacked_size

IDX_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
BEST_GZIP_RATIO = 1032
DAMAGE = (ValueError, EOFError, struct.error, zlib.error, gzip.BadGzipFile)


def read_array(path: PathLike) -> np.ndarray:
    """The array in the file, whose kind is told by its first bytes."""
    with open(path, "rb") as file:
        is_zipped = file.peek(2).startswith(b"\x1f\x8b")
        stream = gzip.GzipFile(fileobj=file) if is_zipped else file
        try:
            read = _read_npy if stream.peek(6).startswith(b"\x93NUMPY") else _read_idx
            array = read(path, stream)
            if array.dtype.kind not in "biuf":
                raise ValueError(f"it holds {array.dtype} values, not real numbers")
            if array.size == 0 or array.ndim == 0:
                raise ValueError(f"it holds no rows: its shape is {array.shape}")
            return np.asarray(array)
        except DAMAGE as error:
            cut_off = isinstance(error, EOFError | struct.error)
            raise ValueError(f"{path}: {'the file is cut off' if cut_off else error}") from None


def _read_npy(path: PathLike, stream: BufferedIOBase) -> np.ndarray:
    is_zipped = isinstance(stream, gzip.GzipFile)
    size = unpacked_size(path) if is_zipped else os.path.getsize(path)
    try:
        array = np.load(stream) if is_zipped else np.load(path, mmap_mode="r")
    except Exception as error:  # the header is Python source, which has many ways to be wrong
        raise ValueError(f"it is cut off, or not a .npy file of numbers ({error})") from None
    start = stream.tell() - array.nbytes if is_zipped else array.offset
    _check_size(array.nbytes, size - start)  # of several arrays in one file, NumPy reads the first
    return array


def _read_idx(path: PathLike, stream: BufferedIOBase) -> np.ndarray:
    zero, kind, n_axes = struct.unpack(">HBB", stream.read(4))
    if zero or kind not in IDX_TYPES:
        raise ValueError("not an IDX or .npy file, nor named as a table (.csv, .tsv) or an image")
    shape, dtype = struct.unpack(f">{n_axes}I", stream.read(4 * n_axes)), np.dtype(IDX_TYPES[kind])
    promised, size = math.prod(shape) * dtype.itemsize, os.path.getsize(path)
    if not isinstance(stream, gzip.GzipFile):
        _check_size(promised, size - stream.tell())
        return np.memmap(path, dtype, "r", stream.tell(), shape)
    if promised > MAX_UNPACKED_BYTES:
        raise ValueError(f"it would unpack to {promised:,} bytes, past the limit of 1 GiB; gunzip it first")
    if promised > BEST_GZIP_RATIO * size:
        raise ValueError(f"its header promises {promised:,} bytes, more than the file can hold")
    data = stream.read(promised)
    _check_size(promised, len(data) + len(stream.read(1)))  # reading on to the end checks the CRC
    return np.frombuffer(data, dtype).reshape(shape)


def _check_size(promised: int, held: int) -> None:
    if held < promised:
        raise ValueError(f"the file is cut off: its header promises {promised:,} bytes, it holds {held:,}")
    if held > promised:
        raise ValueError(f"the file holds more than the {promised:,} bytes that its header promises")
