"""Whether Robust knows when it is wrong, on images held out of training sets.

With `--fit`, it first prints the weights of `methods/robust/confidence.py`, fitted to the
development cases, and measures each of those cases with weights fitted to the other data sets.
"""

import sys
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit
from sklearn.metrics import roc_auc_score

from benchmarks.measuring import show
from benchmarks.robust_cases import DEVELOPMENT, UNSEEN, junk, load_case
from corruptbench import RobustClassifier
from corruptbench.images import Array
from corruptbench.methods.robust import confidence
from corruptbench.methods.robust.confidence import Cues, log_odds, with_derived
from corruptbench.methods.robust.inference import infer
from corruptbench.report.statistics import calibration_error

MEMBER, STRANGER, JUNK = range(3)
IMAGES_A_ROW = {"usps": 500, "usps, 7 digits": 200}  # and 150 elsewhere
LEAST_ERRORS = 10  # of a row whose area counts
JUNK_WEIGHT = 4  # in fitting, which makes junk about a sixth of the images
STRANGER_ODDS = 0.25  # against members, in fitting: familiarity is a probability at these odds


class Observed(NamedTuple):
    cues: Cues
    right: Array
    kinds: Array
    rows: Array
    usual_similarity: float


class Weights(NamedTuple):
    present: dict[str, float]
    right: dict[str, float]
    known: dict[str, float]


