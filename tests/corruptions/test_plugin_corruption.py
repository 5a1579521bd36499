"""What a user's corruption is given, and what it may give back."""

import re

import numpy as np
import pytest

from corruptbench.corruptions.base import Compose
from corruptbench.corruptions.drawing import Draw, damage
from corruptbench.corruptions.noise import Impulse
from corruptbench.corruptions.plugin import PluginCorruption
from corruptbench.plugins.plugin import Plugin


@pytest.fixture
def returning(tmp_path):
    def plugin(expression):
        source = f"import numpy as np\ndef kind():\n    return lambda x, rng: ({expression})\n"
        (tmp_path / "mine.py").write_text(source)
        return PluginCorruption(Plugin.find("mine:kind", {}, tmp_path, []))

    return plugin


def draw(corruption, channels=1, fill=0.0):
    images = np.zeros((2, 4, 5, channels), np.float32)
    images[0, 0, 0] = fill
    return damage(corruption, images, np.arange(2), Draw(0, "test", 0))


@pytest.mark.parametrize(("channels", "axes"), [(1, 3), (3, 4)])
@pytest.mark.parametrize("mask", ["None", "x == 0", "np.ones((2, 4, 5))", "np.ones((4, 5), bool)"])
def test_it_gets_a_channel_axis_only_in_colour(returning, channels, axes, mask):
    images, mask = draw(returning(f"x + x.ndim / 8, {mask}"), channels)
    assert np.array_equal(images, np.full((2, 4, 5, channels), axes / 8))
    assert np.array_equal(mask, np.ones((2, 4, 5), bool))


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("x * np.nan, None", "a pixel of nan"),
        ("x - np.inf, None", "a pixel of -inf"),
        ("x + 255, None", "a pixel of 255; black is -1, white 1 (image 0, row 0, column 0)"),
        ("x[:, :2], None", "images of (2, 2, 5), not (2, 4, 5)"),
        ("x", "must return (images, mask), where the mask may be None; it gave an array of (2, 4"),
        ("None", "it gave None"),
        ("None, None", "gave None as images"),
        ("x + 1j, None", "an array of (2, 4, 5) complex64 as images"),
        ("[x[0], x[1, :2]], None", "a list of 2 items as images"),
        ("x, np.ones((5, 4))", "a mask of (5, 4), not (2, 4, 5)"),
        ("x == 0, x", "the mask comes second"),
        ("x, x - 0.5", "a mask that holds -0.5"),
        ("x, x * np.nan", "a mask that holds nan"),
        ("x, 'all'", "gave 'all' as a mask"),
    ],
)
def test_a_wrong_answer_is_named(returning, expression, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        draw(returning(expression))


def test_a_missing_pixel_may_stay_missing_but_excuses_no_other(returning):
    assert np.isnan(draw(returning("x, None"), fill=np.nan).images).sum() == 1
    with pytest.raises(ValueError, match=r"a pixel of nan.*\(image 1, "):
        draw(returning("x * np.nan, None"), fill=np.nan)


def test_its_draws_are_not_taken_to_be_reproducible(returning):
    assert Compose((Impulse(),)).reproducible
    assert not Compose((Impulse(), returning("x, None"))).reproducible
