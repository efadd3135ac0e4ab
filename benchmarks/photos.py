"""The picture denoiser beside its peers, and the variational model. Needs the `bench` extra for BM3D.

python benchmarks/photos.py clean long noisy others --photos DIR      # with Train400, Set12 and Set5 in it
python benchmarks/photos.py large variational
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

import autoencoder_models as am
from autoencoder_models.support.quiet import import_tensorflow_quietly

LEVEL = 25 / 255
LONG = {"epochs": 400}


def read(folder):
    return [np.asarray(Image.open(path), np.float32) / 255 for path in sorted(folder.iterdir())]


def with_noise(pictures, level):
    rng = np.random.default_rng(0)
    return [picture + level * rng.standard_normal(picture.shape, np.float32) for picture in pictures]


def psnr(results, originals):
    errors = [
        np.mean((result.clip(0, 1) - clean) ** 2) for result, clean in zip(results, originals, strict=True)
    ]
    return np.mean(-10 * np.log10(errors))


def timed(work):
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def non_local_means(noisy, originals, level):
    """OpenCV's, at its best strength. It takes bytes."""
    as_bytes = [np.rint(picture.clip(0, 1) * 255).astype(np.uint8) for picture in noisy]

    def at(strength):  # on colour too, where it does better than OpenCV's function for colour
        return [cv2.fastNlMeansDenoising(picture, None, strength) / 255 for picture in as_bytes]

    return max(psnr(at(255 * level * factor), originals) for factor in np.arange(0.5, 1.25, 0.1))


def from_clean_examples(options, **settings):
    test = read(options.photos / "Set12")
    noisy = with_noise(test, LEVEL)
    examples = read(options.photos / "Train400")
    denoiser, seconds = timed(lambda: am.PictureDenoiser(LEVEL, random_state=0, **settings).fit(examples))
    cleaned, cleaning = timed(lambda: denoiser.transform(noisy))
    print(
        f"Train400 {settings}: {psnr(cleaned, test):.2f} dB; fit {seconds:.0f} s, cleaning {cleaning:.2f} s",
        flush=True,
    )
    return noisy, test


def clean(options):
    from bm3d import bm3d

    noisy, test = from_clean_examples(options)
    cleaned, seconds = timed(lambda: [bm3d(picture, LEVEL) for picture in noisy])
    print(f"BM3D: {psnr(cleaned, test):.2f} dB; cleaning {seconds:.1f} s")


def long(options):
    from_clean_examples(options, **LONG)


def alone(name, noisy, originals):
    denoiser = am.PictureDenoiser(noisy=True, random_state=0)
    cleaned, seconds = timed(lambda: denoiser.fit_transform(noisy))
    level = np.sqrt(
        np.mean([np.mean((one - other) ** 2) for one, other in zip(noisy, originals, strict=True)])
    )
    ours = f"{psnr(cleaned, originals):.2f} dB in {seconds:.0f} s"
    found = f"found {255 * denoiser.noise_:.1f} of {255 * level:.1f}"
    print(
        f"{name}: {ours}, {found}; non-local means {non_local_means(noisy, originals, level):.2f} dB",
        flush=True,
    )


def noisy(options):
    test = read(options.photos / "Set12")
    alone("Set12 alone", with_noise(test, LEVEL), test)


def others(options):
    test, colour = read(options.photos / "Set12"), read(options.photos / "Set5")
    alone("One picture", with_noise(test[:1], LEVEL), test[:1])
    alone("Set5", with_noise(colour, LEVEL), colour)
    for level in (10, 50):
        alone(f"Level {level}", with_noise(test, level / 255), test)
    rng = np.random.default_rng(0)
    alone("Poisson, 30 at white", [np.float32(rng.poisson(30 * picture) / 30) for picture in test], test)


def large(_):
    """The whole command, with a fitted model, on random pictures."""
    command, rng = Path(sys.executable).with_name("autoencoder"), np.random.default_rng(0)
    cases = {"2.4 MP": (1, 1265, 1897), "24 MP": (1, 4000, 6000), "200 pictures": (200, 180, 180)}
    cases["2,000 pictures"] = (2000, 180, 180)
    with tempfile.TemporaryDirectory() as folder:
        for index, (name, (count, height, width)) in enumerate(cases.items()):
            Path(folder, f"in{index}").mkdir()
            for number in range(count):
                picture = rng.integers(100, 156, (height, width, 3), np.uint8)
                Image.fromarray(picture).save(Path(folder, f"in{index}", f"{number}.png"), compress_level=1)
            lines = ["fit in0 -o m.npz --task denoise --epochs 1"] * (index == 0)
            for line in [*lines, f"denoise m.npz in{index} -o out{index}"]:
                start = time.perf_counter()
                process = subprocess.Popen([command, *line.split()], cwd=folder, stdout=subprocess.DEVNULL)
                _, status, usage = os.wait4(process.pid, 0)
                assert status == 0
            print(
                f"{name}: {time.perf_counter() - start:.1f} s, {usage.ru_maxrss / 1024:,.0f} MB", flush=True
            )


def variational(_):
    mnist = am.read_data_sets()
    model = am.VariationalAutoencoder(784, 20, hidden_sizes=(512, 256), output="sigmoid", seed=0)
    _, seconds = timed(lambda: model.fit(mnist.train.images, epochs=30))
    cost = model.sess.run(model.cost, {model.x: mnist.test.images, model.scale: 1})  # with sampled codes
    print(f"Negative ELBO: {cost / mnist.test.num_examples:.1f} nats, in {seconds:.0f} s")


if __name__ == "__main__":
    jobs = {job.__name__: job for job in [clean, long, noisy, others, large, variational]}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("jobs", nargs="+", choices=jobs)
    parser.add_argument("--photos", type=Path)
    options = parser.parse_args()
    if not options.photos and set(options.jobs) - {"large", "variational"}:
        parser.error("these jobs need --photos")
    if options.jobs != ["large"]:  # a child's peak memory starts from its parent's
        import_tensorflow_quietly()
    for name in options.jobs:
        jobs[name](options)
