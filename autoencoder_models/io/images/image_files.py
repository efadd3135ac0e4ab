"""One image file, read and written at its full depth."""

import io
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np
from PIL import ExifTags, Image, ImageSequence

from ...support.files import PathLike
from ...support.pixels import round_to_type, split_alpha

ENDINGS = {".png", ".apng", ".jpg", ".jpeg", ".jfif", ".bmp", ".gif", ".tif", ".tiff", ".webp"}
ENDINGS |= {".pnm", ".pgm", ".ppm", ".pbm"}
FORMATS = ["PNG", "JPEG", "BMP", "GIF", "PPM", "TIFF", "WEBP"]
MAX_PIXELS = 64_000_000  # of a page
TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
PNG_DEPTH, PNG_COLOUR_TYPE = 24, 25  # places in the file
PNG_TYPES = (np.uint8, np.uint16)
LUMA = [0.299, 0.587, 0.114]
NEARLY_WHITE = 0.9
# By EXIF's orientation: whether to mirror the image, and then its quarter turns to the left.
UPRIGHT = {
    2: (True, 0),
    3: (False, 2),
    4: (True, 2),
    5: (True, 1),
    6: (False, 3),
    7: (True, 3),
    8: (False, 1),
}


def read_pages(path: PathLike) -> Iterator[np.ndarray]:
    """Each page, upright, as (height, width) or with 2 to 4 channels: grey or RGB, then any alpha."""
    with open(path, "rb") as file, _name_faults():
        start = file.peek(32)
        if start.startswith(TIFF_STARTS) and _is_deep_tiff(file):
            yield from _deep_tiff_pages(file)
            return
        # Given a name in place of a file, Pillow maps a plain TIFF and garbles it if it is turned.
        with Image.open(file, formats=FORMATS) as opened:
            # A camera's JPEG may hold a preview as a second frame.
            has_pages = opened.format != "MPO" and getattr(opened, "is_animated", False)
            for page in ImageSequence.Iterator(opened) if has_pages else [opened]:
                _check_pixels(page.width, page.height)
                pixels = _deep_colour(path) if _is_deep_colour(page, start) else _pixels(page)
                # Looking for EXIF would slow a plain small PNG by a tenth. Pillow turns a TIFF itself.
                has_exif = page.info and opened.format != "TIFF"
                yield _upright(pixels, page.getexif().get(ExifTags.Base.Orientation) if has_exif else None)


def _pixels(opened: Image.Image) -> np.ndarray:
    if opened.mode.startswith("I"):
        return np.asarray(opened).astype(np.uint16)
    if opened.mode == "F":
        return np.asarray(opened)
    mode = "L" if Image.getmodebase(opened.mode) == "L" else "RGB"
    if opened.has_transparency_data:
        return np.asarray(opened.convert("RGBA").convert(f"{mode}A"))
    return np.asarray(opened if opened.mode == mode else opened.convert(mode))


def _is_deep_colour(opened: Image.Image, start: bytes) -> bool:
    """Pillow reads 16-bit colour, but keeps 8 bits of it."""
    if opened.format == "PNG":
        return start[PNG_DEPTH] == 16 and start[PNG_COLOUR_TYPE] != 0
    # Of a PPM, Pillow tells the largest value only to its decoder.
    largest = (
        getattr(opened, "tile", [])[0][3][-1] if (opened.format, opened.mode) == ("PPM", "RGB") else None
    )
    return isinstance(largest, int) and largest > 255


def _deep_colour(path: PathLike) -> np.ndarray:
    import cv2  # slow to import

    pixels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise OSError("it is damaged")
    return pixels[..., [2, 1, 0, 3][: pixels.shape[2]]]  # OpenCV puts blue first


def _is_deep_tiff(file: IO[bytes]) -> bool:
    import tifffile

    with tifffile.TiffFile(file) as tiff:
        page = tiff.pages.first
        is_deep = page.bitspersample > 8 or page.sampleformat != tifffile.SAMPLEFORMAT.UINT
    file.seek(0)
    return is_deep


