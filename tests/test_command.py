"""The `autoencoder` command."""

import gzip
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import idx_bytes
from numpy.testing import assert_allclose
from PIL import Image

from autoencoder_models import AutoencoderTransformer, load_model
from autoencoder_models.commands import fit
from autoencoder_models.core.model import Model
from autoencoder_models.scaled import ScaledModel

FEATURES = ["=height", "weight", "$x_$"]


@pytest.fixture
def run(command):
    return lambda line, **options: command(f"autoencoder {line}", **options)


@pytest.fixture
def table(run):
    rng = np.random.default_rng(0)
    size = rng.normal(size=200)
    values = np.c_[170 + 9 * size, 7e4 + 8e3 * size, -size] + rng.normal(size=(200, 3)) * [0.5, 400, 0.05]
    frame = pd.DataFrame(values, columns=FEATURES)
    frame.insert(0, "id", [f"{n:04d}" for n in range(-1, 199)])
    frame.insert(2, "error", ["@note", "plain"] * 100)
    frame.to_csv("t.csv", index=False)
    return frame


@pytest.fixture
def pictures(run, digits):
    Path("in/sub").mkdir(parents=True)
    names = ["-first.png", *(f"sub/{n}.png" for n in range(1, 59)), "sub/59.bmp"]
    for name, digit in zip(names, digits[0], strict=False):
        Image.fromarray(digit).save(f"in/{name}")
    return digits[0][:60]


def read_csv(path):
    return pd.read_csv(path, dtype={"id": str})


def test_a_table_to_codes_and_back(run, table):
    out = run("fit t.csv -o m.npz --code-size 1 --ignore ID --epochs 12 --seed 0")
    assert "200 rows" in out and "used: =height, weight, $x_$" in out and "left out: id, error" in out
    ours, pca = map(float, re.search(r"autoencoder (\S+), PCA (\S+),", out.splitlines()[-1]).groups())
    assert ours < 2 * pca < 0.1 and "Trained 12 epochs" in out
    assert Path("m_cost.png").exists() and Path("m_before_after.png").exists()

    run("encode m.npz t.csv -o codes.csv")
    assert list(read_csv("codes.csv")) == ["id", "error", "code_0"]
    run("decode m.npz codes.csv -o back.csv")
    back = read_csv("back.csv")
    assert list(back) == ["id", "'=height", "error", "weight", "$x_$"]
    assert list(back["id"]) == list(table["id"]) and list(back["error"][:2]) == ["'@note", "plain"]
    assert_allclose(back["weight"], table["weight"], atol=2000)

    table[table.columns[::-1]].rename(columns=str.upper).to_csv("other.tsv", sep="\t", decimal=",")
    run("denoise m.npz other.tsv -o clean.csv")
    assert list(read_csv("clean.csv")) == ["Unnamed: 0", "$X_$", "WEIGHT", "ERROR", "'=HEIGHT", "ID"]
    assert_allclose(read_csv("clean.csv")["WEIGHT"], back["weight"], rtol=1e-5)
    run("denoise m.npz other.tsv -o clean.npy")
    assert_allclose(np.load("clean.npy"), back[["$x_$", "weight", "'=height"]], rtol=1e-5, atol=1e-5)

    table.to_csv("bare.csv", header=False, index=False)
    run("denoise m.npz bare.csv -o bare_clean.csv")
    assert_allclose(pd.read_csv("bare_clean.csv", header=None)[3], back["weight"], rtol=1e-5)


def test_odd_rows_and_their_worst_column(run, table):
    table.loc[17, "=height"] += 60
    table.to_csv("t.csv", index=False)
    run("fit t.csv -o m.npz --task detect --ignore id --seed 0")
    run("score m.npz t.csv -o scores.csv")
    scores = read_csv("scores.csv")
    assert list(scores) == ["row", "error", "outlier", "worst_column", "id", "input_error"]
    worst = scores.loc[scores["error"].idxmax()]
    assert (worst["row"], worst["outlier"], worst["worst_column"]) == (17, 1, "'=height")
    assert 10 <= scores["outlier"].sum() <= 30


