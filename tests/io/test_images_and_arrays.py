import gzip
import io
import struct
import subprocess
import sys
import zlib

import cv2
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import ndimage

from autoencoder_models.io import inputs, outputs
from autoencoder_models.io.images import folders, image_files
from autoencoder_models.io.images.digits import as_digit
from autoencoder_models.io.images.form import Form
from autoencoder_models.io.reading import Reading

GREY = np.arange(24, dtype=np.uint8).reshape(4, 6) * 10


def test_every_kind_of_picture_gives_the_same_row(tmp_path):
    image, turned = Image.fromarray(GREY), Image.Exif()
    turned[0x0112] = 6
    (tmp_path / "sub").mkdir()
    image.save(tmp_path / "1.png")
    image.convert("RGB").save(tmp_path / "2.BMP")
    image.convert("P").save(tmp_path / "3.gif")
    image.convert("RGBA").save(tmp_path / "10.PNG")
    image.save(tmp_path / "11.pnm")
    Image.fromarray(np.dstack([0 * GREY, 255 - GREY])).save(tmp_path / "sub" / "2 ink.png")
    image.rotate(90, expand=True).save(tmp_path / "sub" / "10.png", exif=turned)
    image.rotate(90, expand=True).save(tmp_path / "sub" / "11.tif", exif=turned)
    for litter in ["._1.png", "Thumbs.db", "notes.txt", ".cache/1.png", "__MACOSX/1.png"]:
        (tmp_path / litter).parent.mkdir(exist_ok=True)
        (tmp_path / litter).write_text("litter")
    (tmp_path / "sub" / "loop").symlink_to(tmp_path)

    data = inputs.read(tmp_path, Reading())
    assert [page.file for page in data.pages] == [
        "1.png",
        "2.BMP",
        "3.gif",
        "10.PNG",
        "11.pnm",
        "sub/2 ink.png",
        "sub/10.png",
        "sub/11.tif",
    ]
    assert_array_equal(data.data, [GREY] * 8)
    assert_array_equal(inputs.read(tmp_path, Reading(colour=True)).data, [np.dstack([GREY] * 3)] * 8)
    Image.fromarray(GREY.astype(np.uint16) * 257).save(tmp_path / "12.png")
    assert_array_equal(inputs.read(tmp_path, Reading()).data, [GREY.astype(int) * 257] * 9)


def test_colour_sizes_and_limits(tmp_path):
    Image.fromarray(GREY).save(tmp_path / "a.png")
    Image.new("RGB", (9, 9), "red").save(tmp_path / "b.png")
    with pytest.raises(ValueError, match="b.png is 9x9, but a.png is 6x4.*--size"):
        inputs.read(tmp_path, Reading())
    data = inputs.read(tmp_path, Reading(size=(3, 2)))
    assert data.data.shape == (2, 2, 3, 3) and data.data[1, 0, 0].tolist() == [255, 0, 0]
    Image.new("L", (300, 300)).save(tmp_path / "a.png")
    with pytest.raises(ValueError, match="a.png: 300x300 is too large"):
        inputs.read(tmp_path, Reading())
    (tmp_path / "a.png").write_bytes((tmp_path / "a.png").read_bytes()[:60])
    with pytest.raises(ValueError, match="a.png: cannot read"):
        inputs.read(tmp_path, Reading(size=(3, 2)))


def read_one(path):
    return inputs.read(path, Reading()).data


@pytest.mark.parametrize(
    ("dtype", "step", "options"),
    [
        ("uint16", 1, {}),
        ("uint16", 17, {"bitspersample": 12}),
        ("uint16", 200, {"compression": "lzw", "byteorder": ">"}),
        ("int16", -9, {}),
        ("int32", 10**6, {}),
        ("uint32", 18 * 10**6, {}),
        ("float32", 0.001, {}),
    ],
)
def test_deep_pictures_keep_every_level(tmp_path, dtype, step, options):
    picture = (GREY.astype(float) * step).astype(dtype)
    try:
        tifffile.imwrite(tmp_path / "in.tif", picture, **options)
    except NotImplementedError:
        pytest.skip("this imagecodecs reads 12 bits, but cannot write them")
    given = inputs.read(tmp_path / "in.tif", Reading())
    outputs.write_images(tmp_path / "out", outputs.plan_images(given.pages), given.data)
    for stack in (given.data, read_one(tmp_path / "out")):
        assert stack.dtype == dtype
        assert_array_equal(stack, [picture])


