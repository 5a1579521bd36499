"""The public suites, against the files that their authors' generators made and slow versions."""

import io
import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage, stats

from corruptbench import corrupt
from corruptbench.corruptions import resampling
from corruptbench.corruptions.drawing import Draw, damage
from corruptbench.corruptions.hendrycks import blur, digital, filters, noise, weather
from corruptbench.corruptions.suites import SUITES
from corruptbench.datasets import DATASETS
from corruptbench.io.downloads import Downloader
from corruptbench.settings import load_kind

FIXED = (
    "defocus_blur zoom_blur brightness contrast pixelate jpeg_compression gaussian_blur saturate"
)
RANDOM = [name for name in SUITES["cifar10-c"].families if name not in FIXED.split()]
SIDES = st.integers(8, 70)


def picture(height, width, channels=3):
    return np.random.default_rng(0).integers(256, size=(height, width, channels), dtype=np.uint8)


def statistics(damaged, clean):
    """(3, n): the change, the level and the roughness of each image."""
    values = damaged.astype(np.float32)
    measures = [np.abs(values - clean), values, np.abs(np.diff(values, axis=2))]
    return np.array([measure.mean(axis=(1, 2, 3)) for measure in measures], dtype=float)


def assert_alike(theirs, clean, kind, **settings):
    """Their statistics could be one more of our draws."""
    ours = np.array(
        [statistics(corrupt(clean, kind, seed=seed, **settings), clean) for seed in range(8)]
    )
    error = np.sqrt(ours.var(axis=0, ddof=1).mean(axis=1) / len(clean) * (1 + 1 / len(ours)))
    gap = statistics(theirs, clean).mean(axis=1) - ours.mean(axis=(0, 2))
    assert (np.abs(gap) < 4.5 * error + 0.01).all(), (settings, gap, error)


def test_cifar10_c_matches_the_authors_files(shared, mirror, home):
    """One test, since the clean images take seconds to unpack."""
    data = load_kind(DATASETS, "cifar10")().open(Downloader(home / "downloads").fetch)
    clean = data.test.pixels.take(np.arange(20)).read()
    for name in SUITES["cifar10-c"].families:
        files = np.load(shared / f"samples/CIFAR-10-C/{name}.npy").reshape(5, *clean.shape)
        for severity, theirs in enumerate(files, start=1):
            if name in RANDOM:
                assert_alike(theirs, clean, f"cifar10-c/{name}", severity=severity)
            else:
                ours = corrupt(clean, f"cifar10-c/{name}", severity=severity)
                assert np.abs(ours - theirs.astype(int)).max() <= 1, (name, severity)
                assert (ours == theirs).mean() > 0.9, (name, severity)


def digits(shared, name):
    return np.load(shared / f"samples/mnist_c/{name}/test_images.npy")


@pytest.mark.parametrize("name", ["scale", "brightness", "stripe", "canny_edges"])
def test_mnist_c_matches_the_authors_files_where_it_draws_nothing(shared, name):
    ours = corrupt(digits(shared, "identity"), f"mnist-c/{name}")
    assert (np.abs(ours - digits(shared, name).astype(int)) <= 1).mean() > 0.999


@pytest.mark.parametrize("name", SUITES["mnist-c"].scored)
def test_mnist_c_has_the_statistics_of_the_authors_files(shared, name):
    assert_alike(digits(shared, name)[:60], digits(shared, "identity")[:60], f"mnist-c/{name}")


@pytest.mark.parametrize(
    ("name", "draws"), [("shear", 20), ("rotate", 20), ("translate", 40), ("zigzag", 1200)]
)
def test_the_authors_digit_is_among_our_few_possible_draws(shared, name, draws):
    ours = corrupt(digits(shared, "identity")[[0] * draws], f"mnist-c/{name}", seed=0)
    assert np.abs(ours - digits(shared, name)[0].astype(int)).max(axis=(1, 2, 3)).min() <= 1


def test_motion_blur_is_imagemagicks_to_the_bit(shared):
    clean, theirs = digits(shared, "identity")[1], digits(shared, "motion_blur")[1]
    assert np.array_equal(filters.streak(clean, 10, 3, 35.5), theirs)


@given(SIDES, SIDES, st.sampled_from([0.25, 0.3, 0.4, 0.6, 0.65, 0.75, 0.95]))
def test_pixelate_is_pillows_box_filter(height, width, share):
    image, box = picture(height, width), Image.Resampling.BOX
    narrow = Image.fromarray(image).resize((int(width * share), height), box)
    small = narrow.resize((narrow.width, int(height * share)), box)
    assert np.array_equal(digital.pixelate(image, share), small.resize((width, height), box))


@pytest.mark.parametrize("channels", [1, 3])
def test_the_released_files_jpeg_comes_after_the_same_draw(channels):
    images = picture(24, 40, channels)[None]
    stored = io.BytesIO()
    plain = corrupt(images, "imagenet-c/snow", seed=0)
    Image.fromarray(plain.squeeze()).save(stored, "JPEG", quality=85)
    suite_row = corrupt(images, "imagenet-c/snow", seed=0, **SUITES["imagenet-c"].settings)
    assert np.array_equal(suite_row.squeeze(), Image.open(stored))


