"""What is taken for noise in an image, and what is not."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import as_bytes, drawing, gain, page, with_camera_noise, with_noise, with_speckle
from scipy import fft
from scipy.ndimage import gaussian_filter

from autoencoder_models.tasks.denoise.finding import blocks, findings, jpeg, speckle


def examine(image):
    return findings.examine(findings.sample_parts(image.astype(np.float32)), is_bytes=True)


def test_the_cosine_transform_is_scipys():
    some = np.random.default_rng(0).random((3, 2, 8, 8))
    assert_allclose(blocks.dct(some), fft.dctn(some, axes=(2, 3), norm="ortho"), atol=1e-5)


@pytest.mark.parametrize("deviation", [0.02, 0.1, 0.2])
@pytest.mark.parametrize("clipped", [False, True])
def test_the_level_of_white_noise(deviation, clipped):
    noisy = with_noise(drawing(0, (200, 300, 1)), deviation)
    found = examine(noisy.clip(0, 1) if clipped else noisy)
    assert found.speckle is None and found.noise.is_white
    assert_allclose(found.noise.deviations, deviation, rtol=0.04)
    assert found.noise.clipped == clipped or deviation < 0.1


def test_a_large_image_is_told_from_parts_of_it():
    noisy = with_noise(drawing(0, (1100, 1300, 1)), 0.05)
    assert sum(part.size for part in findings.sample_parts(noisy)) == findings.MAX_PARTS * findings.PART**2
    assert examine(noisy).noise.typical == pytest.approx(0.05, rel=0.04)


def test_noise_that_is_drawn_is_like_the_cameras_own():
    clean = drawing(0, (300, 300, 3))
    own = with_camera_noise(clean) - clean
    found = examine(clean + own).noise
    assert not found.is_white and found.typical == pytest.approx(0.04, rel=0.15)

    def correlations(noise):
        return [np.corrcoef(a.ravel(), b.ravel())[0, 1] for a, b in [(noise[1:], noise[:-1]), noise.T[:2]]]

    assert_allclose(correlations(found.draw(200, 3, np.random.default_rng(0))), correlations(own), atol=0.1)


@pytest.mark.parametrize("quality", [None, 50, 75, 88])
def test_the_quality_of_a_jpeg_is_told_from_its_pixels(quality):
    noisy = with_camera_noise(drawing(0, (200, 200, 3)))
    found = jpeg.find_quality([jpeg.compress(noisy, quality) if quality else as_bytes(noisy) / 255])
    assert found == (quality and pytest.approx(quality, abs=2))


@pytest.mark.parametrize("size", [9, 12, 16])
@pytest.mark.parametrize("mode", ["1", "L"])
def test_print_is_not_noise(size, mode):
    for image in (page(size, mode), 1 - page(size, mode)):
        found = examine(image)
        assert found.speckle is None and (found.noise is None or found.noise.typical < 3 / 255)


def test_the_noise_on_dense_print_is_found():
    assert examine(with_noise(0.1 + 0.8 * page(11), 15 / 255)).noise.typical == pytest.approx(
        15 / 255, rel=0.1
    )


def test_foliage_is_not_noise():
    rng = np.random.default_rng(0)
    light, fine = (gaussian_filter(rng.normal(size=(300, 300, 1)), (size, size, 0)) for size in (3, 1))
    foliage = 0.5 + 0.05 * fine / fine.std() * np.exp(0.5 * light / light.std())
    found = examine(foliage.clip(0, 1)).noise
    assert found is None or found.typical < 0.05 / 3


@pytest.mark.parametrize(("share", "values"), [(0.03, (0, 1)), (0.2, (0, 1)), (0.002, (1,))])
def test_speckle_and_hot_pixels_are_repaired_and_nothing_else_is_touched(share, values):
    clean = (0.05 + 0.7 * drawing(0, (150, 150, 3))).astype(np.float32)
    spoilt = with_speckle(clean, share, values).astype(np.float32)
    repaired = speckle.repair(spoilt, examine(spoilt).speckle)
    assert gain(repaired, spoilt, clean) > 15
    assert_array_equal(repaired[spoilt == clean], clean[spoilt == clean])


def test_a_speckled_scan_keeps_its_print():
    clean = (0.1 + 0.8 * page(14)).astype(np.float32)
    spoilt = with_speckle(clean).astype(np.float32)
    assert gain(speckle.repair(spoilt, examine(spoilt).speckle), spoilt, clean) > 10


def test_stars_are_not_hot_pixels():
    stars = gaussian_filter(with_speckle(np.zeros((200, 200, 1)), 0.002, (3.0,)), (0.7, 0.7, 0))
    assert stars.max() > 0.8 and examine(with_noise(stars, 0.01)).speckle is None
