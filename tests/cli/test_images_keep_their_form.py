"""An image comes out as it went in, but for its pixels; and our files are never taken for the user's."""

import io
import os
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageCms

from autoencoder_models import AutoencoderTransformer, ConvolutionalAutoencoder, PictureDenoiser
from autoencoder_models.io.images import png, tiff
from autoencoder_models.support import files

PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
GREY = np.random.default_rng(0).integers(256, size=(12, 10), dtype=np.uint8)


@pytest.fixture(autouse=True)
def unchanging_model(tmp_path):
    """An untrained network gives back its input."""
    ConvolutionalAutoencoder(1, [2]).save(tmp_path / "same.npz")
    (tmp_path / "in").mkdir()


def random_tiff(path, rng):
    kind = rng.choice(["shaped", "imagej", "ome", "plain", "one_ifd"])
    dtype = rng.choice(["uint8", "uint16", "float32"])
    axes = {"plain": "I", "one_ifd": "Z"}.get(kind) or "".join(axis for axis in "TZC" if rng.random() < 0.6)
    shape, axes = [*rng.integers(2, 4, len(axes)), *rng.integers(5, 12, 2)], axes + "YX"
    options = {"photometric": rng.choice(["minisblack", "miniswhite"]) if kind == "shaped" else "minisblack"}
    if kind in ("shaped", "plain") and rng.random() < 0.7:
        n_colours, n_extra = rng.choice([1, 3]), rng.integers(1, 3)
        extra = "unassalpha" if n_extra == 1 and rng.random() < 0.4 else "unspecified"
        is_planar = rng.random() < 0.5
        shape.insert(len(shape) - 2 * is_planar, n_colours + n_extra)
        axes = axes.replace("YX", "SYX" if is_planar else "YXS")
        options = {
            "photometric": "rgb" if n_colours == 3 else "minisblack",
            "extrasamples": [extra] * n_extra,
        }
        options["planarconfig"] = "separate" if is_planar else "contig"
    options["metadata"] = (
        {"axes": axes, "PhysicalSizeX": 0.108} if kind == "ome" else {"axes": axes, "spacing": 0.5}
    )
    options |= {"imagej": kind in ("imagej", "one_ifd"), "ome": kind == "ome", "truncate": kind == "one_ifd"}
    options |= {"byteorder": rng.choice(["<", ">"]), "resolution": (1 / 0.108, 4)}
    if kind == "plain":
        options |= {
            "metadata": None,
            "compression": "zlib",
            "extratags": [(33550, "d", 3, (30, 30, 0), True)],
        }
    pixels = rng.random(shape) * {"uint8": 255, "uint16": 65535, "float32": 1}[dtype]
    tifffile.imwrite(path, pixels.astype(dtype), **options)


def layout(path):
    with tifffile.TiffFile(path) as file:
        [series], page = file.series, file.pages.first
        about = file.imagej_metadata, file.ome_metadata, file.shaped_metadata, page.tags.valueof(33550)
        return (
            series.shape,
            series.axes,
            series.dtype,
            page.photometric,
            page.extrasamples,
            page.resolution,
            about,
        )


def test_any_layout_of_a_tiff_comes_back_through_a_model_that_changes_nothing(run):
    names = [f"{seed}.tif" for seed in range(60)]
    for seed, name in enumerate(names):
        random_tiff(f"in/{name}", np.random.default_rng(seed))
    run("denoise same.npz in -o out")
    for name in names:
        assert layout(f"out/{name}") == layout(f"in/{name}"), name
        assert_allclose(tifffile.imread(f"out/{name}"), tifffile.imread(f"in/{name}"), atol=1e-6)


def test_a_dense_model_keeps_a_stacks_axes_too(run):
    stack = np.resize(GREY, (2, 3, 2, 8, 8))
    tifffile.imwrite("s.tif", stack, imagej=True, resolution=(9, 9), metadata={"axes": "TZCYX", "unit": "um"})
    run("fit s.tif -o m.npz --epochs 1")
    run("denoise m.npz s.tif -o out")
    assert layout("out/s.tif") == layout("s.tif")


def test_a_colour_profile_the_resolution_and_exif_data_are_kept(run):
    exif = Image.Exif()
    exif[0x010F], exif[0x0112] = "A maker", 6
    Image.fromarray(np.dstack([GREY] * 3)).save("in/a.jpg", icc_profile=PROFILE, dpi=(300, 300), exif=exif)
    tifffile.imwrite(
        "in/b.tif", np.dstack([GREY] * 3) * np.uint16(9), iccprofile=PROFILE, resolution=(300, 300)
    )
    run("denoise same.npz in -o out")
    for name in "ab":
        with Image.open(f"out/{name}.png") as image:
            assert image.info["icc_profile"] == PROFILE and image.info["dpi"] == pytest.approx(
                (300, 300), abs=0.01
            )
    with Image.open("out/a.png") as image:
        assert dict(image.getexif()) == {0x010F: "A maker", 0x0112: 1} and image.size == (12, 10)


