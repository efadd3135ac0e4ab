"""The image denoiser beside its peers, and the variational model. Needs the `bench` extra for BM3D.

python benchmarks/photos.py real pairs harm speckle noisy clean others --photos DIR
python benchmarks/photos.py large --photos DIR
python benchmarks/photos.py variational

DIR holds the folders PolyU, Train400, Set12 and Set5.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

import autoencoder_models as am
from autoencoder_models.support.quiet import import_tensorflow_quietly

LEVEL = 25 / 255
LONG = {"epochs": 400}
COMMAND = Path(sys.executable).with_name("autoencoder")
UNCHANGED = 60  # dB: what an image that comes back as it was counts as


def read(folder):
    return read_files(sorted(folder.iterdir()))


def with_noise(pictures, level):
    rng = np.random.default_rng(0)
    return [picture + level * rng.standard_normal(picture.shape, np.float32) for picture in pictures]


def psnr_of_each(results, originals):
    pairs = zip(results, originals, strict=True)
    errors = [np.mean((result.clip(0, 1) - clean) ** 2) for result, clean in pairs]
    return -10 * np.log10(np.maximum(errors, 10 ** (-UNCHANGED / 10)))


def psnr(results, originals):
    return psnr_of_each(results, originals).mean()


def to_bytes(pictures):
    return [np.rint(picture.clip(0, 1) * 255).astype(np.uint8) for picture in pictures]


def run_command(line, folder):
    """Its seconds, and its peak memory in MB."""
    start = time.perf_counter()
    process = subprocess.Popen([COMMAND, *line.split()], cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def timed(work):
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def non_local_means(noisy, originals, level):
    """OpenCV's, at its best strength. It takes bytes."""
    as_bytes = to_bytes(noisy)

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
    from bm3d import bm3d

    test = read(options.photos / "Set12")
    given = with_noise(test, LEVEL)
    alone("Set12 alone", given, test)
    cleaned, seconds = timed(lambda: [bm3d(picture, LEVEL) for picture in given])
    print(f"BM3D: {psnr(cleaned, test):.2f} dB in {seconds:.0f} s")


def poly_u(options):
    """The paths of the noisy crops: every fifth for the figures, and the others."""
    paths = sorted((options.photos / "PolyU").glob("*_real.JPG"))
    return paths[::5], [path for path in paths if path not in paths[::5]]


def truth_of(path):
    return path.with_name(path.name.replace("_real", "_mean"))


def read_files(paths):
    return [np.asarray(Image.open(path), np.float32) / 255 for path in paths]


def copy_files(paths, names, folder):
    folder.mkdir()
    for path, name in zip(paths, names, strict=True):
        shutil.copy(path, folder / name.name)


def print_gain(name, cleaned, paths, seconds):
    truth = read_files(map(truth_of, paths))
    gains = psnr_of_each(cleaned, truth) - psnr_of_each(read_files(paths), truth)
    print(
        f"{name}: {psnr(cleaned, truth):.2f} dB, least gain {gains.min():.2f}, in {seconds:.0f} s", flush=True
    )


def real(options):
    """The README's command. Each peer has its best strength."""
    from bm3d import bm3d_rgb

    paths, _ = poly_u(options)
    given = read_files(paths)
    print_gain("The input", given, paths, 0)
    with tempfile.TemporaryDirectory() as folder:
        copy_files(paths, paths, Path(folder, "photos"))
        seconds, _ = run_command(f"denoise photos -o clean --seed {options.seed}", folder)
        print_gain(
            "Ours", read_files(Path(folder, "clean", f"{path.stem}.png") for path in paths), paths, seconds
        )
    blue_first = [picture[..., ::-1] for picture in to_bytes(given)]
    cleaned, seconds = timed(
        lambda: [cv2.fastNlMeansDenoisingColored(each, None, 5, 5) for each in blue_first]
    )
    print_gain("Non-local means", [each[..., ::-1] / 255 for each in cleaned], paths, seconds)
    cleaned, seconds = timed(lambda: [bm3d_rgb(picture, 14 / 255) for picture in given])
    print_gain("BM3D", cleaned, paths, seconds)


