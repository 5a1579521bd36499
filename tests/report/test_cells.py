import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import confusion_matrix

from corruptbench.columns.base import NO_CLASS
from corruptbench.config.load import select
from corruptbench.config.published import Gap, Published
from corruptbench.report.analysis.cells import measure, verdict
from corruptbench.report.analysis.mistakes import confusion, worst_mistakes
from corruptbench.report.analysis.rejection import Ranking, ranking
from corruptbench.report.analysis.standings import standings
from corruptbench.report.page.rejecting import cuts
from corruptbench.report.text.measures import measure_grids
from corruptbench.report.text.notes import notes
from corruptbench.report.text.verdicts import count_verdicts

FIGURE = {"row": {"A": 86.2}}


@pytest.mark.parametrize(
    ("accuracy", "tolerance", "expected"),
    [
        (83.19, 3, "below"),
        (83.196, 3, "matches"),  # cells.csv shows 83.20
        (83.2, 3, "matches"),
        (89.2, 3, "matches"),
        (89.21, 3, "above"),
        (86.2, 0, "matches"),
        (85.6, 0.5, "below"),
    ],
)
def test_the_tolerance_includes_its_ends(accuracy, tolerance, expected):
    published = Published(accuracy=FIGURE, tolerance=tolerance)
    assert verdict(published, "row", "A", accuracy) == expected
    assert verdict(published, "row", "B", accuracy) is None


@pytest.mark.parametrize(
    ("gap", "expected"),
    [
        (Gap("why", below=5), "below below below matches above"),
        (Gap("why", above=5), "below matches matches above above"),
    ],
)
def test_a_cell_within_its_declared_gap_never_matches(gap, expected):
    published = Published(accuracy=FIGURE, gaps={"row": {"A": gap}})
    verdicts = [verdict(published, "row", "A", a) for a in (50, 85, 86.2, 89.2, 89.3)]
    assert verdicts == expected.split()


def test_not_comparable_covers_every_cell_that_ran(invent):
    published = {"accuracy": {"clean": {"A": 70}}, "not_comparable": "other faces"}
    results = invent(published=published, failed=[("noisy", "B")])
    cells = measure(results)
    assert [cell.verdict for cell in cells.values()] == ["not comparable"] * 3 + ["failed"]
    line = count_verdicts(cells.values(), results.config.published)
    assert line == "4 cells: 3 not comparable, 1 failed"
    assert "Not comparable with the published table: other faces" in notes(results, cells)


def test_repeats_do_not_narrow_the_interval(invent):
    cell = measure(invent(repeats=4))["noisy", "A"]
    interval = stats.binomtest(14, 20).proportion_ci(method="wilson")
    assert (cell.n, cell.accuracy, cell.ms_per_image) == (20, 70, 25)
    assert [cell.ci_low, cell.ci_high] == pytest.approx(100 * np.array(interval))


def test_p_values_are_corrected_over_all_pairs(invent):
    accuracy = {("clean", "A"): 20, ("clean", "B"): 90, ("clean", "C"): 40}
    results = invent(columns="ABC", accuracy=accuracy)
    cells, right = measure(results), {c: results.correct("clean", c) for c in "ABC"}
    raw = {c: stats.ttest_rel(right["B"], right[c]).pvalue for c in "AC"}
    assert cells["clean", "B"].p_against_best is None
    assert cells["clean", "A"].p_against_best == pytest.approx(3 * raw["A"])
    assert cells["clean", "C"].p_against_best == pytest.approx(2 * raw["C"])


def test_the_mean_area_leaves_out_rows_with_few_mistakes(invent):
    results = invent(each=25, accuracy={("clean", "A"): 81, ("noisy", "A"): 80}, labels_only="B")
    cells = measure(results)
    (grid,) = [
        grid
        for grid in measure_grids(results.config, cells)
        if grid.title == "Knowing its mistakes"
    ]
    assert grid.rows[-1] == ["mean", f"{cells['noisy', 'A'].confidence_auc:.3f}"]
    assert cells["noisy", "A"].accuracy_at_80 > 80 and cells["noisy", "B"].accuracy_at_80 is None


def test_restoration_measures(invent):
    cells = measure(invent())
    assert cells["noisy", "B"].psnr == pytest.approx(10 * np.log10(2**2 / 0.1**2))
    assert cells["noisy", "B"].mask_auc == 1
    assert cells["clean", "B"].mask_auc is cells["noisy", "A"].psnr is None
    assert measure(invent(missing=True))["noisy", "B"].psnr is None


def test_seeds_widen_the_interval_and_the_paired_test(invent):
    accuracy = {("clean", "A"): [80.5, 75.3, 67.3], ("clean", "B"): 68}
    cells = measure(invent(each=250, seeds=3, accuracy=accuracy, restoring=()))
    cell = cells["clean", "A"]
    assert (cell.n, cell.seed_sd) == (1000, pytest.approx(np.std([80.5, 75.3, 67.3], ddof=1)))
    assert (cell.ci_low, cell.ci_high) == pytest.approx((57.6, 91.1), abs=0.1)
    assert cells["clean", "B"].p_against_best > 0.05  # by the images alone it is under 1e-10
    assert measure(invent())["clean", "A"].seed_sd is None


