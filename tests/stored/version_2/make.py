"""How these files were made. It runs on release 0.2 (commit e44a09a) only, from this folder."""

import json
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd

import autoencoder_models as am


def internal(name):
    return import_module(f"autoencoder_models.{name}")


def command(line):
    sys.argv = ["autoencoder", *line.split()]
    internal("scripts.autoencoder").main()


# Narrow layers keep the files small.
internal("estimators.defaults").hidden_sizes = lambda *_: [4]
internal("estimators.detector").LAYER = internal("estimators.detector").CODE = 6
internal("estimators.imputer").LAYERS = (6, 6)
am.PictureDenoiser.__init__.__kwdefaults__["hidden_sizes"] = (3, 4)

# A table with an identifier, a category, missing values, a rare label and an extreme value.
rng = np.random.default_rng(0)
kind = rng.integers(3, size=60)
length = np.array([20, 35, 60])[kind] + rng.normal(0, 3, 60)
table = pd.DataFrame({"kind": np.array(["bird", "cat", "dog"])[kind], "length": length.round(1)})
table["mass"] = (length**3 / 9 * rng.normal(1, 0.05, 60)).round()
table["balance"] = rng.normal(0, 2, 60).round(2)
table.drop(columns="kind").to_csv("numbers.csv", index=False)
table = table.mask(rng.random(table.shape) < 0.12)
table.loc[3, "kind"], table.loc[5, "mass"] = "fish", 900_000
table.insert(0, "id", np.arange(60) + 100)
table.to_csv("table.csv", index=False)

digits = internal("data.mnist").read_part(None, "t10k")[0]
np.save("digits.npy", digits[:20, 2:26:3, 2:26:3])
colour = np.moveaxis(digits[:6].reshape(2, 3, 28, 28), 1, -1)[:, :27]
np.save("noisy.npy", rng.normal(colour, 25).clip(0, 255).astype(np.uint8))

TABLE_VERBS = ["encode", "decode", "denoise", "impute", "score"]
RUNS = {  # the data and options of the fit, and the commands that the model has
    "reducer": ("table.csv --code-size 2", TABLE_VERBS),
    "numeric_reducer": ("numbers.csv --code-size 2", TABLE_VERBS),
    "denoiser": ("table.csv --task denoise --noisy --noise 0.5", ["denoise"]),
    "detector": ("table.csv --task detect", ["denoise", "impute", "score"]),
    "imputer": ("table.csv --task impute", ["impute"]),
    "fixed_size_images": ("digits.npy --code-size 3", ["encode", "decode", "denoise", "score"]),
    "any_size_images": ("noisy.npy --task denoise --noisy", ["denoise"]),
}
NOT_EXPORTED = ["numeric_reducer"]
Path("expected").mkdir(exist_ok=True)
lines = []
for name, (arguments, verbs) in RUNS.items():
    data = arguments.split()[0]
    epochs = 2 if name == "any_size_images" else 20
    command(f"fit {arguments} -o {name}.npz --epochs {epochs} --seed 0")
    if name not in NOT_EXPORTED:
        command(f"export {name}.npz -o {name}.onnx")
    for verb in verbs:
        ending = ".csv" if verb == "score" else Path(data).suffix
        given = f"expected/{name}_encode{ending}" if verb == "decode" else data
        command(f"{verb} {name}.npz {given} -o expected/{name}_{verb}{ending}")
        lines.append({"model": name, "verb": verb, "data": given, "output": f"{name}_{verb}{ending}"})

# Runs that are interrupted after their third epoch, and what they give once they are finished.
model_class = internal("core.model").Model
epoch_cost = model_class.epoch_cost
for name, task, verb in [("reducer", "reduce", "encode"), ("detector", "detect", "score")]:
    calls = iter(range(99))

    def interrupted(*arguments, calls=calls):
        if next(calls) == 3:
            raise KeyboardInterrupt
        return epoch_cost(*arguments)

    model_class.epoch_cost = interrupted
    try:
        command(f"fit table.csv -o interrupted_{name}.npz --task {task} --epochs 8 --seed 0")
    except SystemExit:
        Path("finished.npz").write_bytes(Path(f"interrupted_{name}.npz").read_bytes())
    command("fit table.csv -o finished.npz --resume")
    command(f"{verb} finished.npz table.csv -o expected/finished_{name}.csv")
model_class.epoch_cost = epoch_cost

# The networks whose arguments are new in this format, before and after one more step.
rows = rng.random((16, 6)).round(3)
crops = rng.random((4, 4, 4)).round(3)
networks = {
    "variational": (am.VariationalAutoencoder(6, 2, hidden_sizes=[4], output="sigmoid", seed=1), rows),
    "stacked": (am.StackedAutoencoder(6, [4, 2], masking=0.2, beta2=0.9, decay_steps=99, seed=2), rows),
    "convolutional": (am.ConvolutionalAutoencoder(1, [2], crop=4, seed=3), crops),
}
expected = {}
for name, (network, X) in networks.items():
    network.fit(X, 1, 4)
    network.save(f"{name}.npz")
    expected[name] = {"input": X, "rebuilt": network.reconstruct(X[:2])}
    network.partial_fit(X)
    expected[name]["rebuilt_after_a_step"] = network.reconstruct(X[:2])

for leftover in [*Path().rglob("*.png"), Path("finished.npz")]:
    leftover.unlink()
Path("expected/networks.json").write_text(json.dumps(expected, default=np.ndarray.tolist) + "\n")
Path("expected/commands.json").write_text("[\n" + ",\n".join(map(json.dumps, lines)) + "\n]\n")
