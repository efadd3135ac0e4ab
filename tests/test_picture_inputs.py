import gzip
import io
import struct
import subprocess
import sys
import zlib

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import ndimage

from autoencoder_models.data import folders, inputs
from autoencoder_models.data.digits import as_digit
from autoencoder_models.data.inputs import Form

GREY = np.arange(24, dtype=np.uint8).reshape(4, 6) * 10


def test_every_kind_of_picture_gives_the_same_row(tmp_path):
    image, turned = Image.fromarray(GREY), Image.Exif()
    turned[0x0112] = 6
    (tmp_path / "sub").mkdir()
    image.save(tmp_path / "1.png")
    image.convert("RGB").save(tmp_path / "2.BMP")
    image.convert("P").save(tmp_path / "3.gif")
    image.convert("RGBA").save(tmp_path / "10.PNG")
    Image.fromarray(GREY.astype(np.uint16) * 257).save(tmp_path / "11.png")
    Image.fromarray(np.dstack([0 * GREY, 255 - GREY])).save(tmp_path / "sub" / "2 ink.png")
    image.rotate(90, expand=True).save(tmp_path / "sub" / "10.png", exif=turned)
    image.rotate(90, expand=True).save(tmp_path / "sub" / "11.tif", exif=turned)
    for litter in ["._1.png", "Thumbs.db", "notes.txt", ".cache/1.png", "__MACOSX/1.png"]:
        (tmp_path / litter).parent.mkdir(exist_ok=True)
        (tmp_path / litter).write_text("litter")
    (tmp_path / "sub" / "loop").symlink_to(tmp_path)

    data = inputs.read(tmp_path, Form())
    assert data.files == [
        "1.png",
        "2.BMP",
        "3.gif",
        "10.PNG",
        "11.png",
        "sub/2 ink.png",
        "sub/10.png",
        "sub/11.tif",
    ]
    assert_allclose(data.rows[:], np.tile(GREY.ravel() / 255, (8, 1)), atol=1e-7)
    in_colour = inputs.read(tmp_path, Form(72, picture_shape=(4, 6, 3)))
    assert_array_equal(in_colour.rows[:], data.rows[:].repeat(3, axis=1))


def test_colour_sizes_and_limits(tmp_path):
    Image.fromarray(GREY).save(tmp_path / "a.png")
    Image.new("RGB", (9, 9), "red").save(tmp_path / "b.png")
    with pytest.raises(ValueError, match="b.png is 9x9, but a.png is 6x4.*--size"):
        inputs.read(tmp_path, Form())
    data = inputs.read(tmp_path, Form(size=(3, 2)))
    assert data.form.picture_shape == (2, 3, 3) and data.rows[:][1, :3].tolist() == [1, 0, 0]
    Image.new("L", (300, 300)).save(tmp_path / "a.png")
    with pytest.raises(ValueError, match="a.png: 300x300 is too large"):
        inputs.read(tmp_path, Form())
    (tmp_path / "a.png").write_bytes((tmp_path / "a.png").read_bytes()[:60])
    with pytest.raises(ValueError, match="a.png: cannot read"):
        inputs.read(tmp_path, Form(size=(3, 2)))


def test_arrays_in_any_layout(tmp_path):
    rows = np.arange(12.0).reshape(3, 4)
    for array in (rows, np.asfortranarray(rows), rows.astype(">f4"), rows.astype(int)):
        np.save(tmp_path / "a.npy", array)
        (tmp_path / "a.npy.gz").write_bytes(gzip.compress((tmp_path / "a.npy").read_bytes()))
        for name in ("a.npy", "a.npy.gz"):
            assert_array_equal(inputs.read(tmp_path / name, Form()).rows[:], rows)
    for array, message in [(rows[0], "shape"), (rows[:0], "no rows"), (rows.astype(object), "object")]:
        np.save(tmp_path / "a.npy", array)
        with pytest.raises(ValueError, match=f"a.npy: .*{message}"):
            inputs.read(tmp_path / "a.npy", Form())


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
        "large.png": (png_of(10_000), f"past the limit of {folders.MOST_PIXELS:,}"),
        "vast.png": (png_of(100_000), f"past the limit of {folders.MOST_PIXELS:,}"),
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
