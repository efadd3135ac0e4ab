"""The image denoiser: tiny networks, on images that the tests draw."""

import pickle

import numpy as np
import oracle
import pytest
import zoo
from numpy.testing import assert_allclose, assert_array_equal
from samples import TINY, as_bytes, drawing, gain, with_camera_noise, with_noise, with_speckle

import autoencoder_models as am
from autoencoder_models import ConvolutionalAutoencoder, PictureDenoiser, load_model
from autoencoder_models.runtime import tiles
from autoencoder_models.schema.images import ImageSchema
from autoencoder_models.tasks.denoise import examples, patches
from autoencoder_models.tasks.denoise.finding import jpeg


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


@pytest.fixture(scope="module")
def mixed():
    """A denoiser that has learned from clean, faintly noisy and very noisy images together."""
    clean = [drawing(seed, (128, 128)) for seed in range(3)]
    noisy = [as_bytes(with_noise(image, level)) for image, level in zip(clean, [0, 0.06, 0.15], strict=True)]
    settings = TINY | {"hidden_sizes": (16, 8), "batch_size": 4}
    return PictureDenoiser(noisy=True, epochs=4, **settings).fit(noisy), noisy, clean


def test_each_image_is_cleaned_by_its_own_noise(mixed):
    denoiser, noisy, clean = mixed
    cleaned = denoiser.transform(noisy)
    assert_array_equal(cleaned[0], noisy[0])
    assert min(gain(cleaned[index] / 255, noisy[index] / 255, clean[index]) for index in (1, 2)) > 3


def test_no_more_is_taken_from_an_image_than_its_noise(mixed):
    checks = 0.5 + 0.05 * (-1) ** np.indices((128, 64)).sum(axis=0)
    image = with_noise(np.hstack([np.full((128, 64), 0.5), checks]), 0.01).astype(np.float32)
    unguarded = mixed[0].predictor_.predict("cleaned", image)
    assert (
        np.std((mixed[0].transform(image) - image)[:, 80:]) < 0.012 < np.std((unguarded - image)[:, 80:]) / 2
    )


def test_tiles_equal_the_whole_image_whose_noise_and_speckle_are_found(mixed, monkeypatch):
    noisy = with_speckle(with_noise(drawing(9, (203, 171)), 0.02))
    whole = mixed[0].transform(noisy)
    monkeypatch.setattr(tiles, "TILE", 64)
    assert_allclose(mixed[0].transform(noisy), whole, atol=1e-5)


def test_strength_blends_the_result_with_the_input_and_is_saved(mixed, tmp_path):
    denoiser, noisy = pickle.loads(pickle.dumps(mixed[0])), with_speckle(with_noise(drawing(9), 0.05))
    full = denoiser.transform(noisy)
    assert np.std(full - noisy) > 0.05
    for strength in (0, 0.25):
        denoiser.set_params(strength=strength).save(tmp_path / "m.npz")
        for each in (denoiser, load_model(tmp_path / "m.npz")):
            assert_allclose(each.transform(noisy), noisy + strength * (full - noisy), atol=1e-5)
    with pytest.raises(ValueError, match=r"strength .* at most 1"):
        denoiser.set_params(strength=2).transform(noisy)


def test_speckle_on_top_of_noise_goes_with_it(mixed):
    clean = drawing(9)
    noisy = with_noise(clean, 0.06)
    assert gain(mixed[0].transform(with_speckle(noisy)), noisy, clean) > 3


def test_a_cameras_noise_is_learned_from_one_compressed_image():
    clean = drawing(0, (260, 260, 3))
    noisy = jpeg.compress(with_camera_noise(clean), 85)
    cleaned = PictureDenoiser(noisy=True, epochs=4, **TINY | {"hidden_sizes": (16, 16)}).fit_transform(noisy)
    assert gain(cleaned, noisy, jpeg.compress(clean, 85)) > 2


def with_stripes(image, seed):
    return image + np.random.default_rng(seed).normal(0, 0.08, image.shape[1])


@pytest.mark.parametrize("partners_are_noisy", [False, True])
def test_pairs_teach_what_no_model_of_noise_has(partners_are_noisy):
    clean = [drawing(seed, (48, 256)) for seed in range(16)]
    noisy = [with_stripes(image, seed) for seed, image in enumerate(clean)]
    partners = [
        with_stripes(image, 99 + seed) if partners_are_noisy else image for seed, image in enumerate(clean)
    ]
    denoiser = PictureDenoiser(epochs=3, **TINY).fit(noisy[1:], partners[1:])
    assert gain(denoiser.transform(noisy[0]), noisy[0], clean[0]) > 3


def test_bad_pairs_are_named():
    images = [with_noise(drawing(seed), 0.02) for seed in range(2)]
    denoiser = PictureDenoiser(epochs=1, **TINY)
    with pytest.raises(ValueError, match="X has 2 images, but y has 1"):
        denoiser.fit(images, images[:1])
    with pytest.raises(ValueError, match="image 1 is 128x96, but its partner is 128x90"):
        denoiser.fit(images, [images[0], images[1][:90]])
    with pytest.raises(
        ValueError, match="image 0 is shifted against its partner, by 3 pixels across and -2 down"
    ):
        denoiser.fit(images[:1], [np.roll(drawing(0), (2, -3), axis=(0, 1))])
    with pytest.warns(UserWarning, match="image 1 is shifted .* left out"):
        denoiser.fit(images, [images[0], np.roll(images[1], 4, axis=0)])


def test_the_cost_of_pairs_is_the_log_of_each_crops_error():
    model = ConvolutionalAutoencoder(1, (3, 4), 0.2, centre=0.4, spread=0.3, crop=8, paired_floor=0.5)
    weights, pairs = zoo.randomise(model), np.random.default_rng(0).random((2, 8, 8, 2))
    answers = [oracle.convolutional(weights, pair[..., :1], 0.4, 0.3, 0.2) for pair in pairs]
    errors = np.mean(((answers - pairs[..., 1:]) / 0.2) ** 2, axis=(1, 2, 3))
    assert model.partial_fit(pairs) == pytest.approx(64 * np.log1p(errors / 0.5).sum(), rel=0.02)  # bfloat16


def test_only_so_much_of_the_pictures_is_held(monkeypatch):
    monkeypatch.setattr(patches, "MAX_HELD_VALUES", 50_000)
    pictures = [drawing(seed, (200, 300)) for seed in range(5)]
    held = examples.from_clean_images(ImageSchema.decide(pictures), pictures, seed=0).patches
    assert len(held) == 5 and 40_000 < sum(patch.size for patch in held) <= 50_000


@pytest.mark.parametrize("shape", [(12, 8, 1), (9, 14, 3), (2, 3, 1)])
def test_the_convolutional_network(shape):
    model = am.ConvolutionalAutoencoder(shape[2], (3, 4), 0.2, centre=0.4, spread=0.3)
    picture = np.random.default_rng(0).random(shape)
    expected = oracle.convolutional(zoo.randomise(model), picture, 0.4, 0.3, 0.2)
    assert_allclose(model.reconstruct([picture])[0], expected, rtol=1e-4, atol=1e-5 * np.abs(expected).max())
