"""The two posts' runs, from MNIST to their printed lines, their pictures and a model file."""

from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..data import mnist
from ..pictures import grids, plots
from ..preprocessing import Scaler
from ..scaled import ScaledModel
from ..support.files import check_writable, replacing
from ..support.rows import LazyRows
from .terminal import import_tensorflow_quietly

if TYPE_CHECKING:
    from ..core.model import Model

IMAGE_DIR = Path("IMAGE_data")


def train_agn(options: Namespace) -> None:
    run = _start(options, ["agn_cost.png", "agn_filters.png", "comparison.png"])
    pixels = LazyRows(run.train[mnist.validation_rows(len(run.train)) :], mnist.to_rows)
    import_tensorflow_quietly()
    import tensorflow.compat.v1 as tf

    from ..agn import AdditiveGaussianNoiseAutoencoder

    model = AdditiveGaussianNoiseAutoencoder(
        n_input=pixels.shape[1],
        n_hidden=options.hidden,
        transfer_function=tf.nn.softplus,
        optimizer=tf.train.AdamOptimizer(options.learning_rate),
        scale=options.scale,
        seed=options.seed,
        precision=options.precision or "float32",
    )
    model.scaler = Scaler.standard(pixels)
    train = model.scaler.transform(pixels)

    def report(epoch: int, cost: float) -> None:
        print(f"Epoch: {epoch + 1:04d} cost= {cost:.9f}", flush=True)

    costs = model.fit(train, options.epochs, options.batch_size, on_epoch=report)
    del train  # makes room for the pictures
    print(f"Total cost: {model.calc_total_cost(model.scaler.transform(mnist.to_rows(run.test))):.1f}")
    _finish(run, model, costs, first_epoch=1)


def train_tied(options: Namespace) -> None:
    run = _start(options, ["tied_cost.png", "tied_filters.png", "tied_comparison.png", "tied_digits.png"])
    everything = LazyRows(run.train, mnist.to_rows)
    n_rows = options.rows or min(5000, len(everything))
    if n_rows > len(everything):
        raise ValueError(f"--rows {n_rows} is more than the {len(everything)} training pictures")
    import_tensorflow_quietly()
    from ..tied import TiedAutoencoder

    model = TiedAutoencoder(
        input_shape=everything.shape[1],
        h1_size=options.hidden,
        lr=options.learning_rate,
        scale=options.scale,
        seed=options.seed,
        precision=options.precision or "float32",
    )
    model.scaler = Scaler.standard(everything)
    chosen = np.random.default_rng(model.seed).choice(len(everything), n_rows, replace=False)
    train = model.scaler.transform(everything[chosen])

    def report(epoch: int, cost: float) -> None:
        if epoch % 10 == 0:
            print(f"avg_loss at epoch {epoch} :{cost:f}", flush=True)

    costs = model.fit(train, options.epochs, options.batch_size, on_epoch=report)
    _finish(run, model, costs, first_epoch=0)


@dataclass
class _Run:
    train: np.ndarray  # pictures, as bytes
    test: np.ndarray
    output: Path
    pictures: list[Path]  # the cost, the filters, the comparison and, for the second post, its own figure


def _start(options: Namespace, picture_names: list[str]) -> _Run:
    pictures = [IMAGE_DIR / name for name in picture_names]
    for path in [options.output, *pictures]:
        check_writable(path)
    (train, _), (test, _) = mnist.read_digits(options.data)
    return _Run(train, test, Path(options.output), pictures)


def _finish(run: _Run, model: "Model", costs: list[float], first_epoch: int) -> None:
    scaled, test = ScaledModel(model), mnist.to_rows(run.test)
    rebuilt = scaled.reconstruct(test, np.float32).clip(0, 1)
    print(f"Test PSNR: {-10 * np.log10(np.mean(np.square(rebuilt - test))):.2f} dB")
    model.metadata = {"picture_shape": run.test.shape[1:], "is_bytes": True}
    scaled.keep_threshold(test[:2000])
    model.save(run.output)
    print(f"Wrote {run.output}")

    rebuilt = rebuilt.reshape(run.test.shape)
    ten = np.random.default_rng(model.seed).permutation(len(test))[:10]
    cost, filters, comparison, *digits = run.pictures
    plots.save(plots.cost_curve({"cost": costs}, first_epoch), cost)
    plots.save(plots.filters(model.getWeights(), run.test.shape[1:]), filters)
    with replacing(comparison) as draft:
        grids.side_by_side(grids.merge(run.test[:100]), grids.merge(rebuilt[:100])).save(draft)
    for path in digits:
        plots.save(plots.picture_rows({"original": run.test[ten] / 255, "rebuilt": rebuilt[ten]}), path)
    for path in run.pictures:
        print(f"Wrote {path}")
