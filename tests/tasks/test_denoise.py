"""The image denoiser: tiny networks, on images that the tests draw."""

import pickle

import numpy as np
import oracle
import pytest
import zoo
from numpy.testing import assert_allclose, assert_array_equal
from samples import TINY, as_bytes, drawing, gain, with_noise

import autoencoder_models as am
from autoencoder_models import ConvolutionalAutoencoder, PictureDenoiser, load_model
from autoencoder_models.runtime import tiles
from autoencoder_models.schema.images import ImageSchema
from autoencoder_models.tasks.denoise import noise_level, patches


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


@pytest.mark.parametrize("shape", [(12, 8, 1), (9, 14, 3), (2, 3, 1)])
def test_the_convolutional_network(shape):
    model = am.ConvolutionalAutoencoder(shape[2], (3, 4), 0.2, centre=0.4, spread=0.3)
    picture = np.random.default_rng(0).random(shape)
    expected = oracle.convolutional(zoo.randomise(model), picture, 0.4, 0.3, 0.2)
    assert_allclose(model.reconstruct([picture])[0], expected, rtol=1e-4, atol=1e-5 * np.abs(expected).max())