def pairs(options):
    paths, others = poly_u(options)
    with tempfile.TemporaryDirectory() as folder:
        copy_files(others, others, Path(folder, "noisy"))
        copy_files(map(truth_of, others), others, Path(folder, "truth"))
        copy_files(paths, paths, Path(folder, "photos"))
        seconds, _ = run_command(
            f"fit noisy --clean truth --task denoise -o m.npz --seed {options.seed}", folder
        )
        run_command("denoise m.npz photos -o clean", folder)
        cleaned = read_files(Path(folder, "clean", f"{path.stem}.png") for path in paths)
    print_gain("From 80 pairs", cleaned, paths, seconds)


def rendered_page():
    page = Image.new("L", (640, 480), "white")
    text = "\n".join(3 * (Path(__file__).parents[1] / "LICENSE").read_text().splitlines())
    ImageDraw.Draw(page).multiline_text((8, 4), text, "black", ImageFont.load_default(13), spacing=2)
    return np.asarray(page)


def harm(options):
    """Clean images, each alone."""
    from sklearn.datasets import load_sample_images

    sets = {name: to_bytes(read(options.photos / name)) for name in ("Set12", "Set5")}
    sets |= {"scikit-learn": load_sample_images().images, "A page": [rendered_page()]}
    figures = []
    for name, pictures in sets.items():
        denoiser = am.PictureDenoiser(noisy=True, random_state=options.seed)
        results = [denoiser.fit_transform(picture) / 255 for picture in pictures]
        figures += [*psnr_of_each(results, [picture / 255 for picture in pictures])]
        print(f"{name}: {np.round(figures[-len(pictures) :], 1)}", flush=True)
    print(f"Against the input: {min(figures):.1f} dB at least, and {np.mean(figures):.1f} on average")


def speckle(options):
    test, rng = read(options.photos / "Set12"), np.random.default_rng(0)
    for level in (0, LEVEL):
        given = with_noise(test, level)
        given = to_bytes(
            np.where(rng.random(each.shape) < 0.03, rng.integers(2, size=each.shape), each) for each in given
        )
        cleaned = am.PictureDenoiser(noisy=True, random_state=options.seed).fit_transform(given)
        ours, median = (
            psnr([each / 255 for each in found], test)
            for found in (cleaned, [cv2.medianBlur(each, 3) for each in given])
        )
        print(f"Speckle on noise of {255 * level:.0f}: {ours:.2f} dB; a 3 × 3 median {median:.2f} dB")


def others(options):
    test, colour = read(options.photos / "Set12"), read(options.photos / "Set5")
    alone("One picture", with_noise(test[:1], LEVEL), test[:1])
    alone("Set5", with_noise(colour, LEVEL), colour)
    for level in (10, 50):
        alone(f"Level {level}", with_noise(test, level / 255), test)
    rng = np.random.default_rng(0)
    alone("Poisson, 30 at white", [np.float32(rng.poisson(30 * picture) / 30) for picture in test], test)


def large(options):
    """The whole command, fit included, on a JPEG that is tiled from noisy crops."""
    crops = to_bytes(read_files(poly_u(options)[1]))
    mosaic = np.vstack(
        [np.hstack([crops[(12 * row + column) % 80] for column in range(12)]) for row in range(8)]
    )
    with tempfile.TemporaryDirectory() as folder:
        for height, width in (1265, 1897), (4000, 6000):
            Image.fromarray(mosaic[:height, :width]).save(Path(folder, "photo.jpg"), quality=75)
            seconds, megabytes = run_command("denoise photo.jpg -o clean", folder)
            print(f"{height * width / 1e6:.1f} megapixels: {seconds:.0f} s, {megabytes:,.0f} MB", flush=True)


def variational(_):
    mnist = am.read_data_sets()
    model = am.VariationalAutoencoder(784, 20, hidden_sizes=(512, 256), output="sigmoid", seed=0)
    _, seconds = timed(lambda: model.fit(mnist.train.images, epochs=30))
    cost = model.sess.run(model.cost, {model.x: mnist.test.images, model.scale: 1})  # with sampled codes
    print(f"Negative ELBO: {cost / mnist.test.num_examples:.1f} nats, in {seconds:.0f} s")


if __name__ == "__main__":
    jobs = {
        job.__name__: job
        for job in [real, pairs, harm, speckle, noisy, clean, long, others, large, variational]
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("jobs", nargs="+", choices=jobs)
    parser.add_argument("--photos", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if not options.photos and set(options.jobs) - {"variational"}:
        parser.error("these jobs need --photos")
    if options.jobs != ["large"]:  # a child's peak memory starts from its parent's
        import_tensorflow_quietly()
    for name in options.jobs:
        jobs[name](options)