def test_a_lead_that_could_be_chance_is_a_tie(invent):
    accuracy = {("clean", "A"): 90, ("clean", "B"): 88, ("noisy", "C"): 95}
    found = standings(measure(invent(columns="ABC", each=25, accuracy=accuracy)))
    outcomes = [standing.outcome for standing in found.values()]
    assert outcomes == ["ties", "ties", "loses", "loses", "loses", "wins"]
    assert found["noisy", "A"][1:] == ("C", pytest.approx(25))
    assert ("clean", "A") not in standings(measure(invent(failed=[("clean", "B")])))


def test_a_claim_needs_every_comparison_to_hold_strictly(invent):
    def b_wins(row, over="A"):
        return {"higher": [row, "B"], "lower": [row, over]}

    claims = {
        "wins": [b_wins("noisy")],
        "ties once": [b_wins("noisy"), b_wins("clean")],
        "names a failed cell": [b_wins("noisy", over="C")],
    }
    results = invent(
        columns="ABC", accuracy={("noisy", "B"): 90}, claims=claims, failed=[("noisy", "C")]
    )
    first, second = [n for n in notes(results, measure(results)) if n.startswith("Claim")]
    assert first == "Claim “wins” holds: 90.0 (B, noisy) against 70.0 (A, noisy)."
    assert second.startswith("Claim “ties once” does not hold")


def test_confusion_pools_the_draws(invent):
    results = invent(repeats=3, each=20)
    given = np.concatenate([draw.labels for draw in results.runs("noisy", "A")])
    expected = confusion_matrix(np.tile(results.data.test.labels, 3), given, normalize="true")
    classes, shares, pairs = confusion(results, "noisy", "A")
    np.testing.assert_allclose(shares, expected)
    wrong = expected * (1 - np.eye(4))
    assert [pair.share for pair in pairs] == pytest.approx(np.sort(wrong, axis=None)[:-6:-1])
    for truth, label, share in pairs:
        assert wrong[classes.index(truth), classes.index(label)] == pytest.approx(share)


def test_of_a_thousand_classes_the_most_confused_are_shown(invent):
    results = invent(classes=[f"n{i}" for i in range(1000)], each=3, restoring=())
    given, truth = results.runs("noisy", "A")[0].labels, results.data.test.labels
    given[truth == 900], given[truth == 500] = 7, NO_CLASS
    classes, shares, pairs = confusion(results, "noisy", "A")
    assert shares.shape == (12, 12)
    assert shares[classes.index("n900"), classes.index("n7")] == 1
    assert not shares[classes.index("n500")].any()
    assert pairs[:2] == [("n500", "another class", 1), ("n900", "n7", 1)]


def test_the_worst_mistakes_are_the_most_confident(invent):
    results = invent(columns="ABC", each=20, accuracy={("noisy", "B"): 100}, labels_only="C")
    error_probability = results.runs("noisy", "A")[0].error_probability
    worst = {column: worst_mistakes(results, "noisy", column, 6) for column in "ABC"}
    assert worst["A"] == sorted(range(56, 80), key=lambda i: error_probability[i])[:6]
    assert worst["B"] == [] and worst["C"] == list(range(56, 62))


@pytest.mark.parametrize("digits", [1, 12])  # with many ties, and with none
@pytest.mark.parametrize("target", [0.8, 0.95, 0.99])
def test_a_threshold_keeps_the_most_that_reach_its_accuracy(invent, digits, target):
    results = invent(each=250, labels_only="B", restoring=())
    run = results.runs("noisy", "A")[0]
    run.error_probability[:] = run.error_probability.round(digits)
    right = run.labels == results.data.test.labels
    kept = [run.confidence >= least for least in np.unique(run.confidence)]
    reached = [k for k in kept if right[k].mean() >= target and k.sum() >= round(1 / (1 - target))]
    ranked = ranking(results, ["noisy"], "A")
    if (cut := ranked.reaching(target)) is None:
        assert not reached
    else:
        np.testing.assert_array_equal(run.confidence >= cut.threshold, reached[0])
        assert cut[1:] == pytest.approx((reached[0].mean(), right[reached[0]].mean()))
    assert {tuple(point) for point in ranked.curve()} <= {(k.mean(), right[k].mean()) for k in kept}
    assert ranking(results, ["noisy"], "B") is None


def test_thresholds_in_words():
    ranked = Ranking(
        np.array([0.99973, 0.9991, 0.6]), np.array([200, 400, 800]), np.array([200, 384, 500])
    )
    assert cuts(ranked) == {
        "95% right": "threshold 0.9 keeps 50.0%",
        "99% right": "threshold 0.9997 keeps 25.0%",
        "99.9% right": "too few images to tell",
    }
    assert set(cuts(ranked._replace(right=ranked.kept // 2)).values()) == {"out of reach"}


def test_a_note_on_columns_that_were_left_out_goes_with_them(invent):
    said = ["Net + fix is slow.", "Net is frozen.", "Networks are large.", "B beats Net + fix."]
    config = invent(columns=["Net", "Net + fix", "B"], notes=said).config
    assert select(config, ["Net", "B"], []).notes == tuple(said[1:])
    assert select(config, ["Net + fix"], []).notes == (said[0], *said[2:])
