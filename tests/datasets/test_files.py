"""The `files` data set: its scale, its split, and how its two sets must agree."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corruptbench.datasets.files import Files
from corruptbench.datasets.subsets import held_out
from corruptbench.errors import InputError
from corruptbench.images import flatten, grey
from tests.formats.samples import LABELS, PIXELS, both, folder, npz, with_value, written

pytestmark = pytest.mark.usefixtures("in_empty_folder")


def test_every_scale_gives_the_same_bits():
    for pixels in (PIXELS, PIXELS / 255, PIXELS / 127.5 - 1):
        np.testing.assert_array_equal(
            both(npz(images=pixels)).train.read(), both(folder()).train.read()
        )


@pytest.mark.parametrize(
    ("train", "test", "message"),
    [
        ({}, {"labels": LABELS + 1}, "b.npz, image 5: no training image has the label '3'"),
        ({}, {"images": PIXELS[:, :4]}, "test images are 4×4, but the training images are 6×4"),
        ({}, {"groups": LABELS}, "only one of"),
        ({"groups": LABELS}, {"groups": LABELS + 1}, "no training image has the group '3'"),
        ({}, {"images": PIXELS / 255}, "another scale"),
        ({"images": PIXELS / 255}, {}, "another scale"),
        ({"images": PIXELS / 255}, {"images": PIXELS / 127.5 - 1}, "another scale"),
        ({"images": PIXELS / 127.5 - 1}, {"images": PIXELS / 255}, "another scale"),
    ],
)
def test_a_test_set_must_fit_the_training_set(train, test, message):
    with pytest.raises(InputError, match=message):
        Files(train=Path(npz("a.npz", **train)), test=Path(npz("b.npz", **test))).load({})


def test_a_stated_scale_is_believed():
    train, test = Path(npz("a.npz", images=PIXELS // 4)), Path(npz("b.npz"))
    data = Files(train=train, test=test, scale=(0, 255)).load({})
    np.testing.assert_allclose(grey(data.test.read()), PIXELS / 127.5 - 1, atol=1e-6)


def test_missing_test_pixels_reach_only_methods_that_take_them(cli):
    npz("a.npz"), npz("b.npz", images=with_value(np.nan))
    written(
        "c.yaml",
        "dataset: {kind: files, train: a.npz, test: b.npz}\n"
        "corruptions: {clean: none}\nmethods: {GP: gp, Near: nearest-neighbour}",
    )
    assert "NaN" in cli("infer", "c.yaml", "--jobs=1", code=2).stderr
    cli("infer", "c.yaml", "--jobs=1", "--method=GP")


@given(
    st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("xy")), min_size=1),
    st.floats(0.01, 0.99),
)
def test_the_split_gives_each_class_and_group_its_share(rows, share):
    labels, groups = np.array(rows).T
    is_test = held_out(labels, groups, share, 0)
    for label, group in set(rows):
        chosen = is_test[(labels == label) & (groups == group)]
        assert not chosen.all() and chosen.any() == (len(chosen) > 1)
        assert abs(chosen.sum() - share * len(chosen)) < 1


def test_the_split_follows_the_seed_and_not_the_format():
    first, same, other = (
        Files(path=Path(path), seed=seed, test_share=0.5).load({})
        for path, seed in ((folder(), 0), (npz(), 0), (npz(), 1))
    )
    assert first.test_key == same.test_key != other.test_key
    together = np.concatenate([flatten(first.train.read()), flatten(first.test.read())])
    assert len(first.test) == 6 and len(np.unique(together, axis=0)) == 12


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("train: a", "give both `train` and `test`"),
        ("path: a, test: b", "give both `train` and `test`"),
        ("train: a, test: b, test_share: 0.5", "test_share: splits one `path`"),
        ("path: a, format: matt", "did you mean 'mat'"),
        ("path: a, scale: [1, 0]", "scale: should be"),
    ],
)
def test_settings_are_checked_with_the_config(cli, settings, message):
    dataset = f"dataset: {{kind: files, {settings}}}"
    written("c.yaml", dataset + "\ncorruptions: {clean: none}\nmethods: {A: gmm}")
    assert message in cli("run", "c.yaml", code=2).stderr
