"""Each of our operations beside its peers, as one Markdown table.

python benchmarks/speed.py                # everything: `make bench`
python benchmarks/speed.py AGN read       # only the rows whose names hold one of these words
"""

import os
import statistics
import sys
import tempfile
from functools import partial as job
from importlib import resources
from pathlib import Path

import numpy as np
import ours
import peers
from PIL import Image
from turns import race

from autoencoder_models.io import mnist

EPOCH = 429
SHAPES = [  # model, width, code, batch, steps
    ("tied", 784, 200, 128, 200),
    ("variational", 784, 200, 128, 200),
    ("stacked", 784, 30, 128, 60),
    ("agn", 13, 3, 128, 2000),
    ("agn", 3072, 512, 128, 30),
    ("agn", 784, 200, 32, 600),
    ("agn", 784, 200, 1024, 40),
]


def training():
    jax = job(peers.jax_fit, EPOCH)
    post = {"the post's loop": job(peers.post_loop, EPOCH)}
    recipe = ("agn", 784, 200, 128, EPOCH)
    others = {"PyTorch": job(peers.torch_fit, *recipe), "Keras": job(peers.keras_fit, EPOCH)}
    yield "AGN `fit`, an epoch", 9, job(ours.fit, *recipe), {"JAX": jax, **others, **post}
    if {"avx512_bf16", "amx_bf16"} & set(Path("/proc/cpuinfo").read_text().split()):
        both = {"JAX, float32": jax, "JAX, bfloat16": job(peers.jax_fit, EPOCH, "bfloat16")}
        yield "AGN `fit` in bfloat16", 9, job(ours.fit, *recipe, precision="bfloat16"), both
    else:
        print("This processor has no bfloat16 instructions, so that row is left out.", file=sys.stderr)
    yield "AGN `partial_fit`, an epoch", 9, job(ours.partial_fit, EPOCH), post
    for shape in SHAPES:
        name = "`fit`, {} {} → {}, batch {}, {} steps".format(*shape)
        yield name, 7, job(ours.fit, *shape), {"PyTorch": job(peers.torch_fit, *shape)}
    for n_rows, turns in [(500, 5), (50_000, 1)]:
        name = f"Detector `fit`, {n_rows:,} × 30"
        yield name, turns, job(ours.detector, n_rows), {"PyOD": job(peers.pyod_fit, n_rows)}


def inference():
    for verb in ["transform", "reconstruct"]:
        for whose, apply, stacked in [
            ("Model", ours.apply, False),
            ("Estimator", ours.apply_estimator, True),
        ]:
            for n_rows, turns in [(10_000, 9), (200_000 if stacked else 1_000_000, 2)]:
                numpy = job(peers.numpy_apply, verb, n_rows, stacked)
                both = {"NumPy": numpy, "NumPy, products alone": job(numpy, bare=True)}
                yield f"{whose} `{verb}`, {n_rows:,} rows", turns, job(apply, verb, n_rows), both
            keras = {"Keras": job(peers.keras_one_row, verb, 500, stacked)}
            yield f"{whose} `{verb}`, one row 500 times", 7, job(apply, verb, 1, 500), keras


def reading(folder):
    pictures = mnist.read_part(None, "train")[0]
    for name, table, cell in [
        ("pixels", pictures.reshape(-1, 784), "%d"),
        ("decimals", ours.rows(60_000, 20), "%.6f"),
    ]:
        path = folder / f"{name}.csv"
        np.savetxt(
            path, table, cell, ",", header=",".join(f"c{n}" for n in range(table.shape[1])), comments=""
        )
        title = f"read a CSV, 60,000 × {table.shape[1]}"
        yield title, 5, job(ours.read, path), {"pandas": job(peers.read_csv, path)}
    (pngs := folder / "pngs").mkdir()
    for index, picture in enumerate(pictures[:10_000]):
        Image.fromarray(picture).save(pngs / f"{index}.png")
    yield "read 10,000 PNGs", 5, job(ours.read, pngs), {"Pillow": job(peers.read_pngs, pngs)}
    idx = str(resources.files("autoencoder_models.mnist_data") / "train-images-idx3-ubyte.gz")
    yield "read gzipped IDX", 7, job(ours.read, idx), {"NumPy": job(peers.read_idx, idx)}


def commands():
    installed = Path(sys.executable).parent
    plain = job(ours.command, sys.executable, Path(__file__).resolve().with_name("plain_post.py"))
    for options in ([], ["--fast"]):
        name = f"`{' '.join(['train_agn', *options])}`, the whole command"
        yield name, 2, job(ours.command, installed / "train_agn", *options), {"the plain recipe": plain}
    numpy = {"`import numpy`": job(ours.command, sys.executable, "-c", "import numpy")}
    for name in ["train_agn", "train_tied", "export_images", "autoencoder"]:
        yield f"`{name} --help`", 7, job(ours.command, installed / name, "--help"), numpy


def tables(folder):
    """Whole commands: ours on an export, and a script that does the same with scikit-learn."""
    autoencoder = Path(sys.executable).with_name("autoencoder")
    for n_rows, turns in [(200, 9), (1_000_000, 2)]:
        table, model, forest = (folder / f"{n_rows}.{ending}" for ending in ("csv", "onnx", "joblib"))
        ours_job = job(ours.score_with_export, autoencoder, table, model, n_rows)
        script = {
            "a script with IsolationForest": job(
                peers.score_with_forest, table.with_stem(f"peer{n_rows}"), forest, n_rows
            )
        }
        yield f"`autoencoder score model.onnx`, {n_rows:,} × 13", turns, ours_job, script


def table_jobs():
    impute = {"IterativeImputer": job(peers.impute, 200_000)}
    yield "Imputer `transform`, 200,000 × 30", 3, job(ours.impute, 200_000), impute
    forest = {"IsolationForest": job(peers.forest_scores, 200_000)}
    yield "Detector `score_samples`, 200,000 × 30", 3, job(ours.detector_scores, 200_000), forest


def cell(timing):
    median = statistics.median(timing.seconds)
    spread = (max(timing.seconds) - min(timing.seconds)) / 2 / median
    return f"{median:.3g} s ±{spread:.0%}, {timing.peak_mb:,.0f} MB"


def main():
    for name in ["OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"]:  # they slow NumPy
        os.environ.pop(name, None)
    os.environ |= {"CUDA_VISIBLE_DEVICES": "", "TF_CPP_MIN_LOG_LEVEL": "3"}
    with tempfile.TemporaryDirectory() as folder:
        races = [*training(), *inference(), *table_jobs(), *reading(Path(folder)), *commands()]
        races += tables(Path(folder))
        print("| Operation | Ours | Peer | Theirs | Our speed |\n| --- | --- | --- | --- | --- |")
        for name, turns, our_job, peer_jobs in races:
            if not any(word in name for word in sys.argv[1:] or [""]):
                continue
            timings = race({"ours": our_job, **peer_jobs}, turns)
            mine = timings.pop("ours")
            start = f"{name} | {cell(mine)}"
            for peer, timing in timings.items():
                ratio = statistics.median(timing.seconds) / statistics.median(mine.seconds)
                print(f"| {start} | {peer} | {cell(timing)} | {ratio:.2f}× |", flush=True)
                start = " | "


if __name__ == "__main__":
    main()
