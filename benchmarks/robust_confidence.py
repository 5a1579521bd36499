"""Whether Robust knows when it is wrong, on images held out of training sets.

With `--fit`, it first prints the weights of `methods/robust/confidence.py`, fitted to all
the cases, and measures each case with weights fitted to the other data sets.
"""

import sys
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit
from sklearn.metrics import roc_auc_score

from benchmarks.measuring import show
from benchmarks.robust_cases import DEVELOPMENT, junk, load_case
from corruptbench import RobustClassifier
from corruptbench.images import Array
from corruptbench.methods.robust import confidence
from corruptbench.methods.robust.confidence import log_odds
from corruptbench.methods.robust.cues import cues_of
from corruptbench.methods.robust.inference import infer
from corruptbench.report.analysis.statistics import calibration_error

MEMBER, STRANGER, JUNK = range(3)
IMAGES_A_ROW = {"usps": 400, "usps, 7 digits": 200, "pie": 100, "yaleb": 50}  # and 150 elsewhere
LEAST_ERRORS = 10  # of a row whose area counts
JUNK_WEIGHT = 4  # in fitting, which makes junk about a sixth of the images
STRANGER_ODDS = 0.25  # against members, in fitting: familiarity is a probability at these odds


class Observed(NamedTuple):
    cues: dict[str, Array]
    right: Array
    kinds: Array
    rows: Array


class Weights(NamedTuple):
    present: dict[str, float]
    right: dict[str, float]
    known: dict[str, float]


def observe(name: str) -> Observed:
    case = load_case(name)
    classifier = RobustClassifier().fit(case.train, case.labels)
    count = IMAGES_A_ROW.get(name, 150)
    sets = [
        (MEMBER, row, images, case.truth[taken])
        for row, taken, images in case.damaged(case.held_out, count)
    ]
    if len(case.strangers):
        damaged = case.damaged(case.strangers, 3 * count // len(case.rows))
        sets += [(STRANGER, row, images, None) for row, _, images in damaged if row != "clean"]
        clean = case.strangers[:: 1 + len(case.strangers) // count]
        sets.append((STRANGER, "clean", clean, None))
    sets += [(JUNK, row, images, None) for row, images in junk(case, min(count // 4, 40)).items()]
    model, cues, batches = classifier._model(), [], []
    for kind, row, images, truth in sets:
        for rows in np.array_split(np.arange(len(images)), 1 + len(images) // 64):
            found = infer(model, classifier.scale_.normalise(images[rows]))
            labels = classifier.classes_[found.scores.argmax(axis=1)]
            right = np.zeros(len(rows), bool) if truth is None else labels == truth[rows]
            cues.append(cues_of(model, found))
            batches.append((right, np.full(len(rows), kind), np.full(len(rows), row)))
    return Observed(joined(cues), *map(np.concatenate, zip(*batches, strict=True)))


def joined(cues: list[dict[str, Array]]) -> dict[str, Array]:
    return {name: np.concatenate([each[name] for each in cues]) for name in cues[0]}


def fit(cases: list[Observed]) -> Weights:
    """Maximum likelihood, in which junk should get no certainty and a member the right amount."""
    kinds, right = (np.concatenate([getattr(c, f) for c in cases]) for f in ("kinds", "right"))
    cues = joined([case.cues for case in cases])
    factors = [confidence.PRESENT, confidence.RIGHT]
    counts = np.select([kinds == MEMBER, kinds == JUNK], [1, JUNK_WEIGHT])
    sizes = [len(case.right) for case in cases]
    counts = counts / np.sqrt(np.repeat(sizes, sizes))  # so that a small case counts too
    present, sure = _fit_product(factors, cues, right, counts)
    shares = []
    for case in cases:
        members, strangers = case.right, case.kinds == STRANGER
        share = members / members.sum() + STRANGER_ODDS * strangers / max(strangers.sum(), 1)
        shares.append(share * strangers.any())
    cues["right"] = log_odds(sure, cues)
    (known,) = _fit_product([confidence.KNOWN], cues, right, np.concatenate(shares))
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
    named = case.cues | {"right": log_odds(weights.right, case.cues)}
    present = expit(log_odds(weights.present, named))
    certainty = present * expit(named["right"])
    probability = certainty + (1 - certainty) * np.exp(-case.cues["classes"])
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
        weights = fit(list(cases.values()))
        for name, factor in weights._asdict().items():
            print(f"{name.upper()} = {factor}\n")
        apart = {}
        for name, source in DEVELOPMENT.items():
            others = [cases[other] for other in DEVELOPMENT if DEVELOPMENT[other] != source]
            apart[name] = measure(cases[name], fit(others))
        report("With weights fitted to the other data sets", apart)
    report("Confidence", {name: measure(case, weights) for name, case in cases.items()})


if __name__ == "__main__":
    main({name: observe(name) for name in DEVELOPMENT}, "--fit" in sys.argv)
