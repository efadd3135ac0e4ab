"""How these files were made. It runs on release 0.1 (commit 1071e15) only, from this folder."""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import tensorflow.compat.v1 as tf
from autoencoder_models.data import mnist
from autoencoder_models.scripts import autoencoder

import autoencoder_models as am
from autoencoder_models.preprocessing import Scaler

rng = np.random.default_rng(0)
expected = {}

# A network of each class, with its outputs before and after one more step.
rows = rng.random((32, 6)).round(3)
networks = {
    "agn": am.AdditiveGaussianNoiseAutoencoder(
        6, 3, tf.nn.sigmoid, tf.train.AdamOptimizer(0.01), 0.2, seed=1
    ),
    "tied": am.TiedAutoencoder(6, 3, 0.01, scale=0.1, seed=2),
    "plain": am.Autoencoder(6, 3, tf.nn.elu, seed=3),
    "masking": am.MaskingNoiseAutoencoder(6, 3, dropout_probability=0.8, seed=4),
    "variational": am.VariationalAutoencoder(6, 3, seed=5),
    "stacked": am.StackedAutoencoder(
        6, [5, 3], tf.nn.silu, tied=True, shortcut=True, output="sigmoid", noise=0.1, decay_steps=99, seed=6
    ),
}
networks["agn"].scaler = Scaler.standard(rows)
networks["agn"].metadata["note"] = "the user's own"
for name, network in networks.items():
    network.fit(rows, 5, 8)
    network.save(f"{name}.npz")
    found = {"codes": network.transform(rows[:3]), "cost": network.calc_total_cost(rows)}
    network.partial_fit(rows)
    expected[name] = found | {"rebuilt_after_a_step": network.reconstruct(rows[:3])}

# Models of the command, with what each of its verbs wrote.
size = rng.normal(size=(60, 1))
table = pd.DataFrame(size * [9, 2, -1] + rng.normal(size=(60, 3)) + [170, 3, 0], columns=["a", "b", "c"])
table.insert(0, "id", np.arange(60))
table.insert(2, "note", ["x", "y"] * 30)
table.round(2).to_csv("table.csv", index=False)
pictures = mnist.read_part(None, "t10k")[0][:40, 2:26:3, 2:26:3]
np.save("pictures.npy", pictures)


def command(line):
    sys.argv = ["autoencoder", *line.split()]
    autoencoder.main()


def small(self, name, default, choose=am.AutoencoderTransformer._choose):
    choose(self, name, [4] if name == "hidden_sizes" else default)  # keeps the files small


am.AutoencoderTransformer._choose = am.AutoencoderDetector._choose = small
runs = {
    "reducer": "table.csv",
    "denoiser": "table.csv --task denoise --noise 0.5",
    "detector": "table.csv --task detect --ignore id",
    "picture_reducer": "pictures.npy",
    "picture_denoiser": "pictures.npy --task denoise --noise 0.2 --size 6x5",
}
for name, arguments in runs.items():
    data = arguments.split()[0]
    command(f"fit {arguments} -o {name}.npz --code-size 2 --epochs 20 --seed 0")
    for verb, output in [("encode", "codes.npy"), ("denoise", "rows.npy"), ("score", "scores.csv")]:
        command(f"{verb} {name}.npz {data} -o out_{output}")
    scores = pd.read_csv("out_scores.csv")
    expected[name] = {
        "data": data,
        "codes": np.load("out_codes.npy")[:3],
        "rows": np.load("out_rows.npy")[:3],
        "errors": scores["error"][:3].tolist(),
        "outliers": np.flatnonzero(scores["outlier"]),
        "worst_columns": scores["worst_column"][:3].tolist(),
    }


def interrupt_at_third_epoch(self, cost, on_epoch, record=am.AutoencoderTransformer._record):
    record(self, cost, on_epoch)
    if len(self.costs_) == 3:
        raise KeyboardInterrupt


am.AutoencoderTransformer._record = interrupt_at_third_epoch
try:
    command("fit table.csv -o interrupted.npz --ignore id --code-size 2 --epochs 8 --seed 0")
except SystemExit:
    command("encode interrupted.npz table.csv -o out_codes.npy")
    expected["interrupted"] = {"codes": np.load("out_codes.npy")[:3]}

for leftover in {*Path().glob("out_*"), *Path().glob("*.png")}:
    leftover.unlink()
expected["rows"] = rows
lines = [
    f"{json.dumps(key)}: {json.dumps(value, default=np.ndarray.tolist)}" for key, value in expected.items()
]
Path("expected.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
