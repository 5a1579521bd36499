"""The terminal's screenful, the gate, and the files for scripts."""

import json
import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

from corruptbench.report.analysis.breaking import breaks_at
from corruptbench.report.analysis.cells import measure
from corruptbench.report.analysis.gate import failed_gate
from corruptbench.report.check import regressions
from corruptbench.report.text.for_scripts import summary_json
from corruptbench.report.text.screenful import screenful

SUITE = {"rows": None, "suite": "cifar10-c", "channels": 3, "each": 100, "restoring": ()}
FALLING = {
    ("clean", "A"): 90,
    ("fog 3", "A"): 44,
    ("fog 4", "A"): 10,
    ("snow 1", "A"): 10,
    ("snow 5", "B"): 5,
}


def two_models(invent, first, second, **options):
    accuracy = {("noisy", "A"): first, ("noisy", "B"): second}
    return invent(each=100, accuracy=accuracy, **options)


@pytest.mark.parametrize(
    ("share", "wanted"),
    [
        (0.5, {"fog": (3, False), "snow": (1, True), "frost": (None, True)}),
        (0.25, {"fog": (4, True), "snow": (1, True), "frost": (None, True)}),
        (0.9, {"fog": (1, True), "snow": (1, True), "frost": (1, True)}),
    ],
)
def test_a_corruption_breaks_at_the_mildest_severity_under_the_level(invent, share, wanted):
    results = invent(**SUITE, accuracy=FALLING, breaks_below=share, failed=[("contrast 1", "A")])
    found = breaks_at(results.config, measure(results), "A")
    assert "contrast" not in found
    assert {n: (found[n].row and found[n].row.severity, found[n].is_sure) for n in wanted} == wanted


def test_two_models_on_a_suite_fit_on_a_screen(invent):
    results = invent(**SUITE, accuracy=FALLING)
    text = screenful(results, measure(results), Path("out/config.yaml"))
    lines = text.splitlines()
    assert len(lines) < 36 and max(map(len, lines[:-1])) <= 100
    families = [line.split()[0] for line in lines[7:11]]
    assert families[0] == "weather" and set(families) == {"noise", "blur", "weather", "digital"}
    assert "  A at severity 1: snow" in lines and "  A at severity 3: fog?" in lines
    assert text.count("Verdict: ") == 1 and "--corruption 'snow 5'" in lines[-1]


def test_a_corruption_of_one_strength_has_no_severity(invent):
    results = invent(rows=None, suite="mnist-c", shape=(28, 28), accuracy={("fog", "A"): 5})
    assert "  A broken by: fog\n" in screenful(results, measure(results), None)


def test_a_row_outside_the_mean_and_the_families_has_its_own_line(invent):
    rows = {"mine": {"kind": "compose", "steps": ["impulse", "blur"]}}
    results = invent(**SUITE | {"rows": rows}, accuracy={("mine", "A"): 12})
    assert re.search(r"\nmine +12\.0 ", screenful(results, measure(results), None))


@pytest.mark.parametrize(
    ("second", "verdict"),
    [(80, "B is better than A: +10.0"), (60, "B is worse than A: -10.0"), (70.5, "no difference")],
)
def test_the_verdict(invent, second, verdict):
    results = two_models(invent, 70, second)
    assert f"Verdict: {verdict}" in screenful(results, measure(results), None)


@pytest.mark.parametrize(
    ("second", "max_drop", "fails"),
    [(60, 1, True), (60, 9, False), (60, 11, False), (69.5, 0, False), (95, 0, False)],
)
def test_the_gate_fails_only_on_a_drop_beyond_chance(invent, second, max_drop, fails):
    assert bool(failed_gate(two_models(invent, 70, second), max_drop)) == fails


def test_the_gate_passes_over_repairs_and_never_over_a_failure(invent):
    columns = {"A": "gmm", "B": "svm", "B, repaired": {"kind": "svm", "repair": "median"}}
    assert failed_gate(two_models(invent, 70, 50, columns=columns), 1).startswith("B is 20.0")
    failed = two_models(invent, 70, 90, failed=[("noisy", "B")])
    assert "a cell has failed" in failed_gate(failed, 50)
    assert "cannot be compared" in screenful(failed, measure(failed), Path("t.yaml"))


def test_the_summary_keeps_to_its_contract(invent):
    results = two_models(invent, 30, 50)
    summary = json.loads(summary_json(results, measure(results)))
    first, (comparison,) = summary["methods"]["A"], summary["comparisons"]
    low, high = first.pop("interval")
    assert low < 30 < high and first == {
        "clean": 70,
        "mean": 30,
        "families": {"noise": 30},
        "breaks_at": {"impulse": "noisy"},
    }
    assert summary["methods"]["B"]["breaks_at"] == {"impulse": None}
    low, high = comparison.pop("interval")
    assert 15 < low < 20 < high < 25 and comparison.pop("p") < 1e-6
    assert comparison == {"first": "A", "second": "B", "difference": 20}


def test_a_failed_cell_is_null_in_the_summary(invent):
    results = invent(failed=[("noisy", "B")])
    summary = json.loads(summary_json(results, measure(results)))
    assert summary["methods"]["B"]["mean"] is None and summary["comparisons"] == []


@pytest.mark.parametrize("repeats", [1, 2])
def test_the_predictions_give_the_cells_again(invent, write, repeats):
    classes, accuracy = ("a,b", 'c"', "d\re", "é"), {("noisy", "B"): 40}
    results = invent(classes=classes, accuracy=accuracy, labels_only=["A"], repeats=repeats)
    results.runs("clean", "A")[0].labels[0] = -1
    out = write(results)
    lines = pd.read_csv(out / "predictions.csv.gz")
    names = ["method", "corruption", "index", "truth", "label", "probability"]
    assert list(lines) == names + ["seed", "draw"] * (repeats > 1)
    assert (lines.truth == [classes[index % 4] for index in lines["index"]]).all()
    assert lines.label.isna().sum() == 1
    assert (lines.probability.isna() == (lines.method == "A")).all()
    right = (lines.truth == lines.label).groupby([lines.corruption, lines.method]).mean()
    wanted = {name: cell.accuracy / 100 for name, cell in measure(results).items()}
    assert right.to_dict() == pytest.approx(wanted)


@pytest.mark.parametrize(
    ("expected", "max_drop", "fails"),
    [(60, None, True), (60, 0, False), (71, 1, False), (71.01, 1, True), (70.3, 0, True)],
)
def test_check_can_be_one_sided(invent, expected, max_drop, fails):
    results = invent()
    cells = measure(results)
    figures = dict.fromkeys(cells, expected)
    assert bool(regressions(cells, figures, results.config, False, True, max_drop)) == fails


def test_the_next_command_runs_and_reads_the_whole_test_sets_indices(cli):
    Path("t.yaml").write_text(
        "dataset: digits\nbudget: 20\nmethods: {N: nearest-neighbour}\n"
        "corruptions: {clean: none, a: impulse, b: block}"
    )
    command = shlex.split(cli("run", "t.yaml", "--jobs", 1).stdout.splitlines()[-1])
    assert "mean of 2 damaged rows" in cli(*command[1:], "--jobs", 1).stdout
    few, more = (pd.read_csv(f"results/t/{f}predictions.csv.gz") for f in ("", "larger/"))
    assert len(few.merge(more)) == len(few) < len(more) and few["index"].max() > 100
