"""Models as ONNX files and SavedModels."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
import tensorflow as tf
import zoo
from helpers import STORED, assert_same_file
from numpy.testing import assert_allclose, assert_array_equal
from samples import TINY, animals, as_bytes, drawing, with_missing, with_noise

from autoencoder_models import AutoencoderDetector, AutoencoderImputer, PictureDenoiser, load_model
from autoencoder_models.runtime import onnx_file
from autoencoder_models.runtime.onnx_export import export_onnx
from autoencoder_models.support import extras

FORMAT_1 = STORED / "version_1"


def assert_both_write_the_same(run, verbs, data, ending="csv"):
    run("export m.npz -o m.onnx")
    for verb in verbs:
        for kind in ("npz", "onnx"):
            given = f"encode_npz.{ending}" if verb == "decode" else data
            run(f"{verb} m.{kind} {given} -o {verb}_{kind}.{ending}")
        assert_same_file(f"{verb}_onnx.{ending}", f"{verb}_npz.{ending}")


@pytest.mark.parametrize(
    ("options", "verbs"),
    [
        ("--task reduce", ["encode", "decode", "denoise", "impute", "score"]),
        ("--task denoise", ["denoise"]),
        ("--task detect", ["score", "denoise"]),
        ("--task impute", ["impute"]),
    ],
)
def test_an_export_writes_what_its_model_does(run, options, verbs):
    table = with_missing(animals(200))
    table.loc[:70, "kind"] = np.roll(table.loc[:70, "kind"], 1)  # so that some rows' worst cell is a label
    table = table.astype({"kind": object})
    table.loc[[3, 5], ["kind", "mass"]] = [["fish", 900], ["cat", 10**7]]  # suspect to an untrained model too
    table.to_csv("t.csv", index=False)
    run(f"fit t.csv -o m.npz --epochs 3 --seed 0 {options}")
    assert_both_write_the_same(run, verbs, "t.csv")
    if "score" in verbs:
        assert pd.read_csv("score_onnx.csv")["expected"].isin(["cat", "dog", "'=bird"]).any()
    if "detect" in options:
        assert_same_file("score_onnx_cells.csv", "score_npz_cells.csv")


@pytest.mark.parametrize("kind", ["noisy_agn", "tied", "deep_variational", "stacked_tied"])
def test_a_network_by_itself(run, rows, kind):
    network = zoo.ALL[kind]()
    zoo.randomise(network)
    network.save("m.npz")
    np.save("rows.npy", rows)
    assert_both_write_the_same(run, ["encode", "denoise"], "rows.npy", "npy")
    assert_allclose(np.load("encode_onnx.npy"), network.transform(rows), atol=1e-5)


@pytest.mark.parametrize(("name", "data"), [("detector", "table.csv"), ("picture_denoiser", "pictures.npy")])
def test_a_file_of_format_1(run, name, data):
    Path("m.npz").write_bytes((FORMAT_1 / f"{name}.npz").read_bytes())
    assert_both_write_the_same(run, ["score"], FORMAT_1 / data)


def test_a_denoiser_of_pictures_of_any_size(run):
    noisy = np.stack([as_bytes(with_noise(drawing(seed, (45, 31)), 0.2)) for seed in range(2)])
    PictureDenoiser(noisy=True, epochs=1, **TINY).fit(noisy).save("m.npz")
    np.save("noisy.npy", noisy)
    assert_both_write_the_same(run, ["denoise"], "noisy.npy", "npy")
    assert "cannot score, only denoise" in run("score m.onnx noisy.npy -o scores.csv", fails=True)
    run("export m.npz -o served")
    served = tf.saved_model.load("served").signatures["serving_default"]
    cleaned = served(pictures=tf.constant(noisy[..., None] / 255, tf.float32))["cleaned"]
    assert_allclose(np.clip(cleaned[..., 0], 0, 1) * 255, np.load("denoise_npz.npy"), atol=0.6)


@pytest.fixture(scope="module")
def export_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    table = animals(120)[["kind", "mass", "length"]].reset_index(drop=True)
    table.loc[7, "mass"] = 99_999_999
    table.to_csv(folder / "t.csv", index=False)
    detector = AutoencoderDetector(epochs=3, random_state=0).fit(table)
    detector.save(folder / "m.npz")
    export_onnx(detector.backend_, folder / "m.onnx")
    return folder


@pytest.fixture
def exported(run, export_folder):
    shutil.copytree(export_folder, ".", dirs_exist_ok=True)
    return pd.read_csv("t.csv")


def test_plain_runtimes_score_and_flag(run, exported):
    session, detector = onnxruntime.InferenceSession("m.onnx"), load_model("m.npz")
    about = {
        key: json.loads(text)
        for key, text in session.get_modelmeta().custom_metadata_map.items()
        if key != "sha256"
    }
    assert about["columns"] == ["mass", "length", "kind"] and about["threshold"] == -detector.offset_
    rows = exported.assign(kind=exported["kind"].map(about["categories"]["kind"].index))[about["columns"]]
    run("export m.npz -o served")
    served = tf.saved_model.load("served").signatures
    results = [session.run(["error", "outlier"], {"rows": rows.to_numpy(float)})]
    for name in ("score", "serving_default"):
        found = served[name](rows=tf.constant(rows.to_numpy(np.float32)))
        results.append([found["error"], found["outlier"]])
    for errors, flags in results:
        assert_allclose(errors, -detector.score_samples(exported), rtol=1e-4)
        assert flags[7] and np.array_equal(flags, detector.predict(exported) == -1)


def test_plain_runtimes_name_the_wrong_cell(exported):
    detector, session = load_model("m.npz"), onnxruntime.InferenceSession("m.onnx")
    rows = detector.schema_.encode(exported).values
    [cell] = detector.suspect_cells(exported).itertuples()
    worst, *by_cell = session.run(
        ["worst_column", "cell_expected", "cell_low", "cell_high", "surprise"], {"rows": rows}
    )
    assert_array_equal(worst, np.where(np.arange(120) == 7, 0, -1))
    assert_allclose([each[7, 0] for each in by_cell], cell[4:], rtol=1e-3)


@pytest.mark.parametrize("columns", [["mass", "length", "kind"], ["mass", "length"], ["kind", "flies"]])
def test_an_imputers_export_gives_intervals_at_any_level(tmp_path, columns):
    table = with_missing(animals(100))[columns]
    imputer = AutoencoderImputer(epochs=5, random_state=0).fit(table)
    export_onnx(imputer.backend_, tmp_path / "m.onnx")
    session, rows = onnxruntime.InferenceSession(tmp_path / "m.onnx"), imputer.schema_.encode(table).values
    for level, given in [(0.9, {}), (0.5, {"level": np.array(0.5)})]:
        tables = [imputer.transform(table), *imputer.interval(table, level)]
        for found, expected in zip(session.run(None, {"rows": rows, **given}), tables, strict=True):
            assert_allclose(found, imputer.schema_.encode(expected).values, rtol=1e-3)


def test_the_commands_need_no_tensorflow_for_an_export(exported):
    program = """if True:
        import sys
        sys.modules.update(dict.fromkeys(["tensorflow", "sklearn", "matplotlib", "scipy", "onnx"]))
        from autoencoder_models.scripts.autoencoder import main
        main()
    """
    line = [sys.executable, "-c", program, "score", "m.onnx", "t.csv", "-o", "scores.csv"]
    done = subprocess.run(line, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "") and "row 9: mass is 99999999" in done.stdout


def test_a_file_that_is_damaged_foreign_or_points_outside_is_refused(run, exported, monkeypatch):
    whole = Path("m.onnx").read_bytes()
    Path("cut.onnx").write_bytes(whole[:-500])
    Path("flipped.onnx").write_bytes(whole[:9000] + bytes([whole[9000] ^ 1]) + whole[9001:])
    foreign = onnx.load("m.onnx")
    del foreign.metadata_props[:]
    onnx.save(foreign, "foreign.onnx")
    onnx.save(onnx.load("m.onnx"), "outside.onnx", save_as_external_data=True, location="weights.bin")
    Path("resealed.onnx").write_bytes(onnx_file.add_digest(Path("outside.onnx").read_bytes()))
    for name in ("cut", "flipped", "foreign", "outside", "resealed"):
        assert "damaged" in run(f"score {name}.onnx t.csv -o scores.csv", fails=True)
    assert "cannot be resumed" in run("fit t.csv -o m.onnx --resume", fails=True)
    assert "cannot be exported" in run("export m.onnx -o served", fails=True)
    assert "FILE.onnx" in run("export m.npz -o m.tflite", fails=True)
    monkeypatch.setattr(extras, "find_spec", lambda module: None)
    for line in ("export m.npz -o new.onnx", "score m.onnx t.csv -o scores.csv"):
        assert 'pip install ".[onnx]"' in run(line, fails=True)
    assert Path("m.onnx").read_bytes() == whole and not Path("scores.csv").exists()


def test_a_saved_model_takes_float64_where_float32_would_lose_a_columns_spread(run):
    rows = np.random.default_rng(0).normal([1.7e9, 0], [20, 1], (100, 2))
    np.save("rows.npy", rows)
    run("fit rows.npy -o m.npz --task detect --epochs 2")
    run("export m.npz -o served")
    found = tf.saved_model.load("served").signatures["score"](rows=tf.constant(rows))
    assert_allclose(found["error"], -load_model("m.npz").score_samples(rows), rtol=1e-4)