@pytest.mark.parametrize("border", ["ZERO", "NEAREST", "REFLECT", "MIRROR"])
@pytest.mark.parametrize("size", [(9, 14), (1, 5)])
def test_resampling_is_scipys_linear_interpolation(border, size):
    image = picture(*size, 1).astype(np.float32)
    rows, columns = np.random.default_rng(0).uniform(-20, 30, (2, *size)).astype(np.float32)
    mode = "grid-constant" if border == "ZERO" else border.lower()
    slow = ndimage.map_coordinates(image[..., 0], [rows, columns], order=1, mode=mode)
    fast = resampling.resample(image, columns, rows, getattr(resampling, border))
    np.testing.assert_allclose(fast[..., 0], slow, atol=1e-3)


@given(SIDES, SIDES, st.floats(1, 4.5))
def test_a_zoom_is_scipys_of_the_centre(height, width, factor):
    image = picture(height, width).astype(np.float32)

    def centre(values, sides):
        top, left = (np.array(values.shape[:2]) - sides) // 2
        return values[top : top + sides[0], left : left + sides[1]]

    kept = centre(image, np.ceil(np.array([height, width]) / factor).astype(int))
    slow = centre(ndimage.zoom(kept, (factor, factor, 1), order=1, mode="nearest"), (height, width))
    np.testing.assert_allclose(filters.sum_of_zooms(image, (factor,)), slow, atol=1e-3)


@given(SIDES, SIDES, st.sampled_from([0.3, 1.5, 3, 8, 10]))
def test_defocus_is_a_plain_correlation_with_its_disc(height, width, radius):
    image = picture(height, width)
    slow = ndimage.correlate(image * 1.0, blur._disc(radius, 0.5)[..., None], mode="mirror")
    assert np.abs(blur.defocus_blur(image, radius, 0.5) + 0.5 - slow).max() < 0.501


@pytest.mark.parametrize("sigma", [2.4, 9, 30])
def test_elastic_fields_have_the_covariance_of_filtered_noise(sigma):
    rng = np.random.default_rng(0)
    fields = np.array([digital._smooth_noise(rng, 40, 30, sigma) for _ in range(2000)])
    down, across = (ndimage.gaussian_filter1d(np.eye(n), sigma, 0, truncate=3) for n in (40, 30))
    exact = np.outer(down @ down[5], across @ across[20]) / 3
    found = (fields * fields[:, 5:6, 20:21]).mean(axis=0)
    np.testing.assert_allclose(found, exact, atol=0.12 * exact.max())


@pytest.mark.parametrize(("level", "photons"), [(0, 60), (1, 500), (100, 3), (200, 60), (255, 12)])
def test_shot_noise_is_poisson(level, photons):
    drawn = noise.shot_noise(np.full(100_000, level, np.uint8), np.random.default_rng(0), photons)
    for count in range(photons):
        share = stats.poisson.cdf(count, level / 255 * photons)
        ceiling = int(count / photons * 255)
        if ceiling < int((count + 1) / photons * 255):
            assert (drawn <= ceiling).mean() == pytest.approx(share, abs=0.006)


def test_the_plasma_is_diamond_square_point_by_point():
    drawn = np.random.default_rng(0).integers(1 << 16, size=(16, 16), dtype=np.uint16)
    slow = np.zeros((16, 16))
    for level, half in enumerate([8, 4, 2, 1]):
        corners = [(-half, -half), (-half, half), (half, -half), (half, half)]
        sides = [(-half, 0), (half, 0), (0, -half), (0, half)]
        for odd_coordinates, neighbours in [(2, corners), (1, sides)]:
            for y, x in itertools.product(range(0, 16, half), repeat=2):
                if y // half % 2 + x // half % 2 == odd_coordinates:
                    mean = np.mean([slow[(y + dy) % 16, (x + dx) % 16] for dy, dx in neighbours])
                    slow[y, x] = mean + (drawn[y, x] / 65535 * 2 - 1) / 1.5 ** (2 * level)
    np.testing.assert_allclose(weather._diamond_square(drawn, 1.5), slow, atol=1e-5)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("cifar10-c/impulse_noise", {}),
        ("imagenet-c/spatter", {"severity": 5}),
        ("mnist-c/spatter", {}),
        ("mnist-c/stripe", {}),
        ("mnist-c/dotted_line", {}),
        ("mnist-c/zigzag", {}),
    ],
)
def test_damage_that_has_a_place_has_that_mask(build, name, settings):
    images = np.full((20, 32, 40, 3), 0.2, np.float32)
    damaged, mask = damage(build(name, **settings), images, np.arange(20), Draw(0, "test", 0))
    assert 0 < mask.mean() <= 0.5
    assert np.array_equal((damaged != images).any(axis=3), mask)
