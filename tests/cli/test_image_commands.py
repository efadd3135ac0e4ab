"""Images of any size, through the command."""

import re
from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image
from samples import as_bytes, drawing, gain, with_noise

from autoencoder_models import PictureDenoiser, load_model
from autoencoder_models.training.trainer import Trainer


@pytest.fixture
def folder(run):
    """Noisy pictures of each kind, and the clean ones by name."""
    Path("in").mkdir()
    clean = {"grey.png": drawing(0), "colour.png": drawing(1, (70, 51, 3)), "deep.png": drawing(2)}
    clean["stack.tif"] = np.stack([drawing(seed, (50, 60)) for seed in range(5)])
    noisy = {name: as_bytes(with_noise(picture)) for name, picture in clean.items()}
    Image.fromarray(noisy["grey.png"]).save("in/grey.png")
    Image.fromarray(np.dstack([noisy["colour.png"], as_bytes(drawing(3, (70, 51)))])).save("in/colour.png")
    Image.fromarray(noisy["deep.png"] * np.uint16(257)).save("in/deep.png")
    tifffile.imwrite("in/stack.tif", noisy["stack.tif"], photometric="minisblack")
    return clean


def pixels(path):
    return tifffile.imread(path) if path.endswith(".tif") else np.asarray(Image.open(path))


def test_a_folder_is_cleaned_in_one_step_and_each_picture_keeps_its_kind(run, folder):
    out = run("denoise in -o clean --epochs 2 --seed 0")
    assert "Network: convolutional" in out and Path("clean_before_after.png").exists()
    assert float(re.search(r"Found noise of (\S+)", out)[1]) == pytest.approx(0.1, rel=0.1)
    assert sorted(path.name for path in Path("clean").iterdir()) == sorted(folder)
    for name, clean in folder.items():
        noisy, cleaned = pixels(f"in/{name}"), pixels(f"clean/{name}")
        assert (cleaned.shape, cleaned.dtype) == (noisy.shape, noisy.dtype)
        colours, white = np.s_[..., : clean.shape[-1]], np.iinfo(noisy.dtype).max
        assert gain(cleaned[colours] / white, noisy[colours] / white, clean) > 2
    assert_array_equal(pixels("clean/colour.png")[..., 3], pixels("in/colour.png")[..., 3])


def test_an_interrupted_fit_resumes_and_its_model_has_one_verb(run, folder, monkeypatch):
    real, calls = Trainer.train_on, iter(range(99))

    def train_on(network, batches):
        if next(calls) == 1:
            raise KeyboardInterrupt
        return real(network, batches[:3])

    monkeypatch.setattr(Trainer, "train_on", train_on)
    assert "saved m.npz" in run("fit in -o m.npz --task denoise --noise 0.1 --epochs 3", fails=True)
    out = run("fit in -o m.npz --resume --task denoise")
    assert "Trained 2 epochs" in out and "best linear filter" in out and Path("m_before_after.png").exists()
    run("denoise m.npz in/stack.tif -o clean.npy")
    assert_array_equal(np.load("clean.npy"), load_model("m.npz").transform(pixels("in/stack.tif")))
    assert "cannot encode, only denoise" in run("encode m.npz in -o codes.csv", fails=True)


def test_bad_input_is_named_before_any_training(run, folder, monkeypatch):
    monkeypatch.setattr(PictureDenoiser, "fit_schema", None)
    assert "is an input" in run("denoise in -o in", fails=True)
    assert "must be a folder" in run("denoise in -o clean.npy", fails=True)
    tifffile.imwrite("in/z.tif", np.full((9, 9), np.nan, np.float32))
    assert re.search("z.tif: .*NaN", run("denoise in -o clean", fails=True))
    Path("in/z.tif").write_bytes(Path("in/stack.tif").read_bytes()[:2000])
    assert "z.tif: cannot read" in run("denoise in -o clean", fails=True)
    assert not Path("clean").exists()


@pytest.fixture
def pairs(run):
    for name in ("noisy", "clean"):
        Path(name).mkdir()
    for seed in range(6):
        Image.fromarray(as_bytes(with_noise(drawing(seed)))).save(f"noisy/Shot{seed}.png")
        Image.fromarray(as_bytes(drawing(seed))).save(f"clean/shot{seed}.tif")


def test_pairs_are_matched_by_name_resumed_reported_and_blended(run, pairs, monkeypatch):
    real, calls = Trainer.train_on, iter(range(99))

    def train_on(trainer, batches):
        if next(calls) == 1:
            raise KeyboardInterrupt
        return real(trainer, batches[:30, :2])

    monkeypatch.setattr(Trainer, "train_on", train_on)
    assert "saved m.npz" in run(
        "fit noisy --clean clean --task denoise -o m.npz --epochs 3 --seed 0", fails=True
    )
    assert "name their partners in --clean" in run("fit noisy -o m.npz --resume", fails=True)
    out = run("fit noisy --clean clean -o m.npz --resume")
    before, after = map(float, re.search(r"1 held-out pair: (\S+) dB before, (\S+) dB after", out).groups())
    assert before == pytest.approx(20.2, abs=0.4) and after > before + 2

    run("export m.npz -o m.onnx")
    run("denoise m.npz noisy/Shot0.png -o full")
    halfway = (pixels("noisy/Shot0.png") / 2) + (pixels("full/Shot0.png") / 2)
    for model in ("m.npz", "m.onnx"):
        run(f"denoise {model} noisy/Shot0.png -o half --strength 0.5")
        assert np.abs(pixels("half/Shot0.png") - halfway).mean() < 0.5


def test_bad_pairs_are_named_before_any_training(run, pairs, monkeypatch):
    monkeypatch.setattr(Trainer, "train_on", None)
    line = "fit noisy --clean clean --task denoise -o m.npz"
    assert "--clean is for --task denoise" in run("fit noisy --clean clean -o m.npz", fails=True)
    assert "at most 1" in run("denoise noisy -o out --strength 2", fails=True)
    tifffile.imwrite("clean/shot2.tif", as_bytes(drawing(2, (90, 128))))
    assert "Shot2.png is 128x96, but its partner is 128x90" in run(line, fails=True)
    tifffile.imwrite("clean/shot2.tif", np.stack([as_bytes(drawing(2))] * 2))
    assert "Shot2.png has 1 images, but its partner has 2" in run(line, fails=True)
    Path("clean/shot2.tif").unlink()
    assert "Shot2.png has no partner" in run(line, fails=True)
    assert not Path("m.npz").exists()


def test_strength_blends_rows_too(run, rows):
    np.save("rows.npy", rows)
    run("fit rows.npy -o m.npz --code-size 2 --epochs 1")
    run("denoise m.npz rows.npy -o full.npy")
    run("denoise m.npz rows.npy -o part.npy --strength 0.25")
    np.testing.assert_allclose(np.load("part.npy"), 0.75 * rows + 0.25 * np.load("full.npy"), atol=1e-6)
