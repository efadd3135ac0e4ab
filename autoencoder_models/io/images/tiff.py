"""TIFF files. tifffile says what one holds, and new pages go back into the same axes, bands and scale."""

import math
from collections.abc import Container, Iterator
from itertools import chain, groupby, islice
from pathlib import Path
from typing import IO, Any

import numpy as np
import tifffile
from tifffile import EXTRASAMPLE, PHOTOMETRIC, RESUNIT, TiffPage, TiffPageSeries

from ...support.pixels import split_alpha
from .form import Form, TiffSeries, check_pixels, turn_upright

MAX_CLASSIC_BYTES = 2**32 - 2**25  # past this, a file needs to be a BigTIFF
MAX_SCANIMAGE_BYTES = 2**31
UNITS_AN_INCH: dict[int, float] = {RESUNIT.INCH: 1, RESUNIT.CENTIMETER: 2.54}
ALPHAS = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)
ORIENTATION = 274
MAP_TAGS = (33550, 33922, 34264, 34735, 34736, 34737, 42112, 42113)  # GeoTIFF's and GDAL's
IMAGEJ_OWN_KEYS = ("ImageJ", "images", "channels", "slices", "frames")
MAX_LUT_STEP = 0.03  # of white: from one entry to the next, on average, in a table that shows intensities


