"""What holds for every kind in the registry."""

import dataclasses
import pickle

import numpy as np
import pytest
from scipy import stats

from corruptbench.corruptions import CORRUPTIONS, kind_of
from corruptbench.corruptions.base import Compose
from corruptbench.corruptions.drawing import Draw, damage
from corruptbench.corruptions.image_rng import ImageRng
from corruptbench.errors import InputError
from corruptbench.keys.fingerprint import key_of
from corruptbench.settings import load_kind, settings_of, validate

PUBLIC = [name for name in CORRUPTIONS if "/" in name]
OURS = [name for name in CORRUPTIONS if "/" not in name]
DAMAGING = [name for name in OURS if name not in ("none", "compose")]


def pictures(count=40, height=16, width=12, channels=1):
    shape = (count, height, width, channels)
    return np.random.default_rng(7).uniform(-1, 1, shape).astype(np.float32)


def draw(corruption, images, seed=0):
    return corruption(images, Draw(seed, "test", 0).rng_for(corruption))


def draw_alone(corruption, images, positions):
    """As a worker does."""
    seeding = Draw(0, "test", 0)
    donors = images[corruption.pick_donors(seeding.rng_for(corruption), positions, len(images))]
    sent = pickle.loads(pickle.dumps(corruption))
    return damage(sent, images[positions], positions, seeding, donors)


@pytest.mark.parametrize("name", CORRUPTIONS)
@pytest.mark.parametrize("channels", [1, 3])
def test_output_is_in_range_and_untouched_outside_the_mask(build, name, channels):
    shapes = [(5, 8, 8), (2, 40, 32), (2, 9, 65), (1, 270, 11), (0, 8, 8)]
    shapes += [(4, 1, 30), (4, 1, 1)] if name in OURS else []
    graded = hasattr(build(name), "severity")
    for settings in [{"severity": level} for level in range(1, 6)] if graded else [{}]:
        corruption = build(name, **settings)
        for shape in shapes:
            images = pictures(*shape, channels)
            damaged, mask = draw(corruption, images)
            assert np.array_equal(images, pictures(*shape, channels))
            assert (damaged.shape, damaged.dtype) == (images.shape, np.float32)
            assert (mask.shape, mask.dtype) == (shape, bool)
            assert (np.abs(damaged) <= 1).all()
            assert np.array_equal(damaged[~mask], images[~mask])
            assert not np.shares_memory(damaged, images)


@pytest.mark.parametrize("name", CORRUPTIONS)
def test_the_seed_decides_the_draw_exactly_when_the_kind_says_it_is_random(build, name):
    corruption = build(name)
    first, again, other = (draw(corruption, pictures(), seed).images for seed in (0, 0, 1))
    assert np.array_equal(first, again)
    assert corruption.random == (not np.array_equal(first, other))


@pytest.mark.parametrize("name", CORRUPTIONS)
def test_a_worker_can_draw_any_images_alone(build, name):
    corruption, images, some = build(name), pictures(6, channels=3), np.array([4, 1])
    for whole, part in zip(
        draw(corruption, images), draw_alone(corruption, images, some), strict=True
    ):
        assert np.array_equal(whole[some], part)
    copies = draw(corruption, images[[0] * 12]).images
    assert corruption.random == (len(np.unique(copies, axis=0)) > 1)


@pytest.mark.parametrize("name", CORRUPTIONS)
def test_settings_are_frozen_documented_and_valid_by_default(name):
    kind = load_kind(CORRUPTIONS, name)
    defaults = settings_of(kind())
    assert validate(kind, defaults) == defaults
    assert kind.__dataclass_params__.frozen
    assert not kind.__doc__.startswith(kind.__name__ + "(")
    assert kind_of(kind()) == name
    assert kind.family or name in ("none", "compose")


def test_every_kind_has_its_own_key_and_fetching_leaves_it(build):
    keys = [key_of(load_kind(CORRUPTIONS, name)()) for name in CORRUPTIONS]
    assert len(set(keys)) == len(keys)
    assert keys == [key_of(build(name)) for name in CORRUPTIONS]


def test_a_kind_is_seeded_from_its_public_name():
    names = [*DAMAGING, *PUBLIC]
    assert [load_kind(CORRUPTIONS, name).rng_name for name in names] == names


