"""What a user's corruption is given, and what it may give back."""

import random
import re

import numpy as np
import pytest

from corruptbench.corruptions.drawing import Draw, damage
from corruptbench.corruptions.plugin import PluginCorruption
from corruptbench.plugins.plugin import Plugin


@pytest.fixture
def returning(tmp_path):
    def plugin(expression, donors=0):
        (tmp_path / "mine.py").write_text(
            "import itertools, random, sys, numpy as np\ncalls = itertools.count()\n"
            f"class Kind:\n  donors = {donors}\n  def __call__(self, x, rng): return {expression}"
        )
        return PluginCorruption(Plugin.find("mine:Kind", {}, tmp_path, []))

    return plugin


def draw(corruption, channels=1, fill=0.0):
    images = np.zeros((2, 4, 5, channels), np.float32)
    images[0, 0, 0] = fill
    return damage(corruption, images, np.arange(2), Draw(0, "test", 0))


@pytest.mark.parametrize(("channels", "axes"), [(1, 3), (3, 4)])
@pytest.mark.parametrize("mask", ["None", "x == 0", "np.ones((1, 4, 5))", "np.ones((4, 5), bool)"])
def test_it_gets_a_channel_axis_only_in_colour(returning, channels, axes, mask):
    images, mask = draw(returning(f"x + x.ndim / 8, {mask}"), channels)
    assert np.array_equal(images, np.full((2, 4, 5, channels), axes / 8))
    assert np.array_equal(mask, np.ones((2, 4, 5), bool))


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("x * np.nan, None", "a pixel of nan"),
        ("x - np.inf, None", "a pixel of -inf"),
        ("x + 255, None", "a pixel of 255; black is -1, white 1 (row 0, column 0)"),
        ("x[:, :2], None", "images of (1, 2, 5), not (1, 4, 5)"),
        ("x", "must return (images, mask), where the mask may be None; it gave an array of (1, 4"),
        ("None", "it gave None"),
        ("None, None", "gave None as images"),
        ("x + 1j, None", "an array of (1, 4, 5) complex64 as images"),
        ("[x[0], x[0, :2]], None", "a list of 2 items as images"),
        ("x, np.ones((5, 4))", "a mask of (5, 4), not (1, 4, 5)"),
        ("x == 0, x", "the mask comes second"),
        ("x, x - 0.5", "a mask that holds -0.5"),
        ("x, x * np.nan", "a mask that holds nan"),
        ("x + next(calls), None", "other pixels for the same image"),
        ("x, 'all'", "gave 'all' as a mask"),
    ],
)
def test_a_wrong_answer_is_named(returning, expression, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        draw(returning(expression))


def test_a_missing_pixel_may_stay_missing_but_excuses_no_other(returning):
    assert np.isnan(draw(returning("x, None"), fill=np.nan).images).sum() == 1
    with pytest.raises(ValueError, match="a pixel of nan"):
        draw(returning("x * np.nan, None"), fill=np.nan)


@pytest.mark.parametrize(
    "number",
    [
        "rng.random()",
        "np.random.rand()",
        "random.random()",
        "np.random.default_rng().random()",
        "sys.modules['torch'].rand(()).item()",
    ],
)
def test_each_image_is_seeded_whichever_generator_it_draws_from(returning, number):
    if "torch" in number:
        pytest.importorskip("torch")
    corruption, images = returning(f"x + {number}, None"), np.zeros((9, 4, 5, 1), np.float32)
    whole, some = (
        damage(corruption, images[positions], positions, Draw(0, "test", 0)).images
        for positions in (np.arange(9), np.array([7, 2]))
    )
    assert len(np.unique(whole)) == 9 and np.array_equal(whole[[7, 2]], some)


def test_the_callers_generators_are_left_as_they_were(returning):
    corruption, state = returning("x + random.random(), None"), random.getstate()
    draw(corruption)
    assert random.getstate() == state
    first = np.random.default_rng().random()
    random.setstate(state)
    assert np.random.default_rng().random() != first


def test_one_that_mixes_images_must_ask_for_donors(returning):
    images, rng = np.linspace(-1, 1, 9)[:, None, None] * np.ones((4, 5)), np.random.default_rng(0)
    with pytest.raises(ValueError, match="donors = 15"):
        returning("x[::-1], None")(images, rng)
    swapped = returning("x[::-1], None", donors=2)(images, rng).images
    assert np.isin(swapped, images).all() and (swapped != images).all()