def test_a_digit_gives_one_code_in_any_form(run, pictures, small_mnist):
    run("fit in -o m.npz --epochs 2 --code-size 6")
    np.save("stack.npy", pictures)
    np.save("rows.npy", pictures.reshape(60, -1) / 255)
    np.savetxt("pixels.csv", pictures.reshape(60, -1), "%d", ",")
    Path("idx.gz").write_bytes(gzip.compress(idx_bytes(pictures)))
    np.save("colour.npy", np.stack([pictures] * 3, axis=-1))
    model = ScaledModel(load_model("m.npz"))
    for source in ["in", "stack.npy", "rows.npy", "pixels.csv", "idx.gz", "colour.npy"]:
        run(f"encode m.npz {source} -o codes.npy")
        assert_allclose(np.load("codes.npy"), model.encode(pictures.reshape(60, -1) / 255), atol=1e-5)


def test_pictures_keep_their_names_and_units(run, pictures):
    assert "60 grey pictures of 28x28" in run("fit in -o m.npz --task denoise --epochs 2")
    run("denoise m.npz in -o clean")
    run("encode m.npz in -o codes.csv")
    assert list(read_csv("codes.csv")["file"][:3]) == ["'-first.png", "sub/1.png", "sub/2.png"]
    run("decode m.npz codes.csv -o back")
    np.save("stack.npy", pictures)
    run("denoise m.npz stack.npy -o clean.npy")
    clean = np.load("clean.npy")
    assert clean.dtype == np.uint8 and clean.shape == (60, 28, 28) and clean.max() > 200
    for folder in ("clean", "back"):
        for row, name in [(0, "-first.png"), (10, "sub/10.png"), (59, "sub/59.png")]:
            assert_allclose(np.asarray(Image.open(f"{folder}/{name}"), int), clean[row], atol=1)

    Image.fromarray(255 - pictures[0]).save("in/odd.png")
    run("score m.npz in -o scores.csv")
    assert read_csv("scores.csv").sort_values("error")["file"].iloc[-1] == "odd.png"
    assert Path("scores_worst.png").exists()

    Path("codes.csv").write_text(Path("codes.csv").read_text().replace("sub/1.png", "../out.png"))
    assert "not a file name inside" in run("decode m.npz codes.csv -o back", fails=True)
    assert "did you mean 0.2?" in run("fit in -o m.npz --task denoise --noise 51", fails=True)
    assert "is an input" in run("denoise m.npz in/odd.png -o in", fails=True)


def test_a_model_remembers_its_size(run, pictures):
    assert "of 12x10" in run("fit in -o m.npz --size 12x10 --epochs 1")
    run("denoise m.npz in -o small.npy")
    assert np.load("small.npy").shape == (60, 10, 12)


def test_the_first_posts_model_works_with_every_command(command, run, pictures, small_mnist):
    command("train_agn --data small --epochs 20 --hidden 64 --batch-size 32")
    run("denoise agn.npz in -o clean.npy")
    assert np.mean((np.load("clean.npy") / 255 - pictures / 255) ** 2) < 0.04
    Image.fromarray(255 - pictures[0]).resize((200, 200)).save("photo.jpg")
    assert "--size 28x28" in run("encode agn.npz photo.jpg -o code.npy", fails=True)
    run("encode agn.npz photo.jpg -o code.npy --as-digit")
    run("decode agn.npz code.npy -o drawn")
    assert np.corrcoef(np.asarray(Image.open("drawn/0.png")).ravel(), pictures[0].ravel())[0, 1] > 0.7
    assert "of 60 rows are outliers" in run("score agn.npz in -o scores.csv")
    before = load_model("agn.npz").steps_taken
    run("fit in -o agn.npz --resume --epochs 3")
    assert load_model("agn.npz").steps_taken == before + 3


def test_export_loads_without_this_package(run, table, pictures):
    run("fit t.csv -o table.npz --ignore id --epochs 2")
    run("fit in -o pixels.npz --epochs 2")
    for name, rows in [("table", table[FEATURES].to_numpy()), ("pixels", pictures.reshape(60, -1) / 200)]:
        run(f"export {name}.npz -o {name}")
        model = ScaledModel(load_model(f"{name}.npz"))
        np.savez(
            f"{name}_expected", rows=np.float32(rows), codes=model.encode(rows), out=model.reconstruct(rows)
        )
    program = """if True:
        import sys
        sys.modules["autoencoder_models"] = None
        import numpy as np, tensorflow as tf
        for name in ["table", "pixels"]:
            saved, known = tf.saved_model.load(name), np.load(f"{name}_expected.npz")
            def check(verb, given, result, expected):
                found = saved.signatures[verb](**{given: tf.constant(known[given])})[result]
                np.testing.assert_allclose(found, known[expected], rtol=1e-4, atol=1e-4)
            check("encode", "rows", "codes", "codes")
            check("decode", "codes", "rows", "out")
            check("reconstruct", "rows", "rows", "out")
    """
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def epochs_in(path):
    return len(AutoencoderTransformer.from_model(load_model(path)).costs_)