@pytest.mark.parametrize("name", DAMAGING)
def test_the_mask_marks_no_more_than_was_changed(build, name):
    images = pictures()
    damaged, mask = draw(build(name), images)
    assert mask.any()
    assert (damaged != images)[mask].mean() > 0.95


@pytest.mark.parametrize("name", DAMAGING)
def test_the_first_setting_is_the_severity(build, name):
    severity = dataclasses.fields(load_kind(CORRUPTIONS, name))[0]
    images = np.sin(np.cumsum(pictures(200), axis=1) / 2)  # smooth, so that a shift can be small

    def error(value):
        return np.mean((draw(build(name, **{severity.name: value}), images).images - images) ** 2)

    if name == "mesh":
        assert error(severity.default // 2) > error(severity.default) > 0
    else:
        assert error(2 * severity.default) > error(severity.default) > error(0) == 0


@pytest.mark.parametrize(
    "name", sorted(set(OURS) - {"gaussian", "random-impulse", "random-pixels"})
)
def test_each_channel_gets_the_damage_that_a_grey_image_would(build, name):
    images = pictures(5, channels=3)
    in_colour = draw(build(name), images)
    for channel in range(3):
        in_grey = draw(build(name), images[..., [channel]])
        assert in_colour.images[..., [channel]] == pytest.approx(in_grey.images, abs=1e-5)
        assert np.array_equal(in_colour.mask, in_grey.mask)


@pytest.mark.parametrize("name", ["gaussian", "random-impulse", "random-pixels"])
def test_noise_on_colour_images_has_colour(build, name):
    damaged, mask = draw(build(name), np.zeros((20, 16, 16, 3), np.float32))
    assert abs(np.corrcoef(damaged[mask].T)[0, 1]) < 0.1


@pytest.mark.parametrize("name", PUBLIC)
def test_a_missing_pixel_stays_missing_and_spoils_no_other(build, name):
    images = pictures(2)
    images[0, 3, 4] = np.nan
    assert np.array_equal(np.isnan(draw(build(name), images).images), np.isnan(images))


def test_a_public_kind_refuses_images_under_eight_pixels(build):
    with pytest.raises(InputError, match="cifar10-c/fog needs images of at least 8×8, not 7×30"):
        draw(build("cifar10-c/fog"), pictures(1, 7, 30))


def test_a_chain_draws_any_images_alone_in_any_chunk(build):
    steps = ["rotate", "cifar10-c/frost", "patch", "blur", "impulse", "cifar10-c/frost"]
    chain, images = Compose(tuple(map(build, steps))), pictures(520, 8, 8)
    assert len(chain.remote_files) == 5
    some = np.array([3, 511, 512, 519])
    assert np.array_equal(draw(chain, images).images[some], draw_alone(chain, images, some).images)


def test_two_equal_steps_draw_apart(build):
    masks = draw(Compose((build("impulse", rate=0.5),) * 2), pictures()).mask
    assert masks.mean() == pytest.approx(0.75, abs=0.02)


def test_the_uniforms_are_splitmix64s():
    def mix(z):
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
        return z ^ z >> 31

    golden, key = 0x9E3779B97F4A7C15, int(np.random.default_rng(0).bit_generator.random_raw())
    assert mix(golden) == 0xE220A8397B1DCDAF  # its first output from the seed 0
    start = mix((key + 7 * golden) % 2**64)
    words = [mix((start + step * golden) % 2**64) for step in range(2)]
    slow = [(word >> half & 0xFFFFFFFF) >> 8 for word in words for half in (0, 32)]
    drawn = ImageRng(np.random.default_rng(0), np.array([7])).uniform(3)
    assert (drawn[0] * 2**24).tolist() == slow[:3]


def test_normal_numbers_are_independent_between_images_and_pixels():
    drawn = ImageRng(np.random.default_rng(0), np.arange(300)).normal(300)
    assert stats.kstest(drawn.ravel(), "norm").pvalue > 0.001
    for correlations in np.corrcoef(drawn), np.corrcoef(drawn.T):
        assert np.abs(correlations - np.eye(300)).max() < 0.3