@pytest.mark.parametrize("ending", ["png", "tif", "ppm"])
def test_deep_colour(tmp_path, ending):
    picture = np.dstack([GREY, GREY + 1, GREY + 2]).astype(np.uint16) * 3
    cv2.imwrite(tmp_path / f"in.{ending}", picture[..., ::-1])
    assert_array_equal(read_one(tmp_path), [picture])
    image_files.write_pages(tmp_path / "out.png", iter([picture]), [Form()])
    assert_array_equal(read_one(tmp_path / "out.png"), [picture])


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_white_is_zero(tmp_path, dtype):
    tifffile.imwrite(tmp_path / "in.tif", np.iinfo(dtype).max - GREY.astype(dtype), photometric="miniswhite")
    assert_array_equal(read_one(tmp_path), [GREY])


@pytest.mark.parametrize("ending", ["tif", "gif", "png"])
def test_each_page_is_a_picture(tmp_path, ending):
    first, *others = (Image.fromarray(GREY + page) for page in range(5))
    first.save(tmp_path / f"stack.{ending}", save_all=True, append_images=others)
    given = inputs.read(tmp_path, Reading())
    assert_array_equal(given.data, [GREY + page for page in range(5)])
    assert {name: len(forms) for name, forms in outputs.plan_images(given.pages).items()} == {"stack.tif": 5}


def test_a_white_drawing_on_a_transparent_ground_shows(tmp_path):
    Image.fromarray(np.dstack([0 * GREY + 255, GREY])).save(tmp_path / "drawing.png")
    assert_array_equal(read_one(tmp_path), [GREY])


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_photo_is_upright_whatever_its_other_tags(tmp_path, orientation):
    # One tag for the orientation, and an XResolution that is text where a fraction belongs.
    tags = struct.pack("<HHIHH", 0x112, 3, 1, orientation, 0) + struct.pack("<HHI4s", 0x11A, 2, 3, b"72")
    exif = b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + tags + bytes(4)
    Image.fromarray(GREY).save(tmp_path / "photo.jpg", exif=exif, quality=100)
    expected = cv2.imread(tmp_path / "photo.jpg", cv2.IMREAD_GRAYSCALE)
    assert_allclose(read_one(tmp_path)[0].astype(int), expected, atol=2)


def test_a_folder_past_the_limit_is_refused_at_its_first_picture(tmp_path, monkeypatch):
    monkeypatch.setattr(folders, "MAX_BYTES", 100)
    Image.fromarray(GREY).save(tmp_path / "0.png")
    for name in "1234":
        (tmp_path / f"{name}.png").write_text("never opened")
    with pytest.raises(ValueError, match="past the limit"):
        read_one(tmp_path)


@pytest.mark.parametrize("name", ["../x.png", "/x.png", "D:x.png", "a\\..\\..\\x.png", ""])
def test_no_name_leads_out_of_the_output_folder(name):
    with pytest.raises(ValueError, match="not a file name inside"):
        outputs.plan_images([folders.Page(name, 0, np.dtype("u1"))])