def observe(name: str) -> Observed:
    case = load_case(name)
    classifier = RobustClassifier().fit(case.train, case.labels)
    sets = [
        (MEMBER, row, images, case.truth[taken])
        for row, taken, images in case.damaged(case.held_out, IMAGES_A_ROW.get(name, 150))
    ]
    if len(case.strangers):
        damaged = case.damaged(case.strangers, 600 // len(case.rows))
        sets += [(STRANGER, row, images, None) for row, _, images in damaged if row != "clean"]
        sets.append((STRANGER, "clean", case.strangers[:: 1 + len(case.strangers) // 200], None))
    sets += [(JUNK, row, images, None) for row, images in junk(case, 40).items()]
    model, batches = classifier._model(), []
    for kind, row, images, truth in sets:
        for rows in np.array_split(np.arange(len(images)), 1 + len(images) // 64):
            found, cues = infer(model, classifier.scale_.normalise(images[rows]))
            labels = classifier.classes_[found.scores.argmax(axis=1)]
            right = np.zeros(len(rows), bool) if truth is None else labels == truth[rows]
            batches.append((*cues, right, np.full(len(rows), kind), np.full(len(rows), row)))
    *columns, right, kinds, rows = map(np.concatenate, zip(*batches, strict=True))
    return Observed(Cues(*columns), right, kinds, rows, model.recogniser.usual_similarity)


def fit(cases: list[Observed]) -> Weights:
    """Maximum likelihood, in which junk should get no certainty and a member the right amount."""
    kinds, right = (np.concatenate([getattr(c, f) for c in cases]) for f in ("kinds", "right"))

    def pooled(weights: dict[str, float]) -> dict[str, Array]:
        each = [with_derived(case.cues, case.usual_similarity, weights) for case in cases]
        return {name: np.concatenate([named[name] for named in each]) for name in each[0]}

    factors = [confidence.PRESENT, confidence.RIGHT]
    counts = np.select([kinds == MEMBER, kinds == JUNK], [1, JUNK_WEIGHT])
    present, sure = _fit_product(factors, pooled(confidence.RIGHT), right, counts)
    shares = []
    for case in cases:
        members, strangers = case.right, case.kinds == STRANGER
        share = members / members.sum() + STRANGER_ODDS * strangers / max(strangers.sum(), 1)
        shares.append(share * strangers.any())
    (known,) = _fit_product([confidence.KNOWN], pooled(sure), right, np.concatenate(shares))
    return Weights(present, sure, known)


def _fit_product(
    factors: list[dict[str, float]], named: dict[str, Array], truth: Array, shares: Array
) -> list[dict[str, float]]:
    """P(truth) is a product of logistic regressions, each on the cues that its factor names."""
    designs = [np.column_stack([named[name] for name in factor]) for factor in factors]
    cuts, shares = np.cumsum([len(factor) for factor in factors])[:-1], shares / shares.sum()

    def loss(flat: Array) -> tuple[float, Array]:
        odds = [x @ weights for x, weights in zip(designs, np.split(flat, cuts), strict=True)]
        log_yes = np.sum(log_expit(odds), axis=0) - 1e-12
        no = -np.expm1(log_yes)
        pull = shares * np.where(truth, -1, (1 - no) / no)
        slopes = [x.T @ (pull * expit(-z)) for x, z in zip(designs, odds, strict=True)]
        return -shares @ np.where(truth, log_yes, np.log(no)), np.concatenate(slopes)

    start = np.zeros(sum(map(len, factors)))
    best = np.split(minimize(loss, start, jac=True, tol=1e-7).x.round(2), cuts)
    return [dict(zip(f, w.tolist(), strict=True)) for f, w in zip(factors, best, strict=True)]


def measure(case: Observed, weights: Weights) -> dict[str, str]:
    named = with_derived(case.cues, case.usual_similarity, weights.right)
    present = expit(log_odds(weights.present, named))
    certainty = present * expit(named["right"])
    probability = certainty + (1 - certainty) * np.exp(-case.cues.classes)
    familiarity = present * expit(log_odds(weights.known, named))
    members, strangers, nothing = (case.kinds == kind for kind in (MEMBER, STRANGER, JUNK))
    rows = {row: members & (case.rows == row) for row in np.unique(case.rows[members])}
    areas = {
        row: roc_auc_score(case.right[at], probability[at])
        for row, at in rows.items()
        if LEAST_ERRORS <= (~case.right[at]).sum() < at.sum()
    }
    worst, clean = min(areas, key=areas.__getitem__), case.rows == "clean"
    errors = [calibration_error(probability[at], case.right[at]) for at in rows.values()]

    def area(familiar: Array, others: Array) -> str:
        both = familiar | others
        return f"{roc_auc_score(familiar[both], familiarity[both]):.3f}" if others.any() else ""

    return {
        "accuracy": f"{case.right[members].mean():.3f}",
        "mean area": f"{np.mean(list(areas.values())):.3f}",
        "least area": f"{areas[worst]:.2f}, {worst}",
        "calibration error": f"{np.mean(errors):.3f}",
        "junk: area": area(members, nothing),
        "junk: p > 0.9": f"{np.mean(probability[nothing] > 0.9):.1%}",
        "junk: unfamiliar": f"{np.mean(familiarity[nothing] < 0.5):.1%}",
        "right: unfamiliar": f"{np.mean(familiarity[case.right] < 0.5):.1%}",
        "other classes, clean": area(members & clean, strangers & clean),
        "other classes, damaged": area(members & ~clean, strangers & ~clean),
    }


def report(title: str, measured: dict[str, dict[str, str]]) -> None:
    header = ["case", *next(iter(measured.values()))]
    show(title, [header, *([name, *cells.values()] for name, cells in measured.items())])


def main(cases: dict[str, Observed], refit: bool) -> None:
    weights = Weights(confidence.PRESENT, confidence.RIGHT, confidence.KNOWN)
    if refit:
        weights = fit([cases[name] for name in DEVELOPMENT])
        for name, factor in weights._asdict().items():
            print(f"{name.upper()} = {factor}\n")
        apart = {}
        for name, source in DEVELOPMENT.items():
            others = [cases[other] for other in DEVELOPMENT if DEVELOPMENT[other] != source]
            apart[name] = measure(cases[name], fit(others))
        report("With weights fitted to the other data sets", apart)
    report("Confidence", {name: measure(case, weights) for name, case in cases.items()})


if __name__ == "__main__":
    main({name: observe(name) for name in (*DEVELOPMENT, *UNSEEN)}, "--fit" in sys.argv)
