"""A budget gives each row other test images than the rest."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corruptbench.config.budget import ring_of, spread
from corruptbench.config.load import load_config, select
from corruptbench.engine.plan import Plan
from corruptbench.errors import InputError

ROWS = "corruptions: {clean: none, a: gaussian, b: impulse, c: blur, d: mesh}"
sizes = st.tuples(st.integers(1, 12), st.integers(1, 40), st.integers(1, 20), st.integers(2, 30))


def chosen(labels, rows, each, seed=0):
    clean, damaged = spread(rows * each, [1] * rows)
    ring = ring_of(labels, seed)
    return clean.choose(ring), [sample.choose(ring) for sample in damaged]


@given(sizes)
def test_rows_take_other_images_as_far_as_there_are_any(sizes):
    classes, members, rows, each = sizes
    labels = np.arange(classes).repeat(members)
    clean, damaged = chosen(labels, rows, each)
    assert {len(images) for images in damaged} == {min(each, len(labels))}
    uses = np.bincount(np.concatenate(damaged), minlength=len(labels))
    assert np.ptp(uses) <= 1
    assert uses[clean].all() and len(clean) >= len(damaged[0])


@given(sizes, st.integers(1, 9))
def test_a_larger_budget_extends_a_smaller_one(sizes, more):
    classes, members, rows, each = sizes
    labels = np.arange(classes).repeat(members)
    (clean, damaged), (more_clean, more_damaged) = (
        chosen(labels, rows, size) for size in (each, each + more)
    )
    for few, many in zip([clean, *damaged], [more_clean, *more_damaged], strict=True):
        assert set(few) <= set(many)


def test_each_row_holds_the_classes_as_the_test_set_does():
    labels = np.repeat([0, 1, 2], [5000, 3000, 2000])
    for images in chosen(labels, 75, 40)[1]:
        assert np.bincount(labels[images]) == pytest.approx([20, 12, 8], abs=2)


def test_the_seed_chooses_the_images():
    labels = np.arange(1000) % 10
    assert set(chosen(labels, 5, 20, 0)[0]) != set(chosen(labels, 5, 20, 1)[0])


@pytest.fixture
def plan(in_empty_folder):
    Path("t.yaml").write_text(f"dataset: digits\n{ROWS}\nmethods: {{NN: nearest-neighbour}}")

    def plan(*overrides, only=()):
        config = select(load_config("t.yaml", overrides), (), only)
        return Plan(config, config.dataset.open(None), None)

    return plan


def test_a_row_keeps_its_images_when_asked_for_alone_and_their_pixels_under_any_budget(plan):
    alone, among, whole = plan("budget=40", only=["b"]), plan("budget=40"), plan("budget=all")
    row = alone.bound(alone.config.rows[0])
    assert row.positions.tolist() == among.bound(among.config.rows[2]).positions.tolist()
    expected = whole.bound(whole.config.rows[2]).read(0, row.positions).images
    assert len(expected) == 10 and np.array_equal(row.read(0, np.arange(10)).images, expected)


def test_every_draw_counts_against_the_budget(plan):
    made = plan("budget=120", "repeats=3")
    damaged = made.config.rows[1:]
    assert sum(made.config.draws(row) * len(made.bound(row).positions) for row in damaged) == 120


def test_a_budget_too_small_for_the_rows_says_what_would_do(plan):
    with pytest.raises(
        InputError, match="7 images are too few for 4 damaged rows; give at least 8"
    ):
        plan("budget=7")


def test_predictions_of_whole_rows_serve_a_budget(cli, plan):
    truth = plan().data.test.labels
    lines = [f"{row},{i},{label}" for row in ["clean", *"abcd"] for i, label in enumerate(truth)]
    Path("p.csv").write_text("\n".join(["corruption,index,label", *lines]))
    theirs = "methods={Theirs: {kind: predictions, path: p.csv}}"
    cli("run", "t.yaml", "--set=budget=60", f"--set={theirs}", "--out=out", "--jobs=1")
    cells = pd.read_csv("out/cells.csv").query("method == 'Theirs'")
    assert cells["n"].tolist() == [20, 15, 15, 15, 15] and set(cells["accuracy"]) == {100}
