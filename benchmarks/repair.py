"""The CIFAR-10 repairer beyond the `cifar10-c` table: families left out, and other damage.

Usage: python -m benchmarks.repair left-out | other-damage MODEL

MODEL is the saved repairer of the `cifar10-c` table.
"""

import sys
from pathlib import Path

import pandas as pd

import corruptbench
from benchmarks.measuring import show
from corruptbench.corruptions.suites import SUITES

SUITE = SUITES["cifar10-c"]
FAMILIES = list(dict.fromkeys(SUITE.scored.values()))
TEST_IMAGES = 500
OTHER_KINDS = "random-impulse dead-rows scribbles mesh stripes blocks patch baboon rotate scale"
CIFAR = {"kind": "cifar10", "test_limit": TEST_IMAGES}


def accuracies(config: dict, network: dict, **repairs: object) -> pd.DataFrame:
    """A line for each row, and a column for the network alone and after each repair."""
    methods = {"alone": network} | {name: network | {"repair": r} for name, r in repairs.items()}
    cells = corruptbench.run(config | {"methods": methods}, jobs=1, quiet=True)
    return cells.pivot_table("accuracy", "corruption", "method", sort=False)


def by_family(table: pd.DataFrame) -> pd.DataFrame:
    damaged = table.drop("clean")
    means = damaged.groupby(lambda row: SUITE.scored[row.split()[0]], sort=False).mean()
    return pd.concat([table.loc[["clean"]], damaged.mean().to_frame("mean of the 15").T, means])


def show_table(title: str, table: pd.DataFrame) -> None:
    lines = [[str(name), *(f"{value:.1f}" for value in row)] for name, row in table.iterrows()]
    show(title, [["", *table.columns], *lines])


def left_out() -> None:
    """Five quick trainings, equal but for the family that four of them lack."""
    lines = {}
    for family in FAMILIES:
        names = [name for name in SUITE.scored if SUITE.scored[name] == family]
        table = accuracies(
            {"dataset": CIFAR, "suite": {"kind": "cifar10-c", "names": names}},
            {"kind": "resnet20"},
            imitated={"steps": "quick"},
            left_out={"steps": "quick", "leave_out": family},
        )
        lines[family] = table.drop("clean").mean()
    table = pd.DataFrame(lines).T
    gains = table.sub(table["alone"], axis=0)
    table["gain kept, %"] = 100 * gains["left_out"] / gains["imitated"]
    table.loc["mean"] = table.mean()
    show_table(f"A family left out of a quick training, {TEST_IMAGES} test images", table)


def other_damage(model: Path) -> None:
    """The tuning corruptions, and our own kinds at their defaults."""
    rows = {"clean": {"kind": "none"}}
    rows |= {f"{name} 5": {"kind": f"cifar10-c/{name}", "severity": 5} for name in SUITE.tuning}
    rows |= {kind: {"kind": kind} for kind in OTHER_KINDS.split()}
    config = {"dataset": CIFAR, "corruptions": rows}
    table = accuracies(config, {"kind": "resnet20"}, median="median", repaired=model)
    show_table(f"Other damage before ResNet-20, {TEST_IMAGES} test images", table)


if __name__ == "__main__":
    parts = {"left-out": left_out, "other-damage": other_damage}
    parts[sys.argv[1]](*(Path(argument).resolve() for argument in sys.argv[2:]))