@pytest.mark.filterwarnings("ignore:invalid escape sequence")
def test_any_damage_to_a_npy_header_gives_our_error_or_an_array(tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / "rows.npy"
    np.save(path, np.ones((3, 4)))
    whole, n_refused = path.read_bytes(), 0
    for _ in range(300):
        place = rng.integers(6, 70)
        path.write_bytes(whole[:place] + bytes([rng.choice(list(b"'(){},:b[0 \\"))]) + whole[place + 1 :])
        try:
            read_one(path)
        except ValueError as error:
            n_refused += str(error).startswith(str(path))
    assert n_refused > 200


def test_arrays_in_any_layout(tmp_path):
    rows = np.arange(12.0).reshape(3, 4)
    for array in (rows, np.asfortranarray(rows), rows.astype(">f4"), rows.astype(int)):
        np.save(tmp_path / "a.npy", array)
        (tmp_path / "a.npy.gz").write_bytes(gzip.compress((tmp_path / "a.npy").read_bytes()))
        for name in ("a.npy", "a.npy.gz"):
            assert_array_equal(inputs.read(tmp_path / name, Reading()).data, rows)
    for array, message in [(rows[0], "shape"), (rows[:0], "no rows"), (rows.astype(object), "object")]:
        np.save(tmp_path / "a.npy", array)
        with pytest.raises(ValueError, match=f"a.npy: .*{message}"):
            inputs.read(tmp_path / "a.npy", Reading())


def likeness(one, other):
    """Blurred, as centring may round either way."""
    return np.corrcoef([ndimage.gaussian_filter(digit / 255, 1).ravel() for digit in (one, other)])[0, 1]


@pytest.mark.parametrize("light_on_dark", [False, True])
def test_a_photo_of_a_digit_becomes_that_digit(digits, light_on_dark):
    rng = np.random.default_rng(0)
    for digit in digits[0][:20]:
        page = np.zeros((600, 800))
        page[40:460, 300:720] = cv2.resize(digit, (420, 420), interpolation=cv2.INTER_CUBIC) / 255
        page[550:554, 30:34] = 1  # a speck
        photo = np.linspace(150, 230, 800) * (1 - 0.75 * page) + rng.normal(0, 3, page.shape)
        photo = (255 - photo if light_on_dark else photo).astype(np.uint8)
        found = as_digit(np.dstack([photo] * 3))
        assert max(np.ptp(places) + 1 for places in np.nonzero(found)) == 20
        assert_allclose(ndimage.center_of_mass(found), 14, atol=0.6)
        assert likeness(found, digit) > 0.8


def test_mnists_own_digits_stay_nearly_as_they_are(digits):
    found = [likeness(as_digit(digit), digit) for digit in digits[0][:300]]
    assert min(found) > 0.7 and np.mean(found) > 0.97
    with pytest.raises(ValueError, match="blank"):
        as_digit(np.full((50, 50), 200, np.uint8))


def test_files_that_promise_too_much_are_refused_under_a_memory_cap(tmp_path):
    def idx(*shape):
        return struct.pack(">HBB3I", 0, 8, 3, *shape)

    npy, png = io.BytesIO(), io.BytesIO()
    np.lib.format.write_array_header_1_0(npy, {"descr": "<f4", "fortran_order": False, "shape": (10**9, 784)})
    Image.new("L", (1, 1)).save(png, "PNG")

    def png_of(side):
        header = b"IHDR" + struct.pack(">II", side, side) + png.getvalue()[24:29]
        return png.getvalue()[:12] + header + struct.pack(">I", zlib.crc32(header)) + png.getvalue()[33:]

    files = {
        "plain": (idx(2**31, 28, 28), "cut off"),
        "huge.gz": (gzip.compress(idx(2**31, 28, 28)), "past the limit"),
        "hollow.gz": (gzip.compress(idx(10**6, 28, 28)), "more than the file can hold"),
        "endless.gz": (gzip.compress(idx(1, 28, 28)) + gzip.compress(bytes(2**24)) * 200, "holds more than"),
        "rows.npy": (npy.getvalue(), "cut off"),
        "large.png": (png_of(10_000), f"past the limit of {image_files.MAX_PIXELS:,}"),
        "vast.png": (png_of(100_000), f"past the limit of {image_files.MAX_PIXELS:,}"),
    }
    program = """if True:
        import resource, sys
        from autoencoder_models.scripts.autoencoder import main
        resource.setrlimit(resource.RLIMIT_DATA, (2**29, 2**29))
        main()
    """
    for name, (content, message) in files.items():
        (tmp_path / name).write_bytes(content)
        run = [sys.executable, "-c", program, "fit", name, "-o", "model.npz"]
        done = subprocess.run(run, capture_output=True, text=True, cwd=tmp_path, env={"OMP_NUM_THREADS": "1"})
        assert done.returncode == 1 and done.stderr.count("\n") == 1
        assert name in done.stderr and message in done.stderr
