"""PNG files, written with a mark that says that we wrote them."""

import io
import struct
import zlib
from collections.abc import Mapping

import imagecodecs
import numpy as np
from PIL import Image

from .form import Form, check_pixels

SIGNATURE = b"\x89PNG\r\n\x1a\n"
# Offsets in the file. Its header chunk comes first.
SIZE, DEPTH, COLOUR_TYPE, SECOND_CHUNK = slice(16, 24), 24, 25, 33
GREY, RGB = 0, 2
DISPLAY_CHUNKS = (b"gAMA", b"cHRM", b"sRGB", b"cICP")
INCHES_A_METRE = 1 / 0.0254


def read_plain(data: bytes) -> np.ndarray | None:
    """The pixels of a file that has nothing else, four times as quick as through Pillow; or else None."""
    is_plain = data[SECOND_CHUNK + 4 : SECOND_CHUNK + 8] == b"IDAT" and b"eXIf" not in data
    if not (
        data.startswith(SIGNATURE) and is_plain and data[DEPTH] == 8 and data[COLOUR_TYPE] in (GREY, RGB)
    ):
        return None
    check_pixels(*struct.unpack(">II", data[SIZE]))
    return imagecodecs.png_decode(data)


def display_chunks(data: bytes) -> dict[bytes, bytes]:
    """Those that say how to show the colours."""
    found, start = {}, SECOND_CHUNK
    while (kind := data[start + 4 : start + 8]) not in (b"IDAT", b""):
        end = start + 8 + int.from_bytes(data[start : start + 4], "big")
        if kind in DISPLAY_CHUNKS:
            found[kind] = data[start + 8 : end]
        start = end + 4
    return found


def encode(image: np.ndarray, form: Form, software: str) -> bytes:
    """The image, with what still applies of the form that its input had."""
    if image.dtype == np.uint16 and image.ndim == 3:  # which Pillow cannot write
        data = bytes(imagecodecs.png_encode(np.ascontiguousarray(image)))
    else:
        written = io.BytesIO()
        Image.fromarray(image).save(written, "PNG")
        data = written.getvalue()
    chunks = dict(form.png_chunks)
    if form.icc_profile:
        chunks[b"iCCP"] = b"ICC profile\0\0" + zlib.compress(form.icc_profile)
    if form.dpi:
        chunks[b"pHYs"] = struct.pack(">IIB", *(round(dots * INCHES_A_METRE) for dots in form.dpi), 1)
    return with_chunks(data, software, chunks)


def with_chunks(data: bytes, software: str, chunks: Mapping[bytes, bytes]) -> bytes:
    """The file, with these after its header. The first names the software, where a glance finds it."""
    packed = b""
    for kind, body in {b"tEXt": b"Software\0" + software.encode(), **chunks}.items():
        packed += struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
    return data[:SECOND_CHUNK] + packed + data[SECOND_CHUNK:]
