"""Pictures of any size: tiny networks, on pictures that the tests draw."""

import pickle
import re
from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from autoencoder_models import ConvolutionalAutoencoder, PictureDenoiser, load_model
from autoencoder_models.runtime import tiles
from autoencoder_models.schema.images import ImageSchema
from autoencoder_models.tasks.denoise import noise_level, patches
from autoencoder_models.training.trainer import Trainer

TINY = {"hidden_sizes": (8, 8), "batch_size": 2, "random_state": 0}


def drawing(seed, shape=(96, 128)):
    """Discs of even shades from 0 to 1, on a slope."""
    rng = np.random.default_rng(seed)
    y, x = np.indices(shape[:2])
    picture = np.atleast_3d(0.1 + 0.8 * x / shape[1]) * np.ones(shape[2:] or 1)
    for top, left, radius in rng.random((6, 3)) * [*shape[:2], min(shape[:2]) / 3]:
        picture[np.hypot(y - top, x - left) < radius] = rng.random(shape[2:] or 1)
    return picture.reshape(shape)


def with_noise(picture, deviation=0.1):
    return picture + np.random.default_rng(1).normal(0, deviation, picture.shape)


def as_bytes(picture):
    return np.rint(picture.clip(0, 1) * 255).astype(np.uint8)


def gain(cleaned, noisy, clean):
    """How many times smaller the squared error has become."""
    return np.mean((noisy - clean) ** 2) / np.mean((cleaned - clean) ** 2)


@pytest.fixture(scope="module")
def denoiser():
    return PictureDenoiser(0.1, epochs=4, **TINY).fit([drawing(seed) for seed in range(6)])


def test_clean_examples_teach_it_the_stated_noise(denoiser):
    clean = drawing(9, (75, 61))
    [cleaned] = denoiser.transform([with_noise(clean)])
    assert gain(cleaned, with_noise(clean), clean) > 4


def test_it_answers_in_each_pictures_size_type_and_units(denoiser):
    noisy = as_bytes(with_noise(drawing(9, (33, 21))))
    alpha = np.arange(noisy.size, dtype=np.uint8).reshape(noisy.shape)
    given = [noisy, noisy * np.uint16(257), np.float32(noisy / 255), np.dstack([noisy] * 3 + [alpha])]
    given += [noisy[:1, :1], noisy[:2], as_bytes(drawing(0, (9, 9, 3)))]
    cleaned = denoiser.transform(given)
    assert [(each.shape, each.dtype) for each in cleaned] == [(each.shape, each.dtype) for each in given]
    for same in (cleaned[1] / 257, cleaned[2].clip(0, 1) * 255, cleaned[3][..., 1]):
        assert_allclose(same, cleaned[0].astype(float), atol=0.51)
    assert_array_equal(cleaned[3][..., 3], alpha)
    assert_array_equal(denoiser.transform(np.stack([noisy] * 2)), [cleaned[0]] * 2)
    assert_array_equal(denoiser.transform(noisy), cleaned[0])


def test_tiles_equal_the_whole_picture(denoiser, monkeypatch):
    noisy = with_noise(drawing(9, (203, 171)))
    whole = denoiser.transform(noisy)
    monkeypatch.setattr(tiles, "TILE", 64)
    assert_allclose(denoiser.transform(noisy), whole, atol=1e-6)


def test_no_pixel_has_a_say_beyond_the_networks_reach():
    network = ConvolutionalAutoencoder(1, (4, 4), seed=0)
    network.set_weights({name: 0.1 for name in network.weights})
    farthest = 0
    for place in range(64, 68):
        lit = np.ones((2, 4, 128))
        lit[1, :, place] = 1e15
        changed = np.flatnonzero(np.diff(network.reconstruct(lit), axis=0).any(axis=(0, 1)))
        farthest = max(farthest, np.abs(changed - place).max())
    assert network.reach - network.multiple <= farthest <= network.reach


def test_it_is_the_same_after_saving(denoiser, tmp_path):
    noisy = with_noise(drawing(9))
    denoiser.save(tmp_path / "model.npz")
    for copy in (load_model(tmp_path / "model.npz"), pickle.loads(pickle.dumps(denoiser))):
        assert_array_equal(copy.transform(noisy), denoiser.transform(noisy))
        assert copy.noise_ == denoiser.noise_


@pytest.mark.parametrize(
    ("picture", "message"),
    [
        (np.full((9, 9), np.nan), "image 1: .*NaN"),
        (np.zeros(9), "image 1: its shape"),
        (np.full((9, 9), 200.0), "image 1: its values reach 200"),
    ],
)
def test_a_bad_picture_is_named(denoiser, picture, message):
    with pytest.raises(ValueError, match=message):
        denoiser.transform([drawing(0), picture])


@pytest.mark.parametrize("deviation", [0.02, 0.1, 0.2])
@pytest.mark.parametrize("clipped", [False, True])
def test_the_level_of_the_noise_is_found(deviation, clipped):
    noisy = with_noise(drawing(0, (200, 300, 1)), deviation)
    found = noise_level.estimate([noisy.clip(0, 1) if clipped else noisy])
    assert found.dark == found.bright == pytest.approx(deviation, rel=0.04)
    assert found.clipped == clipped or deviation < 0.1