def _deep_tiff_pages(file: IO[bytes]) -> Iterator[np.ndarray]:
    import tifffile

    with tifffile.TiffFile(file) as tiff:
        for entry in tiff.pages:
            page = entry.aspage()
            if page.is_reduced:  # a preview
                continue
            _check_pixels(page.imagewidth, page.imagelength * page.imagedepth)
            if page.samplesperpixel > 4 or page.photometric > tifffile.PHOTOMETRIC.RGB:
                raise ValueError("its pixels are neither grey nor RGB")
            pixels = page.asarray()
            pixels = np.moveaxis(pixels, 0, -1) if page.axes.startswith("S") else pixels
            if page.photometric == tifffile.PHOTOMETRIC.MINISWHITE and pixels.dtype.kind == "u":
                pixels = 2**page.bitspersample - 1 - pixels
            if not np.isfinite(pixels).all():
                raise ValueError("it has a pixel that is NaN or infinite")
            yield _upright(pixels, page.tags.valueof("Orientation"))


def _upright(pixels: np.ndarray, orientation: object) -> np.ndarray:
    if not isinstance(orientation, int) or orientation not in UPRIGHT:
        return pixels
    mirrored, turns = UPRIGHT[orientation]
    return np.rot90(pixels[:, ::-1] if mirrored else pixels, turns)


def _check_pixels(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise Image.DecompressionBombError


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
def quiet_decoders() -> Iterator[None]:
    """They warn of odd metadata, and of sizes that we refuse anyway."""
    import logging

    logging.getLogger("tifffile").setLevel(logging.CRITICAL)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


def flatten_alpha(image: np.ndarray) -> np.ndarray:
    """The image laid on white, as on a page; or on black, if all that shows of it is white."""
    colours, alpha = split_alpha(image)
    if alpha is None:
        return image
    white = 1 if image.dtype.kind == "f" else np.iinfo(image.dtype).max
    shows = colours[alpha > 0]
    ground = 0 if shows.size and shows.min() >= NEARLY_WHITE * white else white
    cover = np.atleast_3d(alpha / white) if colours.ndim == 3 else alpha / white
    return round_to_type(colours * cover + ground * (1 - cover), image.dtype)


def convert_mode(image: np.ndarray, colour: bool) -> np.ndarray:
    """An image without alpha, in colour or in grey."""
    if colour == (image.ndim == 3):
        return image
    return np.stack([image] * 3, axis=-1) if colour else round_to_type(image @ LUMA, image.dtype)


def resize(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """An image without alpha, stretched to this width and height."""
    if image.dtype == np.uint8:
        return np.asarray(Image.fromarray(image).resize(size, Image.Resampling.LANCZOS))
    if image.ndim == 3:
        return np.stack([resize(image[..., channel], size) for channel in range(3)], axis=-1)
    stretched = Image.fromarray(image.astype(np.float32)).resize(size, Image.Resampling.LANCZOS)
    return round_to_type(np.asarray(stretched).clip(image.min(), image.max()), image.dtype)


def write_pages(path: Path, pages: Iterable[np.ndarray]) -> None:
    """A PNG of one page or a TIFF of any number, by the path's ending."""
    if path.suffix.lower() == ".png":
        [page] = pages
        path.write_bytes(_png(page))
        return
    import tifffile

    with tifffile.TiffWriter(path) as tiff:
        for page in pages:
            colours, alpha = split_alpha(page)
            tiff.write(
                page,
                photometric="rgb" if colours.ndim == 3 else "minisblack",
                extrasamples=None if alpha is None else ["unassalpha"],
                metadata=None,
            )


def _png(image: np.ndarray) -> bytes:
    if image.dtype == np.uint16 and image.ndim == 3:  # which Pillow cannot write
        import imagecodecs

        return bytes(imagecodecs.png_encode(np.ascontiguousarray(image)))
    written = io.BytesIO()
    Image.fromarray(image).save(written, "PNG")
    return written.getvalue()
