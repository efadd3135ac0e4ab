"""One image file, read and written at its full depth, with all that it has beside its pixels."""

import io
import logging
import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageSequence

from ...support.files import PathLike
from . import png
from .form import MAX_PIXELS, Form, check_pixels, turn_upright

ENDINGS = {".png", ".apng", ".jpg", ".jpeg", ".jfif", ".bmp", ".gif", ".tif", ".tiff", ".webp"}
ENDINGS |= {".pnm", ".pgm", ".ppm", ".pbm"}
FORMATS = ["PNG", "JPEG", "BMP", "GIF", "PPM", "WEBP"]
TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
PNG_TYPES = (np.uint8, np.uint16)
HEAD_BYTES = 128
# What our files give as their software, so that they are never taken for the user's.
RESULT, CHART = "autoencoder-models result", "autoencoder-models chart"
PNM_HEADER = re.compile(rb"P[2356](?:(?:\s|#[^\n]*\n)+(\d+)){3}")  # its last number is the value of white
# EXIF's entry for the orientation, in either byte order, and the value that says upright.
UPRIGHT_ENTRIES = {b"\x12\x01\x03\0\x01\0\0\0": b"\x01\0", b"\x01\x12\0\x03\0\0\0\x01": b"\0\x01"}


def read_pages(path: PathLike) -> Iterator[tuple[np.ndarray, Form]]:
    """Each page, upright, as (height, width) or with 2 to 4 channels: grey or RGB, then any alpha."""
    with open(path, "rb") as file, _name_faults():
        if file.peek(4).startswith(TIFF_STARTS):
            from . import tiff  # slow to import

            yield from tiff.read_pages(file)
            return
        data = file.read()
        if (pixels := png.read_plain(data)) is not None:
            yield pixels, Form(pixels.shape)
        else:
            yield from _read_with_pillow(data)


def _read_with_pillow(data: bytes) -> Iterator[tuple[np.ndarray, Form]]:
    with Image.open(io.BytesIO(data), formats=FORMATS) as opened:
        # A camera's JPEG may hold a preview as a second frame.
        has_pages = opened.format != "MPO" and getattr(opened, "is_animated", False)
        is_deep = _is_too_deep_for_pillow(data)
        if has_pages and is_deep:
            raise ValueError("it is an animation of 16-bit colour; save it as a TIFF stack")
        form = None
        for page in ImageSequence.Iterator(opened) if has_pages else [opened]:
            check_pixels(page.width, page.height)
            pixels = _read_with_opencv(data) if is_deep else _pixels(page)
            pixels = turn_upright(pixels, page.getexif().get(ExifTags.Base.Orientation))
            form = form or _form_of(opened, data, pixels.shape)
            yield pixels, form


def _form_of(opened: Image.Image, data: bytes, shape: tuple[int, ...]) -> Form:
    form = Form(shape, opened.info.get("icc_profile"))
    if (dpi := opened.info.get("dpi")) and 0 < min(dpi) <= max(dpi) < 10**7:
        form.dpi = (float(dpi[0]), float(dpi[1]))
    if opened.format == "PNG":
        form.png_chunks = png.display_chunks(data)
    if exif := opened.info.get("exif", b"").removeprefix(b"Exif\0\0"):
        for entry, upright in UPRIGHT_ENTRIES.items():  # the pixels have been turned
            before, found, after = exif.partition(entry)
            exif = before + found + upright + after[2:] if found else exif
        form.png_chunks[b"eXIf"] = exif
    if opened.mode == "CMYK":
        form.cannot_be_kept = "its CMYK colours; convert it to RGB or to a TIFF"
    return form


def _pixels(opened: Image.Image) -> np.ndarray:
    if opened.mode.startswith("I"):
        return np.asarray(opened).astype(np.uint16)
    if opened.mode == "F":
        return np.asarray(opened)
    mode = "L" if Image.getmodebase(opened.mode) == "L" else "RGB"
    if opened.has_transparency_data:
        return np.asarray(opened.convert("RGBA").convert(f"{mode}A"))
    return np.asarray(opened if opened.mode == mode else opened.convert(mode))


def _is_too_deep_for_pillow(data: bytes) -> bool:
    """It keeps 8 bits of 16-bit colour, and stretches a PNM's 12 bits to 16."""
    if data.startswith(png.SIGNATURE):
        return data[png.DEPTH] == 16 and data[png.COLOUR_TYPE] != png.GREY
    header = PNM_HEADER.match(data)
    return header is not None and int(header[1]) > 255


def _read_with_opencv(data: bytes) -> np.ndarray:
    import cv2  # slow to import

    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise OSError("it is damaged")
    return pixels if pixels.ndim == 2 else pixels[..., [2, 1, 0, 3][: pixels.shape[2]]]  # blue came first


@contextmanager
def _name_faults() -> Iterator[None]:
    try:
        yield
    except Image.DecompressionBombError:
        raise ValueError(f"it unpacks past the limit of {MAX_PIXELS:,} pixels") from None
    except Image.UnidentifiedImageError:
        raise ValueError("cannot read this image: it is damaged, or no image") from None
    except MemoryError:
        raise
    except Exception as error:  # each decoder has its own ways to fail on damaged bytes
        raise ValueError(f"cannot read this image ({error})") from None


@contextmanager
def quiet_codecs() -> Iterator[None]:
    """They warn of odd metadata, and of sizes that we refuse anyway."""
    for library in ("tifffile", "imagecodecs"):
        logging.getLogger(library).setLevel(logging.CRITICAL)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


def write_pages(path: Path, pages: Iterator[np.ndarray], forms: list[Form]) -> None:
    """A PNG of one page or a TIFF of any number, by the path's ending."""
    if path.suffix.lower() != ".png":
        from . import tiff

        with quiet_codecs():
            tiff.write_pages(path, pages, forms, RESULT)
        return
    [page], [form] = pages, forms
    if page.shape[:2] != form.page_shape[:2]:
        form = replace(form, dpi=None)
    if _is_colour(page.shape) != _is_colour(form.page_shape):
        form = replace(form, icc_profile=None)
    path.write_bytes(png.encode(page, form, RESULT))


def _is_colour(shape: tuple[int, ...]) -> bool:
    return shape[2:] >= (3,)


def origin_of(path: PathLike) -> str | None:
    """RESULT or CHART if we wrote the file, and else None."""
    descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))  # `open` takes three times as long
    try:
        head = os.read(descriptor, HEAD_BYTES)
    finally:
        os.close(descriptor)
    if head.startswith(TIFF_STARTS):
        import tifffile

        with (
            suppress(Exception),
            quiet_codecs(),
            tifffile.TiffFile(path) as tiff,
        ):  # reading will name a fault
            head = tiff.pages.first.software.encode()
    return next((origin for origin in (RESULT, CHART) if origin.encode() in head), None)