def test_one_picture_alone_teaches_it_noise_that_grows_with_brightness():
    clean = drawing(0, (200, 200))
    noisy = np.random.default_rng(0).poisson(40 * clean) / 40
    denoiser = PictureDenoiser(noisy=True, epochs=4, **TINY)
    assert gain(denoiser.fit_transform(noisy), noisy, clean) > 4
    dark, bright = denoiser.noise_range_
    assert dark < bright / 2 and bright == pytest.approx(np.sqrt(clean.max() / 40), rel=0.12)


def test_black_stays_black_though_its_noise_was_clipped():
    clean = drawing(0, (160, 160, 3))
    clean[:60] = 0
    noisy = as_bytes(with_noise(clean, 0.2))
    denoiser = PictureDenoiser(noisy=True, epochs=4, **TINY | {"hidden_sizes": (16, 8)})
    cleaned = denoiser.fit_transform(noisy)
    assert denoiser.clipped_ and denoiser.noise_ == pytest.approx(51, rel=0.05)
    assert cleaned[:55].mean() < noisy[:55].mean() / 2 and gain(cleaned / 255, noisy / 255, clean) > 4


def test_a_picture_without_noise_comes_back_as_it_was():
    clean = as_bytes(drawing(0))
    assert_array_equal(PictureDenoiser(noisy=True).fit_transform(clean), clean)


def test_only_so_much_of_the_pictures_is_held(monkeypatch):
    monkeypatch.setattr(patches, "MAX_HELD_VALUES", 50_000)
    pictures = [drawing(seed, (200, 300)) for seed in range(5)]
    held = patches.sample_patches(ImageSchema.decide(pictures), pictures, seed=0)
    assert len(held) == 5 and 40_000 < sum(patch.size for patch in held) <= 50_000


# The command


@pytest.fixture
def run(command):
    return lambda line, **options: command(f"autoencoder {line}", **options)


@pytest.fixture
def folder(run):
    """Noisy pictures of each kind, and the clean ones by name."""
    Path("in").mkdir()
    clean = {"grey.png": drawing(0), "colour.png": drawing(1, (70, 51, 3)), "deep.png": drawing(2)}
    clean["stack.tif"] = np.stack([drawing(seed, (50, 60)) for seed in range(5)])
    noisy = {name: as_bytes(with_noise(picture)) for name, picture in clean.items()}
    Image.fromarray(noisy["grey.png"]).save("in/grey.png")
    Image.fromarray(np.dstack([noisy["colour.png"], as_bytes(drawing(3, (70, 51)))])).save("in/colour.png")
    Image.fromarray(noisy["deep.png"] * np.uint16(257)).save("in/deep.png")
    tifffile.imwrite("in/stack.tif", noisy["stack.tif"], photometric="minisblack")
    return clean


def pixels(path):
    return tifffile.imread(path) if path.endswith(".tif") else np.asarray(Image.open(path))


def test_a_folder_is_cleaned_in_one_step_and_each_picture_keeps_its_kind(run, folder):
    out = run("denoise in -o clean --epochs 2 --seed 0")
    assert "Network: convolutional" in out and Path("clean_before_after.png").exists()
    assert float(re.search(r"Found noise of (\S+)", out)[1]) == pytest.approx(0.1, rel=0.1)
    assert sorted(path.name for path in Path("clean").iterdir()) == sorted(folder)
    for name, clean in folder.items():
        noisy, cleaned = pixels(f"in/{name}"), pixels(f"clean/{name}")
        assert (cleaned.shape, cleaned.dtype) == (noisy.shape, noisy.dtype)
        colours, white = np.s_[..., : clean.shape[-1]], np.iinfo(noisy.dtype).max
        assert gain(cleaned[colours] / white, noisy[colours] / white, clean) > 2
    assert_array_equal(pixels("clean/colour.png")[..., 3], pixels("in/colour.png")[..., 3])


def test_an_interrupted_fit_resumes_and_its_model_has_one_verb(run, folder, monkeypatch):
    real, calls = Trainer.train_on, iter(range(99))

    def train_on(network, batches):
        if next(calls) == 1:
            raise KeyboardInterrupt
        return real(network, batches[:3])

    monkeypatch.setattr(Trainer, "train_on", train_on)
    assert "saved m.npz" in run("fit in -o m.npz --task denoise --noise 0.1 --epochs 3", fails=True)
    out = run("fit in -o m.npz --resume --task denoise")
    assert "Trained 2 epochs" in out and "best linear filter" in out and Path("m_before_after.png").exists()
    run("denoise m.npz in/stack.tif -o clean.npy")
    assert_array_equal(np.load("clean.npy"), load_model("m.npz").transform(pixels("in/stack.tif")))
    assert "cannot encode, only denoise" in run("encode m.npz in -o codes.csv", fails=True)


def test_bad_input_is_named_before_any_training(run, folder, monkeypatch):
    monkeypatch.setattr(PictureDenoiser, "fit_schema", None)
    assert "is an input" in run("denoise in -o in", fails=True)
    assert "must be a folder" in run("denoise in -o clean.npy", fails=True)
    tifffile.imwrite("in/z.tif", np.full((9, 9), np.nan, np.float32))
    assert re.search("z.tif: .*NaN", run("denoise in -o clean", fails=True))
    Path("in/z.tif").write_bytes(Path("in/stack.tif").read_bytes()[:2000])
    assert "z.tif: cannot read" in run("denoise in -o clean", fails=True)
    assert not Path("clean").exists()
