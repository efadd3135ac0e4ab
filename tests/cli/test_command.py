"""The `autoencoder` command."""

import gzip
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
import tifffile
from helpers import idx_bytes
from numpy.testing import assert_allclose
from PIL import Image
from samples import best_linear_error, switches
from sklearn.datasets import load_wine

from autoencoder_models import load_model
from autoencoder_models.cli import fitting
from autoencoder_models.training.network import Network

FEATURES = ["=height", "weight", "$x_$"]


@pytest.fixture
def table(run):
    rng = np.random.default_rng(0)
    size = rng.normal(size=200)
    values = np.c_[170 + 9 * size, 7e4 + 8e3 * size, -size] + rng.normal(size=(200, 3)) * [0.5, 400, 0.05]
    frame = pd.DataFrame(values, columns=FEATURES)
    frame.insert(0, "id", [f"{n:04d}" for n in range(-1, 199)])
    frame.insert(2, "error", [f"{start}note {n}" for n in range(100) for start in "@ "])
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
    assert "Read 200 rows" in out and "Header: row 1. Separated by ','. Decimal mark: '.'" in out
    assert (
        "Numbers learned: =height, weight, $x_$" in out and "(ignored): id" in out and "(text): error" in out
    )
    assert "Training on 170 rows, with 30 more held out" in out and "Trained 12 epochs" in out
    assert load_model("m.npz").model_.steps_taken == 12 * (170 // 16)
    assert Path("m_cost.png").exists() and Path("m_before_after.png").exists()

    run("encode m.npz t.csv -o codes.csv")
    assert list(read_csv("codes.csv")) == ["id", "error", "code_0"]
    run("decode m.npz codes.csv -o back.csv")
    back = read_csv("back.csv")
    assert list(back) == ["id", "'=height", "error", "weight", "$x_$"]
    assert list(back["id"]) == list(table["id"]) and list(back["error"][:2]) == ["'@note 0", " note 0"]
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
    out = run("fit t.csv -o m.npz --task detect --seed 0")
    assert "The threshold is" in out and "PCA" not in out and Path("m_errors.png").exists()
    assert re.search(
        r"row 19 \(id 0016\): =height is 2\d\d.\d+, expected about 1[67]\d",
        run("score m.npz -o scores.csv t.csv"),
    )
    scores = read_csv("scores.csv")
    assert list(scores) == [
        "row",
        "error",
        "outlier",
        "worst_column",
        "value",
        "expected",
        "id",
        "input_error",
    ]
    worst = scores.loc[scores["error"].idxmax()]
    assert (worst["row"], worst["outlier"], worst["worst_column"]) == (17, 1, "'=height")
    assert worst["value"] == pytest.approx(table.loc[17, "=height"])
    assert worst["expected"] == pytest.approx(worst["value"] - 60, abs=3)
    assert scores["outlier"].sum() <= 5
    table.assign(input_error="x").to_csv("t.csv", index=False)
    assert "20 of 200 rows" in run("score t.csv -o scores.csv --contamination 0.1")
    assert list(read_csv("scores.csv"))[-2:] == ["input_input_error", "input_error"]


def test_a_digit_gives_one_code_in_any_form(run, pictures, small_mnist):
    run("fit in -o m.npz --epochs 2 --code-size 6")
    np.save("stack.npy", pictures)
    np.save("rows.npy", pictures.reshape(60, -1) / 255)
    np.save("wide.npy", pictures.astype(np.int64))
    np.save("floats.npy", pictures.astype(np.float32))
    np.savetxt("pixels.csv", pictures.reshape(60, -1), "%d", ",")
    Path("idx.gz").write_bytes(gzip.compress(idx_bytes(pictures)))
    np.save("colour.npy", np.stack([pictures] * 3, axis=-1))
    model = load_model("m.npz")
    for source in [
        "in",
        "stack.npy",
        "rows.npy",
        "pixels.csv",
        "idx.gz",
        "colour.npy",
        "wide.npy",
        "floats.npy",
    ]:
        run(f"encode m.npz {source} -o codes.npy")
        assert_allclose(np.load("codes.npy"), model.transform(pictures.reshape(60, -1) / 255), atol=1e-5)


def test_pictures_keep_their_names_and_units(run, pictures):
    assert "Grey images of 28x28" in run("fit in -o m.npz --task denoise --epochs 2")
    run("denoise m.npz in -o clean")
    run("encode m.npz in -o codes.csv")
    assert list(read_csv("codes.csv")["file"][:3]) == ["'-first.png", "sub/1.png", "sub/2.png"]
    run("decode m.npz codes.csv -o back")
    np.save("stack.npy", pictures)
    run("denoise m.npz stack.npy -o clean.npy")
    clean = np.load("clean.npy")
    assert clean.dtype == np.uint8 and clean.shape == (60, 28, 28) and clean.max() > 200
    model = load_model("m.npz")
    decoded = 255 * model.inverse_transform(model.transform(pictures)).reshape(clean.shape)
    for folder, expected in [("clean", clean), ("back", decoded)]:
        for row, name in [(0, "-first.png"), (10, "sub/10.png"), (59, "sub/59.png")]:
            assert_allclose(np.asarray(Image.open(f"{folder}/{name}"), int), expected[row], atol=1)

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
        model = load_model(f"{name}.npz")
        np.savez(
            f"{name}_expected",
            rows=np.float32(rows),
            codes=model.transform(rows),
            out=model.reconstruct(rows),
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
    return len(load_model(path).costs_)


@pytest.fixture
def fail_after(monkeypatch):
    """Make the next run raise this error after so many epochs."""
    real = Network.epoch_cost

    def arm(epochs, error):
        calls = iter(range(10**6))

        def epoch_cost(*arguments):
            if next(calls) == epochs:
                raise error
            return real(*arguments)

        monkeypatch.setattr(Network, "epoch_cost", epoch_cost)

    return arm


def test_ctrl_c_saves_a_checkpoint_and_resume_finishes_the_run(run, table, fail_after):
    fail_after(3, KeyboardInterrupt)
    assert "saved m.npz" in run("fit t.csv -o m.npz --ignore id --epochs 8", fails=True)
    assert "m.npz is unfinished: its training stopped after 3 of 8" in run("encode m.npz t.csv -o codes.csv")
    with pytest.warns(UserWarning, match="unfinished"):
        assert epochs_in("m.npz") == 3
    assert "Trained 5 epochs" in run("fit t.csv -o m.npz --resume")
    steps = load_model("m.npz").model_.steps_taken
    assert "Trained 2 epochs" in run("fit t.csv -o m.npz --resume --epochs 2 --task reduce")
    assert epochs_in("m.npz") == 10 and load_model("m.npz").model_.steps_taken == steps + 2 * (170 // 16)
    assert "leave out --code-size" in run("fit t.csv -o m.npz --resume --code-size 3", fails=True)


@pytest.mark.parametrize("error", [KeyboardInterrupt, FloatingPointError("diverged")])
def test_an_unfinished_run_never_replaces_a_finished_model(run, table, fail_after, monkeypatch, error):
    run("fit t.csv -o m.npz --epochs 2")
    finished = Path("m.npz").read_bytes()
    monkeypatch.setattr(fitting, "CHECKPOINT_SECONDS", 0)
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
    np.save("gap.npy", np.where(np.arange(200_000)[:, None] == 199_999, np.inf, np.ones(3)))
    np.save("wide.npy", np.ones((3, 4)))
    Path("bare.csv").write_text("7,1,4,2,9\n")
    Path("long.csv").write_text("code_0,code_1,code_2,code_3,code_4\n7,1,4,2,9\n")
    Path("link.csv").symlink_to("t.csv")
    Path("old.csv").write_text("precious")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    for line, message in [
        ("fit none.csv -o new.npz", "none.csv: No such file"),
        ("fit t.csv -o old.csv", "old.csv exists and is not a model file"),
        ("impute t.csv -o new.csv --as-digit", "unrecognized arguments"),
        ("encode t.csv -o new.csv --novelty", "unrecognized arguments"),
        ("fit t.csv -o new.npz --novelty", "--novelty is for --task detect"),
        ("fit t.csv -o new.npz --code-size 1000000", "past the limit"),
        ("fit t.csv -o new.npz --shape 4x4", "--shape needs 16 numbers"),
        ("denoise t.csv -o new.csv", "--noise"),
        ("encode m.npz t.csv -o new.csv --epochs 3", "MODEL is fitted already"),
        ("decode m.npz long.csv -o old.csv", "its codes have 5 numbers, but the model's have 2"),
        ("decode m.npz bare.csv -o old.csv", "it has 5 values in a row, but the model takes 2"),
        ("fit t.csv -o t.csv", "t.csv is an input"),
        ("fit t.csv -o new.npz --ignore age", "t.csv: column 'age' is missing"),
        ("fit t.csv -o new.npz --size 4x4", "t.csv: --size"),
        ("fit t.csv -o new.npz --size 4", "32x32"),
        ("fit t.csv -o new.npz --resume", "no new.npz to resume"),
        ("fit wide.npy -o new.npz", "wide.npy: it has 3 rows"),
        ("fit gap.npy -o m.npz", "gap.npy: row 199999, column 0"),
        ("encode m.npz gap.npy -o old.csv", "gap.npy: row 199999, column 0"),
        ("encode m.npz short.csv -o old.csv", "short.csv: column 'weight' is missing"),
        (
            "encode m.npz wide.npy -o old.csv",
            "wide.npy: it has 4 values in a row, but the model takes 3 or 5",
        ),
        ("encode m.npz t.csv -o codes.doc", "must be a .npy file or a .csv file"),
        ("encode t.csv t.csv -o old.csv", "t.csv: not a model file"),
        ("encode m.npz m.npz -o old.csv", "m.npz: not an IDX or .npy file"),
        ("denoise m.npz t.csv -o link.csv", "is an input"),
        ("denoise m.npz t.csv -o folder", "not images"),
        ("export m.npz -o old.csv", "an export is FILE.onnx, or a folder"),
    ]:
        assert message in run(line, fails=True)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def figures(out):
    return [float(number) for number in re.findall(r"[a-zA-Z] (\d[\d.e+-]*),?", out.splitlines()[-1])]


def test_the_report_shows_a_reducer_beating_pca_on_a_curve(run):
    angle = np.random.default_rng(0).uniform(0, 4, 400)
    pd.DataFrame({"x": np.cos(angle), "y": np.sin(angle), "z": angle}).to_csv("t.csv", index=False)
    ours, pca, _ = figures(run("fit t.csv -o m.npz --code-size 1 --epochs 60 --seed 0"))
    assert ours < pca / 2 and Path("m_map.png").exists()


def test_the_report_is_honest_where_the_code_could_hold_every_row(run):
    rng = np.random.default_rng(0)
    np.save("rows.npy", rng.normal(size=(40, 200)))
    out = run("fit rows.npy -o m.npz --code-size 40 --seed 0")
    unseen = rng.normal(size=(200, 200))
    error = np.square(load_model("m.npz").reconstruct(unseen) - unseen).sum(axis=1).mean()
    assert figures(out)[0] == pytest.approx(error, rel=0.25)
    np.save("unseen.npy", unseen)
    run("score m.npz unseen.npy -o scores.csv")
    assert read_csv("scores.csv")["outlier"].mean() < 0.03


def test_a_denoisers_report_shows_it_beating_the_best_linear_filter(run):
    np.save("clean.npy", switches(1500, noise=0)[0])
    out = run("fit clean.npy -o m.npz --task denoise --noise 0.2 --epochs 60 --seed 0")
    ours, linear, untouched = figures(out)
    assert linear == pytest.approx(best_linear_error(0.2) / 0.2**2, rel=0.05)
    assert untouched == 1 and ours < 0.6 * linear


def test_a_few_rows_give_a_sound_threshold(run):
    wine = np.random.default_rng(0).permutation(load_wine().data)
    np.save("few.npy", wine[:15])
    np.save("others.npy", wine[15:])
    run("fit few.npy -o m.npz --epochs 20 --seed 0")
    run("score m.npz others.npy -o scores.csv")
    assert read_csv("scores.csv")["outlier"].mean() < 0.05


def test_a_table_without_a_header_is_not_read_shifted(run):
    wine = load_wine(as_frame=True).frame
    wine.to_csv("wine.csv", index=False)
    run("fit wine.csv -o m.npz --ignore target --epochs 1")
    wine.to_csv("bare.csv", index=False, header=False)
    run("encode m.npz bare.csv -o codes.npy")
    assert_allclose(np.load("codes.npy"), load_model("m.npz").transform(wine), atol=1e-6)
    for index in (wine.index, wine.index * 7):
        wine.drop(columns="target").set_axis(index).to_csv("shifted.csv", header=False)
        assert "--header" in run("encode m.npz shifted.csv -o codes.npy", fails=True)


def test_identifiers_pass_through_unchanged(run):
    lines = ["id,zip,x,y", "1001,02134,1.5,3", "1002,10001,2.5,1", "1003,94110,0.7,4", "1004,60601,3.1,1"]
    Path("t.csv").write_text("\n".join([*lines, "1005,07030,1.9,5"]))
    assert "(identifier): id, zip" in run("fit t.csv -o m.npz --task denoise --epochs 1")
    run("denoise m.npz t.csv -o clean.csv")
    assert Path("clean.csv").read_text().splitlines()[1].startswith("1001,02134,")
    assert "Numbers learned: zip, x, y" in run("fit t.csv -o m.npz --epochs 1 --numbers zip")


def test_what_fit_was_told_settles_a_doubt_later(run):
    Path("t.tsv").write_text("pay\tage\n41,200\t30\n52,500\t41\n38,900\t25\n61,000\t52\n45,750\t33\n")
    run("fit t.tsv -o m.npz --epochs 1 --decimal .")
    run("denoise m.npz t.tsv -o clean.csv")
    assert read_csv("clean.csv")["pay"].min() > 30_000
    Path("t.csv").write_text("0,1,2\n2,0,1\n1,1,2\n2,2,0\n0,2,1\n1,0,0\n")
    run("fit t.csv -o m.npz --epochs 1 --no-header")
    assert "Wrote 6 codes" in run("encode m.npz t.csv -o codes.npy")


def test_pictures_in_a_table_need_their_shape(run, pictures):
    frame = pd.DataFrame(pictures.reshape(60, -1)).add_prefix("pixel").assign(label=np.arange(60) % 3)
    frame.to_csv("t.csv", index=False)
    assert "Read 60 rows" in run("fit t.csv -o m.npz --epochs 1")
    assert "Grey images of 28x28" in run("fit t.csv -o m.npz --epochs 1 --shape 28x28 --label label")
    run("encode m.npz t.csv -o codes.csv")
    run("encode m.npz in -o codes.npy")
    assert_allclose(read_csv("codes.csv").drop(columns="label"), np.load("codes.npy"), atol=1e-5)


def test_the_same_numbers_get_the_same_scores_in_any_type_or_file(run, pictures):
    ratings = np.random.default_rng(0).integers(1, 6, (80, 6))
    pd.DataFrame(ratings).to_csv("table.csv", index=False)
    dark = pictures // 16
    Path("dark").mkdir()
    for index, picture in enumerate(dark):
        Image.fromarray(picture).save(f"dark/{index}.png")
    for values, file in [(ratings, "table.csv"), (dark, "dark")]:
        np.save("bytes.npy", values.astype(np.uint8))
        np.save("wide.npy", values.astype(np.int64))
        run("fit bytes.npy -o m.npz --task detect --epochs 3")
        errors = []
        for data in (file, "bytes.npy", "wide.npy"):
            run(f"score m.npz {data} -o scores.csv")
            errors.append(read_csv("scores.csv")["error"])
        assert_allclose(errors, [errors[0]] * 3)


def test_deep_pictures_and_stacks_come_back_as_they_came(run, pictures):
    deep = pictures.astype(np.uint16) * 16
    tifffile.imwrite("stack.tif", deep, photometric="minisblack")
    np.save("deep.npy", deep)
    assert "white is 4095" in run("fit stack.tif -o m.npz --code-size 60 --epochs 2")
    run("denoise m.npz stack.tif -o out")
    run("denoise m.npz deep.npy -o numbered")
    run("encode m.npz stack.tif -o codes.csv")
    run("decode m.npz codes.csv -o decoded")
    out = tifffile.imread("out/stack.tif")
    assert out.dtype == np.uint16 and np.corrcoef(out.ravel(), deep.ravel())[0, 1] > 0.8 and out.max() > 2000
    assert_allclose(np.asarray(Image.open("numbered/7.png"), int), out[7], atol=1)
    assert_allclose(tifffile.imread("decoded/stack.tif").astype(int), out, atol=1)
    assert "8 bits" in run("encode m.npz in -o codes.npy", fails=True)


def test_tensorflow_out_of_memory_gets_one_line(run, table, fail_after):
    fail_after(0, tf.errors.ResourceExhaustedError(None, None, "OOM\nwhen allocating"))
    assert "out of memory" in run("fit t.csv -o m.npz", fails=True)


def test_a_run_outlives_its_reader_and_a_strange_terminal_and_is_saved_when_terminated(table):
    table.rename(columns={"weight": "Δt"}).to_csv("t.csv", index=False)
    line = [Path(sys.executable).with_name("autoencoder"), *["fit", "t.csv", "-o", "m.npz", "--epochs"]]
    strange = os.environ | {"PYTHONIOENCODING": "cp1252", "MPLBACKEND": "module://nowhere"}
    with subprocess.Popen([*line, "2"], stdout=subprocess.PIPE, env=strange) as process:
        while b"Numbers learned" not in (said := process.stdout.readline()):
            assert said
        process.stdout.close()
    assert process.returncode == 0 and epochs_in("m.npz") == 2 and Path("m_cost.png").exists()

    with subprocess.Popen([*line, "5000"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        while b"Epoch" not in (said := process.stdout.readline()):
            assert said
        process.terminate()
        assert b"saved m.checkpoint.npz" in process.stderr.read()
    assert epochs_in("m.checkpoint.npz") >= 500 and not list(Path().glob(".draft*"))
