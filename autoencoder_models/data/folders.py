"""Folders of pictures."""

import os
import re
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

ENDINGS = {".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm", ".ppm", ".pbm"}
FORMATS = ["PNG", "JPEG", "BMP", "GIF", "PPM", "TIFF", "WEBP"]
LITTER = (".", "__MACOSX", "@eaDir")  # hidden files, and what archivers and file servers leave behind
MOST_PIXELS = 64_000_000  # of a picture file
MOST_VALUES = 128 * 128 * 3  # of a picture that goes into a dense model
MOST_BYTES = 2**32  # of all the pictures together


def picture_names(folder: Path) -> list[str]:
    """Paths within the folder, in natural order: 2.png comes before 10.png."""

    def fail(error: OSError) -> None:
        raise error

    names = []
    for parent, children, files in os.walk(folder, onerror=fail, followlinks=True):
        children[:] = [name for name in children if not name.startswith(LITTER) and not _loops(parent, name)]
        prefix = "".join(f"{part}/" for part in Path(parent).relative_to(folder).parts)
        names += [prefix + name for name in files if is_picture(name) and not name.startswith(LITTER)]
    return sorted(names, key=_natural)


def is_picture(name: str) -> bool:
    return os.path.splitext(name)[1].lower() in ENDINGS


def _loops(parent: str, name: str) -> bool:
    return Path(parent).resolve().is_relative_to(Path(parent, name).resolve())


def _natural(name: str) -> tuple[list[int | str], str]:
    pieces = re.split(r"(\d+)", name.casefold())
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)], name


def read_pictures(
    folder: Path,
    names: list[str],
    colour: bool | None = None,
    prepare: Callable[[np.ndarray], np.ndarray] = np.asarray,
    advice: str = "give them one size with --size, such as --size 32x32",
) -> np.ndarray:
    """A stack of bytes, (n, height, width) or (n, height, width, 3): by default, colour if any picture is."""
    pictures: list[np.ndarray] = []
    total = 0
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Pillow's, on odd metadata and on sizes that we refuse anyway
        for name in names:
            path = os.path.join(folder, name)
            try:
                picture = prepare(_read(path))
                check_size(picture.shape)
            except ValueError as error:
                raise ValueError(f"{path}: {error}") from None
            if pictures and picture.shape[:2] != pictures[0].shape[:2]:
                sizes = f"is {size_text(picture.shape)}, but {names[0]} is {size_text(pictures[0].shape)}"
                raise ValueError(f"{path} {sizes}: {advice}")
            if (total := total + picture.size) > MOST_BYTES:
                raise ValueError(f"{folder}: its pictures are past the limit of 4 GiB; use a smaller --size")
            pictures.append(picture)
    if colour is None:
        colour = any(picture.ndim == 3 and (picture != picture[..., :1]).any() for picture in pictures)
    return np.array([in_mode(picture, colour) for picture in pictures])


def size_text(shape: tuple[int, ...]) -> str:
    return f"{shape[1]}x{shape[0]}"


def check_size(shape: tuple[int, ...]) -> None:
    if shape[0] * shape[1] * (3 if len(shape) == 3 else 1) > MOST_VALUES:
        raise ValueError(
            f"{size_text(shape)} is too large for a dense model, whose limit is {MOST_VALUES:,} values "
            "(128x128 in colour); shrink it with --size, such as --size 32x32"
        )


def in_mode(picture: np.ndarray, colour: bool) -> np.ndarray:
    if colour == (picture.ndim == 3):
        return picture
    return np.asarray(Image.fromarray(picture).convert("RGB" if colour else "L"))


def _read(path: str) -> np.ndarray:
    """Upright bytes, grey or RGB. What is transparent shows white, as on a page."""
    try:
        # Given a name in place of a file, Pillow maps a plain TIFF and garbles it if it is turned.
        with open(path, "rb") as file, Image.open(file, formats=FORMATS) as image:
            if image.width * image.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            image.load()
            if (
                image.info or image.format == "TIFF"
            ):  # looking for EXIF would slow a plain small PNG by a tenth
                ImageOps.exif_transpose(image, in_place=True)
            if image.mode.startswith("I"):  # 16 bits, which Pillow's own conversion would clip
                return np.rint(np.asarray(image).clip(0, 65535) / 257).astype(np.uint8)
            if image.mode == "F":
                raise ValueError("it holds floating-point values of no fixed range; save them as .npy")
            mode = "L" if Image.getmodebase(image.mode) == "L" else "RGB"
            if image.has_transparency_data:
                page = Image.new("RGBA", image.size, "white")
                return np.asarray(Image.alpha_composite(page, image.convert("RGBA")).convert(mode))
            return np.asarray(image if image.mode == mode else image.convert(mode))
    except Image.DecompressionBombError:
        raise ValueError(f"it unpacks past the limit of {MOST_PIXELS:,} pixels") from None
    except Image.UnidentifiedImageError:
        raise ValueError("cannot read this picture: it is damaged, or no picture") from None
    except (OSError, ValueError, SyntaxError) as error:
        raise ValueError(f"cannot read this picture ({error})") from None
