"""Means over rows, and what is said in words."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from corruptbench.columns.input import Input
from corruptbench.config.load import load_config
from corruptbench.corruptions.suites import SUITES
from corruptbench.report.analysis.cells import measure
from corruptbench.report.analysis.summary import ALEXNET_ERRORS, against_baseline, summarise
from corruptbench.report.index import index_markdown
from corruptbench.report.text.findings import findings
from corruptbench.report.text.notes import describe_sample, notes
from corruptbench.report.text.tables import table_text

NAMES = list(SUITES["cifar10-c"].scored)


def means_of(results, column="A"):
    means = summarise(results)
    return {mean.name: mean for mean in means if mean.method == column}


def errors_of(results):
    return {m.method: m.value for m in against_baseline(results)}


def test_mean_corruption_error_by_hand(invent):
    kinds = {"clean": "none", "i1": "impulse", "i2": "impulse", "block": "block", "mesh": "mesh"}
    table = {"A": [0, 80, 60, 50, 100], "B": [100, 90, 80, 25, 50]}
    accuracy = {(r, c): a for c in table for r, a in zip(kinds, table[c], strict=True)}
    results = invent(
        rows=kinds, columns="ABC", accuracy=accuracy, baseline="A", failed=[("i1", "C")]
    )
    # Clean is no corruption, A makes no error on mesh, and C lacks a cell.
    expected = {"A": 100, "B": 100 * ((10 + 20) / (20 + 40) + 75 / 50) / 2, "C": None}
    assert errors_of(results) == pytest.approx(expected)


def test_a_plug_ins_different_corruptions_are_not_pooled(invent, tmp_path):
    (tmp_path / "many.py").write_text(
        "class Many:\n"
        "    def __init__(self, name, level): pass\n"
        "    def __call__(self, images, rng): return images, images > 9\n"
    )
    rows = {
        f"{name} {level}": {"kind": "many:Many", "name": name, "level": level}
        for name, level in [("fog", 1), ("fog", 2), ("snow", 1)]
    }
    table = {"A": [80, 60, 90], "B": [90, 80, 70]}
    accuracy = {(r, c): a for c in table for r, a in zip(rows, table[c], strict=True)}
    results = invent(rows=rows, accuracy=accuracy, baseline="A")
    assert errors_of(results)["B"] == pytest.approx(100 * (30 / 60 + 30 / 10) / 2)


def test_a_suites_means_are_the_benchmarks(invent):
    table = 5 * np.random.default_rng(0).integers(0, 21, (15, 5))
    accuracy = {(f"{n} {s + 1}", "A"): table[i, s] for i, n in enumerate(NAMES) for s in range(5)}
    suite = {"kind": "imagenet-c", "names": [*NAMES, "spatter"]}
    ours = {"contrast": "contrast"}
    results = invent(rows=ours, suite=suite, columns="A", accuracy=accuracy)
    means = means_of(results)
    assert means["mean of the 15"].value == pytest.approx(table.mean())
    assert means["severity 2"].value == pytest.approx(table[:, 1].mean())
    assert means["weather"].value == pytest.approx(table[7:11].mean())
    assert means["contrast"].value == pytest.approx(table[11].mean())
    assert means["spatter (tuning)"].value == pytest.approx(70)
    ratios = (100 - table.mean(axis=1)) / [ALEXNET_ERRORS[name] for name in NAMES]
    assert means["mCE against AlexNet"].value == pytest.approx(100 * ratios.mean())
    assert "so it is not the benchmark's own figure" in "".join(notes(results, measure(results)))


@pytest.mark.parametrize(
    ("narrowing", "names"),
    [
        ({"names": ["fog", "snow"]}, {"mean of 2 of the 15", "mCE against AlexNet, 2 of the 15"}),
        ({"severities": [3, 5]}, {"mean of the 15, severities 3, 5"}),
    ],
)
def test_a_part_of_a_suite_says_so(invent, narrowing, names):
    means = means_of(invent(rows=None, suite={"kind": "imagenet-c", **narrowing}, columns="A"))
    assert {name for name in means if name.startswith(("mean", "mCE"))} == names


def test_one_told_or_failed_cell_reaches_every_mean_over_it(invent):
    suite = {"kind": "mnist-c", "names": ["rotate", "fog", "zigzag"]}
    columns = {"A": "robust", "B": "gmm"}  # Robust trains on warps
    means = summarise(invent(rows=None, suite=suite, columns=columns, failed=[("fog", "B")]))
    assert {m.name for m in means if m.told} == {"mean of 3 of the 15", "geometry", "rotate"}
    assert {m.name for m in means if m.value is None} == {"mean of 3 of the 15", "tone", "fog"}


def test_the_summary_is_in_every_output_and_goes_with_its_table(invent, write, tmp_path):
    rows = {name: {"kind": "impulse", "family": name[0]} for name in ("x1", "x2", "y")}
    results = invent(rows=rows, accuracy={("x1", "A"): 20, ("x2", "A"): 50})
    out = write(results)
    written = pd.read_csv(out / "summary.csv").set_index(["group", "name", "method"])
    assert written.loc[("family", "x", "A"), ["value", "rows"]].tolist() == [35, 2]
    assert "| x | 35.0 | 70.0 |" in (out / "table.md").read_text("utf-8")
    assert "x & 35.0 & 70.0" in (out / "table.tex").read_text("utf-8")
    assert ["x", "35.0", "70.0"] in map(
        str.split, table_text(results, measure(results)).split("\n")
    )
    assert "| x | 35.0 | 70.0 |" in index_markdown(tmp_path)
    assert "| x1 " not in index_markdown(tmp_path)
    assert not (write(invent()) / "summary.csv").exists()


def test_the_lead_says_who_wins_where_not_and_what_reproduces(invent):
    rows = {"clean": "none", "noisy": "impulse", "hidden": "block"}
    table = {"A": [90, 95, 60], "B": [99, 50, 80]}
    accuracy = {(r, c): a for c in table for r, a in zip(rows, table[c], strict=True)}
    published = {"source": "the paper", "accuracy": {"noisy": {"A": 94, "B": 60}}}
    results = invent(rows=rows, each=25, accuracy=accuracy, published=published)
    a, b = ((results.correct("noisy", c) + results.correct("hidden", c)) / 2 for c in "AB")
    lead, lost = stats.ttest_rel(a, b), stats.ttest_rel(results.correct("clean", "A"), a)

    def interval(test):
        return "{:.1f} to {:.1f}".format(*100 * np.array(test.confidence_interval()))

    assert " ".join(findings(results, measure(results))) == (
        "A has the highest accuracy: 77.5% on average over 2 damaged rows. It is 12.5 points ahead "
        f"of B (paired 95% interval {interval(lead)}, p under 0.001). With no damage added A "
        "scores 90.0%, and loses to B (99.0%). "
        f"The drop under damage is 12.5 points ({interval(lost)}). "
        "No row takes it under half its clean accuracy. By the paired test, A wins 1 row, ties for "
        "first in none and loses 2. It loses on hidden (20.0 behind B) and clean (9.0 behind B). "
        "Its lowest is 60.0%, on hidden. Against the paper, 1 of 2 cells reproduces within 3 "
        "points, with none above the published figure and 1 below."
    )


def test_the_page_says_what_each_repair_bought(invent, write):
    columns = {
        "Plain": "gmm",
        "Other": {"kind": "gmm", "dimensions": 5},
        "Median": {"kind": "gmm", "repair": "median"},
        "Blind": {"kind": "gmm", "repair": "blind"},
        "Alone": {"kind": "svm", "repair": "median"},
    }
    accuracy = {("noisy", c): a for c, a in zip(columns, [60, 85, 55, 90, 70], strict=True)}
    rows = {"clean": "none", "noisy": "impulse"}
    results = invent(rows=rows, columns=columns, accuracy=accuracy, restoring=["Blind"])
    median, blind = findings(results, measure(results))[-2:]
    assert median.startswith("The repair in Median costs 5.0 points, which could be chance (")
    assert median.endswith("It helps on no row beyond chance. It hurts on no row beyond chance.")
    assert blind.startswith("The repair in Blind† gains 30.0 points, which could be chance (")
    assert "once corrected for all the pairs of methods): 90.0% against 60.0% without it." in blind
    out = write(results)
    assert "Blind is better than Plain" in (out / "report.html").read_text("utf-8")
    clean, damaged = results.data.test.read(), results.rows["noisy"].damaged(np.arange(20)).images
    before = 10 * np.log10(4 / np.mean((damaged - clean) ** 2))
    markdown = (out / "table.md").read_text("utf-8")
    assert "| corruption | unrepaired | Blind |" in markdown and "| clean |  | 26.0 |" in markdown
    assert f"| mean | {before:.1f} | 26.0 |" in markdown  # 26 is an error of 0.1 in 2


def test_the_notes_say_how_the_table_was_made(invent):
    results = invent(
        rows={"clean": "none", "foggy": "mnist-c/stripe", "noisy": "impulse"},
        columns={"A": "gmm", "B": {"kind": "gmm", "augment": "other-families"}},
        dataset={"kind": "digits", "normalise": "range"},
        channels=3,
    )
    results.inputs.update(dict.fromkeys("AB", Input(channels=1)))
    results.training_notes["B"] = ["EM stopped early."]
    for row, stopped in {"clean": 0, "foggy": 1, "noisy": 5}.items():
        draws = results.predictions[row, "A"][0]
        draws[0] = draws[0]._replace(converged=np.arange(20) >= stopped)
    lines = notes(results, measure(results))
    assert lines[0].startswith("Regenerated, foggy: our own draws")
    assert lines[1].startswith("Each image was normalised to its own range before it was damaged.")
    assert lines[2:] == [
        "Trained for each row on the table's corruptions of every other family: B.",
        "Given the colour images as grey: A and B.",
        "A did not converge on 10.0% of the images, in noisy (25.0%) and foggy (5.0%).",
        "B: EM stopped early.",
    ]
    assert describe_sample(results) == "20 test images."


def test_a_folder_with_part_of_a_suite_says_what_it_holds(cli):
    data = load_config("demo").dataset.open(None)
    Path("C").mkdir()
    np.save("C/fog.npy", np.tile(data.test.take(slice(30)).pixels.read(), (5, 1, 1, 1)))
    np.save("C/labels.npy", np.tile(data.test.labels[:30], 5))
    suite = "{kind: cifar10-c, path: C}"
    Path("part.yaml").write_text(f"dataset: digits\nsuite: {suite}\nmethods: {{NB: naive-bayes}}")
    cli("run", Path("part.yaml").resolve(), "--jobs", 1, "--quiet")
    markdown = Path("results/part/table.md").read_text("utf-8")
    assert "files hold the first 30 of the 599 test images, for all 5 damaged rows." in markdown
    assert r"The suite's folder lacks gaussian\_noise, shot\_noise, " in markdown
    assert "| mean of 1 of the 15 |" in markdown and "Regenerated" not in markdown
    assert set(pd.read_csv("results/part/cells.csv")["n"]) == {30}
    assert '"/' not in Path("results/part/provenance.json").read_text("utf-8")


def test_own_rows_enter_no_figure_of_the_suite(invent):
    suite = {"kind": "imagenet-c", "names": ["shot_noise", "fog"]}
    own = {"mine": {"kind": "impulse", "family": "noise"}, "hidden": "block"}
    accuracy = {("fog 1", "B"): 20, ("mine", "B"): 5, ("hidden", "B"): 10}
    alone, mixed = (
        means_of(invent(rows=rows, suite=suite, baseline="A", accuracy=accuracy), "B")
        for rows in (None, own)
    )
    assert {name: mixed[name] for name in alone} == alone
    assert alone["mCE"].value == pytest.approx(100 * (1 + 40 / 30) / 2)
    assert mixed["noise (own rows)"].value == pytest.approx(5)


def test_the_lead_says_where_a_repair_helps_most_and_where_it_hurts(invent):
    rows = {"clean": "none", "mild": "impulse", "hard": "impulse", "level": "impulse"}
    table = {"Net": [95, 70, 30, 50], "Fixed": [85, 80, 75, 51]}
    accuracy = {(r, c): a for c in table for r, a in zip(rows, table[c], strict=True)}
    columns = {"Net": "gmm", "Fixed": {"kind": "gmm", "repair": "median"}}
    results = invent(rows=rows, columns=columns, each=25, accuracy=accuracy)
    assert findings(results, measure(results))[-1].endswith(
        "It helps most on hard (+45.0) and mild (+10.0). It hurts on clean (−10.0)."
    )


def test_a_lead_that_could_be_chance_is_called_so(invent):
    results = invent(each=25, accuracy={("noisy", "A"): 72})
    assert "The difference could be chance" in findings(results, measure(results))[0]


def test_under_a_budget_the_means_lead_and_cells_are_called_noisy(cli):
    Path("b.yaml").write_text(
        "dataset: digits\nbudget: 120\nmethods: {NB: naive-bayes, NN: nearest-neighbour}\n"
        "corruptions: {clean: none, a: impulse, b: gaussian, c: block}"
    )
    cli("run", "b.yaml", "--jobs", 1, "--quiet")
    page = Path("results/b/report.html").read_text("utf-8")
    sections = re.findall(r'<h2 id="(\w+)"', page)
    assert sections[:4] == ["summary", "compare", "severity", "accuracy"]
    lead = Path("results/b/table.md").read_text("utf-8").partition("\n|")[0]
    assert "Its families, from the worst" in lead and "Its lowest" not in lead
    assert "each damaged row has 40 of the 599 test images" in lead
    assert "A single cell is noisy: on about 40 images it can be 15 points off" in page
