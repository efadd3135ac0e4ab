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
