import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import confusion_matrix

from corruptbench.config.published import Published
from corruptbench.report.cells import count_verdicts, measure, verdict
from corruptbench.report.mistakes import confusion, worst_mistakes
from corruptbench.report.summary import judge_claims, mean_corruption_errors, notes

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


def test_a_declared_gap_never_matches():
    published = Published(accuracy=FIGURE, gaps={"row": {"A": "a reason"}})
    verdicts = [verdict(published, "row", "A", a) for a in (50, 85, 86.2, 89.2, 89.3)]
    assert verdicts == ["below"] * 3 + ["above"] * 2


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


def test_restoration_measures(invent):
    cells = measure(invent())
    assert cells["noisy", "B"].psnr == pytest.approx(10 * np.log10(2**2 / 0.1**2))
    assert cells["noisy", "B"].mask_auc == 1
    assert cells["clean", "B"].mask_auc is cells["noisy", "A"].psnr is None
    assert measure(invent(missing=True))["noisy", "B"].psnr is None


def test_mean_corruption_error_by_hand(invent):
    kinds = {"clean": "none", "i1": "impulse", "i2": "impulse", "block": "block", "mesh": "mesh"}
    table = {"A": [0, 80, 60, 50, 100], "B": [100, 90, 80, 25, 50]}
    accuracy = {(r, c): a for c in table for r, a in zip(kinds, table[c], strict=True)}
    results = invent(
        rows=kinds, columns="ABC", accuracy=accuracy, baseline="A", failed=[("i1", "C")]
    )
    # Clean is no corruption, A makes no error on mesh, and C lacks a cell.
    expected = {"A": 100, "B": 100 * ((10 + 20) / (20 + 40) + 75 / 50) / 2}
    assert mean_corruption_errors(results.config, measure(results)) == pytest.approx(expected)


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
    judged = judge_claims(results.config, measure(results))
    assert [(claim.text, claim.holds) for claim in judged] == [("wins", True), ("ties once", False)]
    assert judged[0].evidence == "90.0 (B, noisy) against 70.0 (A, noisy)"


def test_confusion_pools_the_draws(invent):
    results = invent(repeats=3, each=20)
    given = np.concatenate([draw.labels for draw in results.predictions["noisy", "A"]])
    expected = confusion_matrix(np.tile(results.data.test.labels, 3), given, normalize="true")
    shares, pairs = confusion(results, "noisy", "A")
    np.testing.assert_allclose(shares, expected)
    wrong = expected * (1 - np.eye(4))
    assert [pair.share for pair in pairs] == pytest.approx(np.sort(wrong, axis=None)[:-4:-1])
    for truth, label, share in pairs:
        assert wrong["abcd".index(truth), "abcd".index(label)] == pytest.approx(share)


def test_the_worst_mistakes_are_the_most_confident(invent):
    results = invent(each=20, accuracy={("noisy", "B"): 100})
    draw, test = results.predictions["noisy", "A"][0], results.data.test
    wrong = [i for i in range(80) if draw.labels[i] != test.labels[i]]
    worst = worst_mistakes(results)
    assert worst["B"] == []
    assert [m.image for m in worst["A"]] == sorted(
        wrong, key=lambda i: -draw.probabilities[i].max()
    )[:6]
    first = worst["A"][0]
    assert first.truth == "abcd"[first.image % 4] != first.label
    seen = results.damaged(results.config.rows[1]).images[first.image]
    np.testing.assert_array_equal(first.damaged, seen)
