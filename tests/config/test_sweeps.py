"""A list of strengths."""

from pathlib import Path

import pytest

from corruptbench.config.load import load_config
from corruptbench.corruptions.noise import Gaussian, Impulse
from corruptbench.errors import InputError

MINE = """
class Mine:
    def __init__(self, a=1, b: float = None, colour=(0, 0), size: int | list[int] = 1, c=None): ...
"""


@pytest.fixture
def load(tmp_path):
    def load(rows, method="svm"):
        (tmp_path / "mine.py").write_text(MINE)
        text = f"dataset: digits\nmethods: {{M: {method}}}\ncorruptions: {{{rows}}}\n"
        (tmp_path / "t.yaml").write_text(text)
        return load_config(str(tmp_path / "t.yaml"))

    return load


def test_each_value_is_a_severity_of_one_corruption(load):
    rows = load("noise: {kind: gaussian, sigma: [0.4, 1e-1, 0.20], family: grain}").rows
    assert [row.label for row in rows] == ["noise 1e-1", "noise 0.20", "noise 0.4"]
    assert [row.source for row in rows] == [Gaussian(0.1), Gaussian(0.2), Gaussian(0.4)]
    assert [(r.series, r.family, r.severity) for r in rows] == [
        ("noise", "grain", n) for n in (1, 2, 3)
    ]


@pytest.mark.parametrize(
    ("spec", "severities"),
    [
        ("{kind: mesh, spacing: [4, 8]}", {"x 8": 1, "x 4": 2}),
        ("{kind: cifar10-c/fog, severity: [2, 5]}", {"x 2": 2, "x 5": 5}),
        ("{kind: stripes, period: [8, 4]}", {"x 8": 1, "x 4": 2}),
        ("{kind: compose, steps: [mesh, {kind: blur, sigma: [1, 2]}]}", {"x 1": 1, "x 2": 2}),
        ("{kind: 'mine:Mine', a: [3, 2], colour: [1, 2], family: f}", {"x 3": 1, "x 2": 2}),
        ("{kind: 'mine:Mine', b: [3]}", {"x 3": 1}),
        ("{kind: 'mine:Mine', a: [[3, 5]]}", {"x 3,5": 1}),
        ("{kind: 'mine:Mine', colour: [1, 2], size: [1, 2], c: [1, 2], depends: []}", {"x": None}),
    ],
)
def test_what_is_swept_and_in_which_order(load, spec, severities):
    rows = load(f"x: {spec}").rows
    assert [(row.label, row.severity) for row in rows] == list(severities.items())
    assert len({repr(row.source) for row in rows}) == len(rows)


def test_augment_takes_a_copy_for_each_value(load):
    (column,) = load("x: none", "{kind: svm, augment: {kind: impulse, rate: [0.1, 0.2]}}").columns
    assert column.augment == (Impulse(0.1), Impulse(0.2))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("x: {kind: blur, sigma: []}", "t.yaml:3: corruptions.x.sigma: should list one or more"),
        ("x: {kind: blur, sigma: [1, 1.0]}", "each once"),
        ("x: {kind: blur, sigma: [1, big]}", "sigma: should be a valid number, not 'big'"),
        ("x: {kind: blur, sigma: [1, -1]}", "greater than or equal to 0"),
        ("x: {kind: blocks, cover: [0.1], count: [1, 2]}", "not cover and count"),
        ("x: {kind: blur, sigma: [1]}, x 1: mesh", "two rows would have the label 'x 1'"),
    ],
)
def test_a_bad_list_is_named(load, rows, message):
    with pytest.raises(InputError, match=message):
        load(rows)


def test_a_sweep_runs_as_its_rows_written_out_do(cli):
    Path("t.yaml").write_text(
        "dataset: {kind: digits, test_limit: 60}\nmethods: {NN: nearest-neighbour}\ncorruptions:\n"
        "  x: {kind: impulse, rate: [0.1, 0.6]}\n  alone: {kind: impulse, rate: 0.6}\n"
    )
    cli("run", "t.yaml", "--jobs", 1, "--out", "out")
    table = dict(line.split(",") for line in Path("out/table.csv").read_text().splitlines())
    assert float(table["x 0.1"]) > float(table["x 0.6"]) == float(table["alone"])
