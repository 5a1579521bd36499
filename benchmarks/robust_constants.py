"""Choose Robust's constants on images held out of training sets, and show what each is worth.

Usage: python -m benchmarks.robust_constants [NAME ...]

Each constant in turn is halved and doubled. A change is kept if it lowers the error by more
than 2.5 standard errors, so a run that keeps none confirms `constants.py`.
"""

import sys
from functools import cache, lru_cache

import numpy as np

from benchmarks import robust_cases
from benchmarks.measuring import show
from corruptbench import RobustClassifier
from corruptbench.images import Array
from corruptbench.methods.robust.constants import Constants

CASES = {"usps": 30, "mnist": 40, "pie": 6, "characters": 12, "digits": 60, "yaleb": 5}  # a row
TRAINING = "warp_stretch", "warp_turn", "edge_blur", "edge_cell", "ridge"
BUDGETS = Constants._fields[Constants._fields.index("shortlist") :]
load_case = cache(robust_cases.load_case)


@cache
def trials(name: str) -> tuple[Array, Array]:
    case = load_case(name)
    _, taken, images = zip(*case.damaged(case.held_out, CASES[name]), strict=True)
    return np.concatenate(images), case.truth[np.concatenate(taken)]


@lru_cache(3 * len(CASES))
def trained(name: str, constants: Constants) -> RobustClassifier:
    case, classifier = load_case(name), RobustClassifier()
    classifier._constants = constants
    return classifier.fit(case.train, case.labels)


def errors(constants: Constants) -> list[Array]:
    """For each case, whether each image is labelled wrongly."""
    training = Constants(**{name: getattr(constants, name) for name in TRAINING})
    wrong = []
    for name in CASES:
        classifier, (images, truth) = trained(name, training), trials(name)
        classifier._constants = constants
        wrong.append(classifier.predict(images) != truth)
    return wrong


def rise(after: list[Array], before: list[Array]) -> tuple[float, float]:
    """Of the mean error, in points, and its standard error."""
    changes = 100.0 * np.concatenate(after) - 100.0 * np.concatenate(before)
    return changes.mean(), changes.std() / len(changes) ** 0.5


def main(names: list[str]) -> None:
    constants = Constants()
    wrong, lines = errors(constants), [["constant", "was", "halved", "doubled", "chosen"]]
    for name in names or [name for name in Constants._fields if name not in BUDGETS]:
        value = getattr(constants, name)
        others = [constants._replace(**{name: type(value)(value * f)}) for f in (0.5, 2)]
        found = [errors(other) for other in others]
        rises = [rise(other, wrong) for other in found]
        best = int(rises[1] < rises[0])
        if rises[best][0] < -2.5 * rises[best][1]:
            constants, wrong = others[best], found[best]
        changes = [f"{mean:+.2f} ± {error:.2f}" for mean, error in rises]
        lines.append([name, f"{value:g}", *changes, f"{getattr(constants, name):g}"])
        print(*lines[-1], file=sys.stderr)
    show("The change in the mean error, in points", lines)
    show("Error, %", [list(CASES), [f"{100 * each.mean():.1f}" for each in wrong]])


if __name__ == "__main__":
    main(sys.argv[1:])
