"""What holds for every kind in the registry."""

import dataclasses

import numpy as np
import pytest

from corruptbench.corruptions import CORRUPTIONS
from corruptbench.settings import load_kind, settings_of, validate

DAMAGING = sorted(set(CORRUPTIONS) - {"none", "compose"})


def pictures(count=40, height=16, width=12):
    return np.random.default_rng(7).uniform(-1, 1, (count, height, width)).astype(np.float32)


def draw(corruption, images, seed=0):
    return corruption(images, np.random.default_rng(seed))


@pytest.mark.parametrize("name", CORRUPTIONS)
@pytest.mark.parametrize(
    "shape", [(5, 8, 8), (3, 40, 32), (2, 9, 65), (1, 8, 8), (0, 8, 8), (4, 1, 30), (4, 1, 1)]
)
def test_output_is_in_range_and_untouched_outside_the_mask(name, shape):
    images = pictures(*shape)
    images.flags.writeable = False
    damaged, mask = draw(load_kind(CORRUPTIONS, name)(), images)
    assert (damaged.shape, damaged.dtype) == (shape, np.float32)
    assert (mask.shape, mask.dtype) == (shape, bool)
    assert (np.abs(damaged) <= 1).all()
    assert np.array_equal(damaged[~mask], images[~mask])
    assert not np.shares_memory(damaged, images)


@pytest.mark.parametrize("name", CORRUPTIONS)
def test_the_seed_decides_the_draw_exactly_when_the_kind_says_it_is_random(name):
    corruption = load_kind(CORRUPTIONS, name)()
    first, again, other = (draw(corruption, pictures(), seed).images for seed in (0, 0, 1))
    assert np.array_equal(first, again)
    assert corruption.random == (not np.array_equal(first, other))


@pytest.mark.parametrize("name", CORRUPTIONS)
def test_settings_are_frozen_documented_and_valid_by_default(name):
    kind = load_kind(CORRUPTIONS, name)
    defaults = settings_of(kind())
    assert validate(kind, defaults) == defaults
    assert kind.__dataclass_params__.frozen
    assert not kind.__doc__.startswith(kind.__name__ + "(")


@pytest.mark.parametrize("name", DAMAGING)
def test_the_mask_marks_no_more_than_was_changed(name):
    images = pictures()
    damaged, mask = draw(load_kind(CORRUPTIONS, name)(), images)
    assert mask.any()
    assert (damaged != images)[mask].mean() > 0.95


@pytest.mark.parametrize("name", DAMAGING)
def test_the_first_setting_is_the_severity(name):
    kind = load_kind(CORRUPTIONS, name)
    severity = dataclasses.fields(kind)[0]
    images = np.sin(np.cumsum(pictures(200), axis=1) / 2)  # smooth, so that a shift can be small

    def error(value):
        return np.mean((draw(kind(**{severity.name: value}), images).images - images) ** 2)

    if name == "mesh":
        assert error(severity.default // 2) > error(severity.default) > 0
    else:
        assert error(2 * severity.default) > error(severity.default) > error(0) == 0
