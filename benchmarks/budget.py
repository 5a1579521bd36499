"""Whether the 95% intervals under a `budget` cover the truth, which is a whole table's figure.

    corruptbench run cifar10-c --method ResNet-20 --method "Median + ResNet-20" --out whole
    python -m benchmarks.budget whole/predictions.csv.gz

Each draw takes a folder of test images at random, spreads the budget over the rows as a run would,
and looks the answers up.
"""

import sys

import numpy as np
import pandas as pd

from benchmarks.measuring import show
from corruptbench.config.budget import ring_of, spread
from corruptbench.images import Array
from corruptbench.report.analysis.statistics import Estimate, Term

DRAWS = 2000
CASES = ((10_000, 3000), (10_000, 750), (1000, 3000), (200, 3000))  # images, and budget


def read(path: str) -> tuple[Array, Array]:
    """The images' classes, and two columns' scores as (2, damaged rows, images)."""
    lines = pd.read_csv(path).query("corruption != 'clean'")
    names = ("method", "corruption", "index")
    places = tuple(pd.factorize(lines[name])[0] for name in names)
    scores = np.zeros([place.max() + 1 for place in places])
    scores[places] = lines["label"] == lines["truth"]
    return pd.factorize(lines.drop_duplicates("index")["truth"])[0], scores[:2]


def coverage(labels: Array, scores: Array, images: int, budget: int) -> list[str]:
    rng, rows = np.random.default_rng(0), scores.shape[1]
    quantities = scores[0], scores[1] - scores[0]
    _, samples = spread(budget, [1] * rows)
    intervals = np.empty((2, DRAWS, 2))
    for draw in range(DRAWS):
        folder = rng.choice(len(labels), images, replace=False)
        ring = folder[ring_of(labels[folder], draw)]
        chosen = [sample.choose(ring) for sample in samples]
        mean, difference = (
            Estimate.of([Term(1 / rows, own, values[r, own][None]) for r, own in enumerate(chosen)])
            for values in quantities
        )
        intervals[:, draw] = mean.share_interval(), difference.difference_interval()
    figures = []
    for values, (low, high) in zip(quantities, intervals.transpose(0, 2, 1), strict=True):
        covered = (low <= values.mean()) & (values.mean() <= high)
        figures += [f"±{50 * np.mean(high - low):.2f}", f"{100 * covered.mean():.1f}"]
    return [f"{images:,}", f"{budget:,}", *figures]


def main() -> None:
    labels, scores = read(sys.argv[1])
    header = ["test images", "budget", "mean", "covered, %", "difference", "covered, %"]
    lines = [coverage(labels, scores, *case) for case in CASES]
    show(f"Intervals under a budget, over {DRAWS:,} draws", [header, *lines])


if __name__ == "__main__":
    main()