@pytest.fixture
def fail_after(monkeypatch):
    """Make the next run raise this error after so many epochs."""
    real = Model.epoch_cost

    def arm(epochs, error):
        calls = iter(range(10**6))

        def epoch_cost(*arguments):
            if next(calls) == epochs:
                raise error
            return real(*arguments)

        monkeypatch.setattr(Model, "epoch_cost", epoch_cost)

    return arm


def test_ctrl_c_saves_a_checkpoint_and_resume_finishes_the_run(run, table, fail_after):
    fail_after(3, KeyboardInterrupt)
    assert "saved m.npz" in run("fit t.csv -o m.npz --ignore id --epochs 8", fails=True)
    assert epochs_in("m.npz") == 3
    assert "Trained 5 epochs" in run("fit t.csv -o m.npz --resume")
    steps = load_model("m.npz").steps_taken
    assert "Trained 2 epochs" in run("fit t.csv -o m.npz --resume --epochs 2 --task reduce")
    assert epochs_in("m.npz") == 10 and load_model("m.npz").steps_taken == steps + 2 * (180 // 16)
    assert "leave out --code-size" in run("fit t.csv -o m.npz --resume --code-size 3", fails=True)


@pytest.mark.parametrize("error", [KeyboardInterrupt, FloatingPointError("diverged")])
def test_an_unfinished_run_never_replaces_a_finished_model(run, table, fail_after, monkeypatch, error):
    run("fit t.csv -o m.npz --epochs 2")
    finished = Path("m.npz").read_bytes()
    monkeypatch.setattr(fit, "CHECKPOINT_SECONDS", 0)
    fail_after(3, error)
    run("fit t.csv -o m.npz --epochs 6", fails=True)
    assert Path("m.npz").read_bytes() == finished and epochs_in("m.checkpoint.npz") == 3
    run("fit t.csv -o m.npz --resume")
    assert epochs_in("m.npz") == 6 and not Path("m.checkpoint.npz").exists()


def test_resuming_a_finished_model_keeps_its_early_stop(run, pictures):
    run("fit in -o m.npz --seed 0")
    assert "stopped early" in run("fit in -o m.npz --resume")


def test_mistakes_get_one_line_and_leave_no_output(run, table):
    run("fit t.csv -o m.npz --ignore id --epochs 1")
    table.drop(columns="weight").to_csv("short.csv")
    np.save("gap.npy", np.where(np.arange(200_000)[:, None] == 199_999, np.nan, np.ones(3)))
    np.save("wide.npy", np.ones((3, 4)))
    Path("link.csv").symlink_to("t.csv")
    Path("old.csv").write_text("precious")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    for line, message in [
        ("fit none.csv -o new.npz", "none.csv: No such file"),
        ("fit t.csv -o t.csv", "t.csv is an input"),
        ("fit t.csv -o new.npz --ignore age", "t.csv: column 'age' is missing"),
        ("fit t.csv -o new.npz --size 4x4", "t.csv: --size"),
        ("fit t.csv -o new.npz --size 4", "32x32"),
        ("fit t.csv -o new.npz --resume", "new.npz: No such file"),
        ("fit wide.npy -o new.npz", "wide.npy: it has 3 rows"),
        ("fit gap.npy -o m.npz", "gap.npy: row 199999, column 0"),
        ("encode m.npz gap.npy -o old.csv", "gap.npy: row 199999, column 0"),
        ("encode m.npz short.csv -o old.csv", "short.csv: column 'weight' is missing"),
        ("encode m.npz wide.npy -o old.csv", "wide.npy: it has 4 numbers in a row, but the model takes 3"),
        ("encode m.npz t.csv -o codes.xlsx", "must be a .npy file or a .csv file"),
        ("encode t.csv t.csv -o old.csv", "t.csv: not a model file"),
        ("encode m.npz m.npz -o old.csv", "m.npz: not an IDX or .npy file"),
        ("denoise m.npz t.csv -o link.csv", "is an input"),
        ("denoise m.npz t.csv -o folder", "not pictures"),
        ("export m.npz -o old.csv", "not a folder"),
    ]:
        assert message in run(line, fails=True)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
