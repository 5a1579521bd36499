import warnings

import numpy as np
import pytest
from sklearn.datasets import load_digits, load_iris

import corruptbench
from corruptbench.images import PixelScale

DIGITS = load_digits(n_class=3)
UNIT, LABELS = DIGITS.images[:45] / 16, DIGITS.target[:45]
SCALES = {"bytes": (0, 255), "unit": (0, 1), "signed": (-1, 1), "deep": (0, 65535)}


@pytest.mark.parametrize("name", ["GPClassifier", "RobustClassifier", "VBClassifier"])
@pytest.mark.parametrize("shape", [(-1, 64), (-1, 8, 8)])
@pytest.mark.parametrize(("trained", "asked"), [(255, 1), (1, 255)])
def test_another_scale_gets_a_warning_and_the_same_scale_none(name, shape, trained, asked):
    quick = {"components": 1, "refinement": "none"} if name == "VBClassifier" else {}
    images = UNIT.reshape(shape)
    model = getattr(corruptbench, name)(**quick).fit(trained * images, LABELS)
    for ask in filter(None, (model.predict, getattr(model, "restore", None))):
        with pytest.warns(UserWarning, match="another scale"):
            ask(asked * images[:3])
        with warnings.catch_warnings(action="error"):
            ask(trained * images[:3])


@pytest.mark.parametrize("trained", SCALES)
@pytest.mark.parametrize("asked", SCALES)
@pytest.mark.parametrize("margin", [0, 20], ids=["dense", "sparse"])
def test_the_usual_scales_are_told_apart(trained, asked, margin):
    images = PixelScale(*SCALES[asked]).denormalise(2 * np.pad(UNIT[0], margin) - 1)
    # 0..1 lies within −1..1, where it is an ordinary light picture.
    expected = trained != asked and (trained, asked) != ("signed", "unit")
    assert PixelScale(*SCALES[trained]).is_foreign(images) == expected


def test_damage_and_rows_of_a_table_are_not_another_scale():
    noise = np.random.default_rng(0).normal(0, 0.25, UNIT.shape)
    hot_pixel = np.where(np.arange(64).reshape(8, 8) == 9, 1000, UNIT)
    for images in (0.5 + UNIT / 50, UNIT + noise, hot_pixel, 0 * UNIT):
        assert not PixelScale(0, 1).is_foreign(images)
    table = load_iris().data
    assert not any(map(PixelScale.of(table).is_foreign, table))