def test_rare_forms_keep_their_values(run):
    green = np.zeros((3, 256), np.uint16)
    green[1] = np.arange(256) * 257
    tifffile.imwrite("in/lut.tif", GREY, colormap=green)
    Image.fromarray(np.dstack([GREY, 255 - GREY, GREY // 2])).quantize(9).save("in/palette.tif")
    with tifffile.TiffWriter("in/overview.tif") as file:
        file.write(GREY, metadata=None)
        file.write(GREY[::2, ::2], subfiletype=1, metadata=None)
    with tifffile.TiffWriter("in/sizes.tif") as file:
        for page in (GREY, GREY.T, GREY + 1):
            file.write(page, metadata=None)
    Path("in/deep.pgm").write_bytes(b"P5 10 12 4095\n" + (GREY.astype(int) * 16).astype(">u2").tobytes())
    run("denoise same.npz in -o out")
    with tifffile.TiffFile("out/lut.tif") as file:
        assert_array_equal(file.asarray(), GREY)
        assert_array_equal(file.pages.first.colormap, green)
    with tifffile.TiffFile("out/sizes.tif") as file:
        assert [page.asarray().tolist() for page in file.pages] == [
            page.tolist() for page in (GREY, GREY.T, GREY + 1)
        ]
    assert_array_equal(Image.open("out/palette.png"), Image.open("in/palette.tif").convert("RGB"))
    assert_array_equal(Image.open("out/overview.png"), GREY)
    assert_array_equal(Image.open("out/deep.png"), GREY.astype(int) * 16)


def test_what_cannot_be_kept_is_refused_in_one_line(run):
    Image.new("CMYK", (9, 9)).save("print.jpg")
    assert "CMYK" in run("denoise same.npz print.jpg -o out", fails=True)
    frames, written = [Image.fromarray(np.dstack([GREY + n] * 3)) for n in range(2)], io.BytesIO()
    frames[0].save(written, "PNG", save_all=True, append_images=frames[1:])
    animation = written.getvalue()
    deep = cv2.imencode(".png", np.dstack([GREY] * 3).astype(np.uint16))[1].tobytes()
    Path("deep.png").write_bytes(deep[: png.SECOND_CHUNK] + animation[png.SECOND_CHUNK :])
    assert "animation of 16-bit colour" in run("denoise same.npz deep.png -o out", fails=True)
    Path("tables").mkdir()
    Path("tables/a.csv").write_text("a\n1\n")
    assert "name one file" in run("fit tables -o m.npz", fails=True)
    Image.fromarray(GREY[:6, :6]).save("small.png")
    assert "--noise" in run("denoise small.png -o out", fails=True)


def test_a_large_output_is_a_bigtiff(run, monkeypatch):
    monkeypatch.setattr(tiff, "MAX_CLASSIC_BYTES", 5 * GREY.size - 1)
    tifffile.imwrite("in/s.tif", np.stack([GREY] * 5))
    run("denoise same.npz in -o out")
    with tifffile.TiffFile("out/s.tif") as file:
        assert file.is_bigtiff and file.series[0].shape == (5, 12, 10)


def test_an_images_units_do_not_depend_on_its_type_or_on_the_others(digits):
    images = digits[0][:30].copy()
    images[0] //= 80
    model = AutoencoderTransformer(4, epochs=1).fit(images)
    expected = model.transform(images)
    for form in (images * np.uint16(257), images.astype(float), np.r_[images[:1] / 255, images[1:]]):
        assert_allclose(model.transform(form), expected, atol=1e-5)
        assert_allclose(model.transform(form[:1]), expected[:1], atol=1e-5)


@pytest.mark.parametrize(("dtype", "expected"), [(float, 0.5), (np.uint8, 127.5)])
def test_a_stated_noise_below_one_is_a_share_for_whole_numbers_alone(dtype, expected):
    denoiser = PictureDenoiser(noise=0.5, epochs=1, batch_size=1, hidden_sizes=[2]).fit(GREY.astype(dtype))
    assert denoiser.noise_ == pytest.approx(expected)


def test_only_our_own_files_are_replaced(run):
    for name in ("in/a.jpg", "in/a.png", "out_before_after.png"):
        Image.fromarray(GREY).save(name)
    before = {path: path.read_bytes() for path in Path().rglob("*.png")}
    assert "in/a.png is there already" in run("denoise same.npz in/a.jpg -o in", fails=True)
    for _ in range(2):
        assert "Drew no chart" in run("denoise same.npz in/a.jpg -o out")
    assert {path: path.read_bytes() for path in before} == before


def test_our_outputs_are_never_inputs(run):
    for index in range(6):
        Image.fromarray(GREY + index).save(f"in/{index}.png")
    for _ in range(2):
        assert "Read 6 images" in run("fit in -o in/m.npz --epochs 1")
        assert "Wrote 6 images" in run("denoise same.npz in -o in/clean")
        assert "Wrote 6 images" in run("denoise same.npz in/clean -o in/clean/again")
    assert "Skipped 12 earlier results" in run("score in/m.npz in -o scores.csv")


def test_images_are_written_where_their_chart_cannot_be(run, monkeypatch):
    real = files.tempfile.TemporaryFile

    def temporary_file(dir):
        if Path(dir) == Path.cwd():
            raise PermissionError(13, os.strerror(13))
        return real(dir=dir)

    Image.fromarray(GREY).save("in/a.png")
    Path("out").mkdir()
    monkeypatch.setattr(files.tempfile, "TemporaryFile", temporary_file)  # as root may write anywhere
    assert "Drew no chart" in run("denoise same.npz in -o out") and Path("out/a.png").exists()


@pytest.mark.parametrize("bigtiff", [False, True])
@pytest.mark.parametrize(
    ("description", "software"),
    [("state.configPath=x", "SI.x"), ("frameNumbers = 1", "SI.LINE_FORMAT"), ("ImageJ=1.5\n", "x")],
)
def test_a_stack_that_a_microscope_wrote_a_frame_at_a_time_keeps_each(run, description, software, bigtiff):
    frames = np.arange(10, dtype=np.int16).repeat(256).reshape(10, 16, 16)
    with tifffile.TiffWriter("in/stack.tif", bigtiff=bigtiff) as writer:
        for frame in frames:
            writer.write(frame, description=description, software=software, metadata=None)
    run("denoise same.npz in -o out")
    with tifffile.TiffFile("out/stack.tif", is_scanimage=False) as written:
        assert_array_equal([page.asarray() for page in written.pages], frames)
