"""The public corruptions against what their authors' generators do to the same images.

    python -m benchmarks.corruption_fidelity SAMPLES [--accuracies]

SAMPLES holds reference-cells.csv and the photographs in imagenet/. The exit code is 1 on a miss.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from scipy import stats

from benchmarks.measuring import show
from corruptbench import corrupt
from corruptbench.corruptions import CORRUPTIONS
from corruptbench.corruptions.suites import SUITES
from corruptbench.datasets import DATASETS
from corruptbench.engine.collect import collect
from corruptbench.engine.request import Request
from corruptbench.engine.session import open_stages
from corruptbench.images import Array
from corruptbench.io.downloads import Downloader
from corruptbench.settings import load_kind
from corruptbench.store.cache import Cache

STATISTICS = ("rms", "mean", "roughness")
DRAWS = {"cifar10-c": 2, "mnist-c": 2, "imagenet-c": 12}  # enough images to estimate the error
# Where the exact result is a whole level, the generators' own rounding error decides whether it is
# truncated to the level below. So a kind that draws nothing may differ by this many levels.
TIES = 0.1
LAST_DIGIT = 0.0005  # of the reference's figures
FALSE_ALARMS = 0.05  # the chance of any miss in a whole table of faithful kinds


def photographs(samples: Path, count: int) -> Array:
    """As ImageNet-C starts from them: 256 on the short side, and then the central 224×224."""
    images = []
    for path in sorted((samples / "imagenet").glob("*/*.JPEG"))[:count]:
        picture = Image.open(path).convert("RGB")
        size = [int(256 * side / min(picture.size)) for side in picture.size]
        left, top = (round((side - 224) / 2) for side in size)
        resized = picture.resize(size, Image.Resampling.BILINEAR)
        images.append(np.asarray(resized.crop((left, top, left + 224, top + 224))))
    return np.stack(images)


def clean_images(suite: str, samples: Path, count: int) -> Array:
    if suite == "imagenet-c":
        return photographs(samples, count)
    source = load_kind(DATASETS, suite.removesuffix("-c"))(test_limit=int(count))
    return (
        source.open(Downloader(Cache.default().downloads).fetch).test.pixels.read().astype(np.uint8)
    )


def per_image(damaged: Array, clean: Array) -> Array:
    """(3, n): the mean square change, the mean level, and the mean step between neighbours."""
    values = damaged.astype(np.float32)
    measures = [(values - clean) ** 2, values, np.abs(np.diff(values, axis=2))]
    return np.array([measure.mean(axis=(1, 2, 3)) for measure in measures], dtype=float)


def measure(clean: Array, kind: str, settings: dict[str, int], draws: int) -> tuple[Array, Array]:
    """The statistics, and the standard errors of their differences from one other draw."""
    draws = draws if load_kind(CORRUPTIONS, kind)().random else 1
    drawn = np.array(
        [per_image(corrupt(clean, kind, seed=seed, **settings), clean) for seed in range(draws)]
    )
    values, errors = drawn.mean(axis=(0, 2)), np.zeros(3)
    if draws > 1:
        errors = np.sqrt(drawn.var(axis=0, ddof=1).mean(axis=1) / len(clean) * (1 + 1 / draws))
    values[0] = np.sqrt(values[0])
    errors[0] /= 2 * values[0]
    return values, errors


def pixel_statistics(reference: pd.DataFrame, samples: Path) -> pd.DataFrame:
    found = []
    for suite, cells in reference[reference.name != "identity"].groupby("suite"):
        clean = clean_images(suite, samples, cells.n.max())
        for cell in cells.to_dict("records"):
            settings = {} if pd.isna(cell["severity"]) else {"severity": int(cell["severity"])}
            values, errors = measure(clean, f"{suite}/{cell['name']}", settings, DRAWS[suite])
            label = " ".join([cell["name"], *map(str, settings.values())])
            for name, value, error in zip(STATISTICS, values, errors, strict=True):
                rounding = LAST_DIGIT if errors.any() else TIES
                found.append((suite, label, name, value, cell[name], error, rounding))
    return _judged(found)


def accuracies(reference: pd.DataFrame) -> pd.DataFrame:
    """ResNet-20 in the bundled table, scored on the reference's images: the first 2,000."""
    request = Request("cifar10-c", methods=("ResNet-20",))
    with open_stages(request) as stages:
        stages.infer()
    results, found = collect(stages, request.arguments), []
    for cell in reference.query("suite == 'cifar10-c'").itertuples():
        if cell.name in SUITES["cifar10-c"].scored:
            label = f"{cell.name} {cell.severity:.0f}"
            ours = 100 * results.correct(label, "ResNet-20")[: cell.n].mean()
            error = np.sqrt(ours * (100 - ours) / cell.n)
            found.append((cell.suite, label, "resnet20", ours, cell.resnet20, error, 0))
    return _judged(found)


def _judged(found: list[tuple]) -> pd.DataFrame:
    columns = ["suite", "cell", "statistic", "ours", "theirs", "error", "rounding"]
    table = pd.DataFrame(found, columns=columns)
    table["gap"] = (table.ours - table.theirs).abs()
    limit = stats.norm.isf(FALSE_ALARMS / 2 / len(table))
    table["missed"] = table.gap > limit * table.error + table.rounding
    return table


def report(table: pd.DataFrame) -> None:
    rows = [["suite", "statistics", "met", "random: within 2 errors", "fixed: largest gap"]]
    for suite, part in table.groupby("suite"):
        random, fixed = part[part.error > 0], part[part.error == 0]
        close = f"{(random.gap <= 2 * random.error).mean():.1%}" if len(random) else ""
        largest = f"{fixed.gap.max():.3f}" if len(fixed) else ""
        rows.append([suite, str(len(part)), str((~part.missed).sum()), close, largest])
    show("Against the generators", rows)
    if table.missed.any():
        print(table[table.missed].round(3).to_string(index=False), end="\n\n")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=Path)
    parser.add_argument("--only", default="", help="a pattern for suite/name")
    parser.add_argument("--accuracies", action="store_true", help="compare ResNet-20's instead")
    parser.add_argument("--out", type=Path, help="write every comparison to this CSV file")
    options = parser.parse_args()
    reference = pd.read_csv(options.samples / "reference-cells.csv")
    reference = reference[(reference.suite + "/" + reference.name).str.contains(options.only)]
    if options.accuracies:
        table = accuracies(reference)
        print(f"mean of {len(table)}: {table.ours.mean():.2f} against {table.theirs.mean():.2f}\n")
    else:
        table = pixel_statistics(reference, options.samples)
    report(table)
    if options.out:
        table.round(4).to_csv(options.out, index=False)
    return int(table.missed.any())


if __name__ == "__main__":
    sys.exit(main())
