"""train_agn, train_tied and export_images."""

import re
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import ROOT
from numpy.testing import assert_array_equal
from PIL import Image

from autoencoder_models.plots import writers

SCRIPTS = ROOT / "scripts"


def numbers(pattern, text):
    return [float(found) for found in re.findall(pattern, text, re.MULTILINE)]


def pixels(path):
    with Image.open(path) as image:
        return np.asarray(image)


@pytest.mark.parametrize("options", ["", "--fast"])
def test_the_first_posts_recipe_lands_in_its_ranges(command, options):
    out = command(f"train_agn --seed 1 {options}")
    costs = numbers(r"^Epoch: \d{4} cost= (\d+\.\d{9})$", out)
    assert len(costs) == 20 and 17_000 < costs[0] < 21_000 and 6_500 < costs[-1] < 10_000
    assert 580_000 < numbers(r"^Total cost: (\S+)", out)[0] < 800_000
    assert numbers(r"PSNR: (\S+) dB", out)[0] > 21
    written = re.findall(r"Wrote (\S+)", out)
    assert [Path(path).name for path in written] == [
        "agn.npz",
        "agn_cost.png",
        "agn_filters.png",
        "comparison.png",
    ]
    assert all(pixels(path).std() > 10 for path in written[1:])

    # The scaler travels with the model, so the reconstructions come out as pixels.
    comparison = pixels("IMAGE_data/comparison.png")
    command("export_images --model agn.npz --image-dir again")
    merged, rebuilt = pixels("again/merged.png"), pixels("again/reconstructed.png")
    assert np.mean((merged[..., 0] / 255 - rebuilt[..., 0] / 255) ** 2) < 10**-2.1
    assert_array_equal(pixels("again/comparison.png")[:, :280], merged)
    assert_array_equal(pixels("again/comparison.png")[:, -280:], rebuilt)
    assert np.abs(comparison[:, -280:].astype(int) - rebuilt).max() <= 1


def test_the_second_posts_recipe_lands_in_its_ranges(command):
    out = command("train_tied --seed 1")
    assert numbers(r"^avg_loss at epoch (\d+) :", out) == list(range(0, 200, 10))
    costs = numbers(r":(\d+\.\d{6})$", out)
    assert 5_500 < costs[0] < 9_000 and 600 < costs[-1] < 1_200
    assert numbers(r"PSNR: (\S+) dB", out)[0] > 21
    assert len(list(Path("IMAGE_data").glob("tied_*.png"))) == 4


@pytest.mark.parametrize("recipe", ["train_agn", "train_tied"])
def test_other_data_and_a_seed(command, small_mnist, recipe):
    line = f"{recipe} --data small --epochs 2 --hidden 7 --scale 0.1 --seed 4 --output models/m.npz"
    assert command(line) == command(line)
    assert Path("models/m.npz").exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train_agn --epochs 0", "--epochs"),
        ("train_agn --learning-rate nan", "--learning-rate"),
        ("train_agn --output new.npz --data nowhere", "nowhere: no such folder"),
        ("train_agn --output new.npz --data small --batch-size 999", "fewer than a batch"),
        ("train_agn --output new.npz --data small --learning-rate 1e30", "lower the learning rate"),
        ("train_agn --output small", "cannot write small"),
        ("train_agn --output agn.npz/inside.npz", "cannot write agn.npz/inside.npz"),
        ("train_agn --data small", "agn.npz exists and is not a model file"),
        ("train_tied --data small --rows 601", "more than the 600"),
        ("export_images --model agn.npz", "agn.npz: not a model file"),
        ("export_images --model none.npz", "none.npz: No such file"),
        ("export_images --image-dir agn.npz", "not a folder"),
        ("export_images --merge small", "no tiles"),
    ],
)
def test_mistakes_get_one_line_and_write_nothing(command, small_mnist, line, message):
    Path("agn.npz").write_text("precious")
    assert message in command(line, fails=True)
    assert Path("agn.npz").read_text() == "precious"
    assert sorted(path.name for path in Path().iterdir()) == ["agn.npz", "small"]


def test_export_writes_exact_tiles_and_merges_them_in_numeric_order(command, digits):
    command("export_images --image-dir 数字")
    assert len(list(Path("数字/test").iterdir())) == 100
    merged = pixels("数字/merged.png")
    assert merged.shape == (280, 280, 4) and (merged[..., 3] == 255).all()
    for i in range(100):
        assert_array_equal(pixels(f"数字/test/{i}_{digits[1][i]}.png"), digits[0][i])
        assert_array_equal(merged[i % 10 * 28 :, i // 10 * 28 :, 0][:28, :28], digits[0][i])
    assert_array_equal(pixels("数字/opencv.png"), digits[0][0])
    assert pixels("数字/scipy.png").shape == (28, 28) and pixels("数字/plt.png").shape[0] > 100
    command("export_images --merge 数字/test")
    assert_array_equal(pixels("IMAGE_data/merged.png"), merged)


def test_a_failed_write_is_an_error_and_leaves_no_pictures(command, monkeypatch):
    monkeypatch.setattr(cv2, "imencode", lambda *_: (False, None))
    assert "opencv.png" in command("export_images", fails=True)
    assert not any(Path().iterdir())


@pytest.mark.parametrize(
    ("picture", "expected"),
    [([[0.2, 0.3, 0.6]], [0, 64, 255]), ([[0.5, 0.5]], [0, 0]), (np.uint8([[3, 9]]), [3, 9])],
)
def test_the_stretch_of_scipys_imsave(tmp_path, picture, expected):
    writers.write_like_scipy(tmp_path / "picture.png", np.array(picture))
    assert pixels(tmp_path / "picture.png").tolist() == [expected]


@pytest.mark.parametrize(
    ("line", "exit_code"),
    [(f"{path.name} --help", 0) for path in sorted(SCRIPTS.glob("[a-z]*.py"))]
    + [
        ("train_agn.py --epochs x", 2),
        ("train_tied.py --data nowhere", 1),
        ("export_images.py --count 3", 0),
    ],
)
def test_tensorflow_is_imported_only_when_needed(line, exit_code, tmp_path):
    script, *arguments = line.split()
    run = [sys.executable, "-X", "importtime", SCRIPTS / script, *arguments]
    done = subprocess.run(run, capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == exit_code
    assert "autoencoder_models.cli.terminal" in done.stderr and "Traceback" not in done.stderr
    assert not re.search(r"\| +tensorflow$", done.stderr, re.MULTILINE)