def read_pages(file: IO[bytes]) -> Iterator[tuple[np.ndarray, Form]]:
    """Each page but for previews. Where a page has bands that are not colours or alpha, each is a page."""
    # As plain pages, an OME-TIFF keeps the order that its description speaks of.
    # Of a ScanImage file, tifffile would compute where the pages lie, and miss the last.
    with tifffile.TiffFile(file, is_ome=False, is_scanimage=False) as tiff:
        if (
            tiff.pages.first.is_scanimage
            and not tiff.is_bigtiff
            and tiff.filehandle.size > MAX_SCANIMAGE_BYTES
        ):
            raise ValueError("ScanImage lists no pages past 2 GB; save it as a BigTIFF")
        all_series = [series for series in tiff.series if not series.keyframe.is_reduced]
        if len(all_series) > 1 and all_series[0].kind == "generic":  # grouped by size, and so out of order
            pages = [page.aspage() for page in tiff.pages]
            all_series = [TiffPageSeries([page], kind="generic") for page in pages if not page.is_reduced]
        n_promised = (tiff.imagej_metadata or {}).get("images", 1)
        if sum(series.size // series.keyframe.size for series in all_series) < n_promised:
            raise ValueError(f"it lacks some of the {n_promised} pages that it lists")
        for series in all_series:
            yield from _read_series(tiff, series)


def _read_series(tiff: tifffile.TiffFile, series: TiffPageSeries) -> Iterator[tuple[np.ndarray, Form]]:
    first = series.keyframe
    check_pixels(first.imagewidth, first.imagelength * max(1, first.samplesperpixel // 4))
    if first.imagedepth > 1 or first.dtype is None or first.dtype.kind == "c":
        raise ValueError("its pages are volumes, or their pixels are complex")
    form = Form(icc_profile=first.tags.valueof("InterColorProfile"), series=_describe(tiff, series))
    if first.resolutionunit in UNITS_AN_INCH and "XResolution" in first.tags:
        x, y = (dots * UNITS_AN_INCH[first.resolutionunit] for dots in first.resolution)
        form.dpi = (x, y)

    for pixels in _arrays(tiff, series):
        if not np.isfinite(pixels).all():
            raise ValueError("it has a pixel that is NaN or infinite")
        pixels = _as_shades(np.moveaxis(pixels, 0, -1) if first.axes.startswith("S") else pixels, first)
        if form.series is None:
            pixels = turn_upright(pixels, first.tags.valueof(ORIENTATION))
        for page in np.moveaxis(pixels, -1, 0) if _has_bands(first) else [pixels]:
            form.page_shape = page.shape
            yield page, form


def _arrays(tiff: tifffile.TiffFile, series: TiffPageSeries) -> Iterator[np.ndarray]:
    first = series.keyframe
    if series.dataoffset is None:
        yield from (page.asarray().reshape(first.shape) for page in series if page)
        return
    # They follow each other in the file, which may list only the first.
    for start in range(series.dataoffset, series.dataoffset + series.nbytes, first.nbytes):
        tiff.filehandle.seek(start)
        yield tiff.filehandle.read_array(tiff.byteorder + series.dtype.char, first.size).reshape(first.shape)


def _as_shades(pixels: np.ndarray, page: TiffPage) -> np.ndarray:
    """With 0 as black, and a byte a pixel at least."""
    if _has_a_palette(page):
        return _colours(page)[pixels.astype(int)]
    if page.bitspersample < 8:
        pixels = pixels.astype(np.uint8) * np.uint8(255 // (2**page.bitspersample - 1))
    return _white(page) - pixels if _is_inverted(page) else pixels


def _white(page: TiffPage) -> int:
    return int(2 ** max(page.bitspersample, 8) - 1)


def _is_inverted(page: TiffPage) -> bool:
    """Floats have no white to count down from, so they stay as they are."""
    return page.photometric == PHOTOMETRIC.MINISWHITE and np.dtype(page.dtype).kind in "ub"


def _colours(page: TiffPage) -> np.ndarray:
    """Its colour map as 8-bit RGB, a row an index."""
    colours = np.asarray(page.colormap).T
    return (colours // 256 if colours.max() > 255 else colours).astype(np.uint8)


def _has_a_palette(page: TiffPage) -> bool:
    """Whether its values are indices of colours, and not intensities that a lookup table only shows."""
    if page.photometric != PHOTOMETRIC.PALETTE or page.is_imagej:
        return False
    steps = np.abs(np.diff(_colours(page) / 255, axis=0))
    return page.bitspersample < 8 or bool(steps.mean() > MAX_LUT_STEP or np.median(steps.max(axis=1)) == 0)


def _has_bands(page: TiffPage) -> bool:
    n_colours = 3 if page.photometric in (PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR) else 1
    has_alpha = page.samplesperpixel == n_colours + 1 and all(kind in ALPHAS for kind in page.extrasamples)
    return bool(page.samplesperpixel != n_colours + has_alpha)


def _copy_tags(page: TiffPage, codes: Container[int]) -> list[tuple[object, ...]]:
    """By their values, as their bytes depend on the file's byte order."""
    return [(tag.code, tag.dtype, tag.count, tag.value, True) for tag in page.tags if tag.code in codes]


def _describe(tiff: tifffile.TiffFile, series: TiffPageSeries) -> TiffSeries | None:
    """How to write such a series again; or None for one page that a PNG can hold as well."""
    page = series.keyframe
    if _has_a_palette(page):
        return None
    if page.photometric == PHOTOMETRIC.YCBCR and page.compression not in (6, 7):  # JPEG's decoder gives RGB
        raise ValueError("its pixels are neither grey nor RGB")
    n_bands = page.samplesperpixel if _has_bands(page) else 1
    n_pages = series.size // page.size * n_bands
    tags = _copy_tags(page, MAP_TAGS)
    notes = {
        key: value for key, value in (tiff.shaped_metadata or [{}])[0].items() if key not in ("shape", "axes")
    }
    is_plain = page.photometric in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB) or _is_inverted(page)
    if (
        n_pages == 1
        and is_plain
        and not (tags or notes or page.is_imagej or page.is_ome or len(tiff.series) > 1)
    ):
        return None

    options: dict[str, Any] = {
        "photometric": PHOTOMETRIC.RGB if page.photometric == PHOTOMETRIC.YCBCR else page.photometric,
        "planarconfig": page.planarconfig if page.samplesperpixel > 1 else None,
        "extrasamples": page.extrasamples or None,
        "colormap": page.colormap,
        "resolution": (page.tags.valueof("XResolution", 1), page.tags.valueof("YResolution", 1)),
        "resolutionunit": page.resolutionunit,
        "extratags": tags + _copy_tags(page, [ORIENTATION]),
        "metadata": notes | {"axes": series.axes},
    }
    if series.kind == "imagej" and tiff.imagej_metadata:
        about = {key: value for key, value in tiff.imagej_metadata.items() if key not in IMAGEJ_OWN_KEYS}
        options["metadata"] = about | {"axes": series.axes.replace("I", "Z")}
    elif series.kind in ("generic", "uniform"):
        options |= {"metadata": None, "description": page.description.encode() or None}
    band_axis = 0 if page.axes.startswith("S") else -1
    white = _white(page) if _is_inverted(page) else None
    return TiffSeries(series.shape, n_bands, band_axis, white, series.kind == "imagej", options)


def write_pages(path: Path, pages: Iterator[np.ndarray], forms: list[Form], software: str) -> None:
    """Each page as its form says. Pages that were resized or changed their mode are written plainly."""
    first = next(pages)
    pages = chain([first], pages)
    fits = first.shape == forms[0].page_shape
    n_bytes = first.itemsize * sum(math.prod(form.page_shape) if fits else first.size for form in forms)
    is_imagej = fits and forms[0].series is not None and forms[0].series.is_imagej
    with tifffile.TiffWriter(path, bigtiff=n_bytes > MAX_CLASSIC_BYTES, imagej=is_imagej, ome=False) as tiff:
        for form, own in groupby(forms):
            own_pages = islice(pages, len(list(own)))
            if fits and form.series:
                _write_series(tiff, own_pages, form.series, software=software, iccprofile=form.icc_profile)
                continue
            for page in own_pages:
                colours, alpha = split_alpha(page)
                tiff.write(
                    page,
                    photometric="rgb" if colours.ndim == 3 else "minisblack",
                    extrasamples=None if alpha is None else ["unassalpha"],
                    resolution=form.dpi if fits else None,
                    iccprofile=form.icc_profile if fits else None,
                    software=software,
                    metadata=None,
                )


def _write_series(
    tiff: tifffile.TiffWriter, pages: Iterator[np.ndarray], series: TiffSeries, **more: Any
) -> None:
    def own_pages() -> Iterator[np.ndarray]:
        while bands := list(islice(pages, series.n_bands)):
            page = np.stack(bands, axis=-1) if series.n_bands > 1 else bands[0]
            page = np.moveaxis(page, -1, series.band_axis)
            yield page if series.inverted_white is None else (series.inverted_white - page).astype(page.dtype)

    arrays = own_pages()
    first = next(arrays)
    tiff.write(chain([first], arrays), shape=series.shape, dtype=first.dtype, **series.options, **more)
