"""A sheet that shows what a denoiser did. Pillow draws it, so that each pixel stays a pixel."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from .writers import to_bytes

PANEL, GAP, CAPTION = 256, 8, 20
CROP = 64  # pixels, which a panel shows enlarged
TITLES = ["before", "after", "before, enlarged", "after, enlarged", "what was removed, enlarged"]
SHADES = (0.002, 0.998)  # the quantiles that a picture without a fixed range is stretched between
REMOVED_DEVIATIONS = 6  # from black to white


def panels(before: np.ndarray, after: np.ndarray) -> list[Image.Image]:
    """One row of the sheet, for grey or RGB pixels of any type."""
    black, white = (0, 255) if before.dtype == np.uint8 else np.quantile(after[::3, ::3], SHADES)

    def shown(pixels: np.ndarray) -> Image.Image:
        shades = (
            pixels
            if pixels.dtype == np.uint8
            else to_bytes((pixels - np.float32(black)) / (white - black or 1))
        )
        return Image.fromarray(shades[..., 0] if shades.shape[2:] == (1,) else shades)

    def whole(pixels: np.ndarray) -> Image.Image:
        step = max(1, max(pixels.shape[:2]) // (2 * PANEL))
        return shown(pixels[::step, ::step])

    crop = _liveliest_crop(after)
    removed = before[crop].astype(np.float32) - after[crop]
    removed = to_bytes(0.5 + removed / (REMOVED_DEVIATIONS * removed.std() or 1))
    return [
        _fitted(each)
        for each in (whole(before), whole(after), shown(before[crop]), shown(after[crop]), shown(removed))
    ]


def _liveliest_crop(picture: np.ndarray) -> tuple[slice, slice]:
    """Of a few places, the one with most detail."""
    tops, lefts = (np.linspace(0, max(0, side - CROP), 7)[1:-1].astype(int) for side in picture.shape[:2])
    crops = [(slice(top, top + CROP), slice(left, left + CROP)) for top in tops for left in lefts]
    return max(crops, key=lambda crop: np.abs(np.diff(picture[crop].astype(np.float32), axis=0)).sum())


def _fitted(picture: Image.Image) -> Image.Image:
    factor = PANEL / max(picture.size)
    size = (max(1, round(picture.width * factor)), max(1, round(picture.height * factor)))
    return picture.resize(size, Image.Resampling.NEAREST)


def sheet(rows: dict[str, list[Image.Image]]) -> Image.Image:
    """The named rows of `panels`, below their titles."""
    row_height = PANEL + CAPTION + GAP
    page = Image.new(
        "RGB", (GAP + len(TITLES) * (PANEL + GAP), CAPTION + GAP + len(rows) * row_height), "white"
    )
    pen, font = ImageDraw.Draw(page), ImageFont.load_default(14)
    for column, title in enumerate(TITLES):
        pen.text((GAP + column * (PANEL + GAP), GAP / 2), title, "black", font)
    for row, (name, pictures) in enumerate(rows.items()):
        top = CAPTION + GAP + row * row_height
        for column, picture in enumerate(pictures):
            page.paste(picture, (GAP + column * (PANEL + GAP), top))
        caption = " ".join(name.encode(errors="replace").decode().split())
        pen.text((GAP, top + pictures[0].height + 2), caption, "grey", font)
    return page
