import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from corruptbench.datasets.normalising import normalised
from corruptbench.images import Images, InMemory, PixelScale
from corruptbench.io.normalising import normalise_each

either_way = pytest.mark.parametrize("how", ["range", "standard"])


def images_of(pixels, scale=(0.0, 255.0)):
    zeros = np.zeros(len(pixels), dtype=int)
    ids = np.arange(len(pixels)).astype(str)
    return Images(InMemory(pixels), PixelScale(*scale), zeros, np.array(["a"]), zeros, ids)


@pytest.fixture
def dim():
    return np.random.default_rng(0).integers(20, 60, (5, 6, 4, 3), dtype=np.uint8)


def test_range_stretches_an_image_from_black_to_white():
    pixels = np.array([10, 20, 30, 50], dtype=np.uint8).reshape(1, 2, 2, 1)
    assert normalised(images_of(pixels), "range").read().ravel() == pytest.approx([-1, -0.5, 0, 1])


def test_standard_puts_white_three_deviations_above_the_mean_of_all_channels(dim):
    expected = [(image - image.mean()) / (3 * image.std()) for image in dim]
    np.testing.assert_allclose(normalised(images_of(dim), "standard").read(), expected, atol=1e-6)


@either_way
@given(
    pixels=arrays(np.uint8, (3, 4, 4, 1)), gain=st.floats(0.01, 100), offset=st.floats(-100, 100)
)
def test_exposure_makes_no_difference(how, pixels, gain, offset):
    result = normalise_each(pixels, how)
    assert np.abs(result).max() <= 1
    np.testing.assert_allclose(normalise_each(pixels * gain + offset, how), result, atol=1e-8)


@either_way
@pytest.mark.filterwarnings("error")
def test_blank_images_turn_grey_and_missing_pixels_stay_missing(how):
    nan = np.nan
    pixels = np.array([[0.1, 0.1, 0.1], [nan, nan, nan], [0.7, nan, 0.7], [0.2, nan, 0.4]])
    result = normalised(images_of(pixels.reshape(4, 1, 3, 1), (0.0, 1.0)), how).read()
    end = 1 if how == "range" else 1 / 3
    expected = [[0, 0, 0], [nan, nan, nan], [0, nan, 0], [-end, nan, end]]
    np.testing.assert_allclose(result.reshape(4, 3), expected, atol=1e-6)


@either_way
def test_an_image_does_not_depend_on_its_neighbours(how, dim):
    images = normalised(images_of(dim), how)
    assert np.array_equal(images.take(np.array([3, 1])).loaded().read(), images.read()[[3, 1]])
    assert images.take(slice(0)).pixels.read().shape == (0, 6, 4, 3)


def test_the_digest_follows_the_pixels_and_the_scaling(dim):
    images = images_of(dim)
    sets = [images, normalised(images, "range"), normalised(images, "standard")]
    sets.append(normalised(images_of(dim[::-1]), "range"))
    assert len({each.pixels.digest() for each in sets}) == 4
