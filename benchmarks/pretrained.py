"""The pretrained repairer, on photographs that took no part in any choice.

Usage: python -m benchmarks.pretrained PART SAMPLES [WEIGHTS]

PART is `resnet`, `vit`, `cifar`, `occluders`, `jpeg` or `time`. SAMPLES holds `photos/test`, with a
folder for each class. WEIGHTS is a saved repairer, to take the shipped one's place.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import corruptbench
from benchmarks.measuring import seconds_in_turns, show
from benchmarks.repair import accuracies, by_family, show_table
from corruptbench.columns.networks.huggingface import HuggingFace
from corruptbench.images import Domain, PixelScale

RESNET, VIT = "microsoft/resnet-50", "google/vit-base-patch16-224"
THIN = {
    "impulses": {"kind": "impulse", "rate": 1 / 3},
    "mud": {"kind": "benchmarks.damage:Mud"},
    "text": {"kind": "benchmarks.damage:Text"},
    "fence": {"kind": "benchmarks.damage:Fence"},
    "dead rows": {"kind": "dead-rows", "rate": 1 / 3},
}
SAVED = {
    f"{name}, JPEG {quality}": {
        "kind": "benchmarks.damage:Saved",
        "occluder": name,
        "quality": quality,
    }
    for quality in (90, 75)
    for name in ("mud", "text", "fence")
}


def photographs(samples: Path) -> dict:
    test = samples / "photos/test"
    return {"kind": "files", "test": test, "colour": True, "resize": 256, "crop": 224}


def imagenet_c(samples: Path, repair: str, name: str = RESNET, budget: int = 900) -> None:
    suite = {"kind": "imagenet-c", "severities": [3, 5]}
    config = {"dataset": photographs(samples), "suite": suite, "budget": budget}
    table = accuracies(config, {"kind": "huggingface", "name": name}, repaired=repair)
    for severity in "35":
        rows = table.loc[[row == "clean" or row.endswith(severity) for row in table.index]]
        show_table(f"{name}, severity {severity}", pd.concat([by_family(rows), rows[1:]]))


def cifar(samples: Path, repair: str) -> None:
    config = {"dataset": "cifar10", "suite": "cifar10-c", "budget": 30_000}
    table = accuracies(config, {"kind": "resnet20"}, repaired=repair)
    show_table("ResNet-20 on CIFAR-10-C", by_family(table))


def occluders(samples: Path, repair: str) -> None:
    rows = {**THIN, "camera noise": "benchmarks.damage:CameraNoise"}
    table = before_and_after(samples, repair, rows)
    table.loc["camera noise", "won back, %"] = np.nan  # too little is lost to take a share of
    table.loc["mean of the five"] = table.loc[list(THIN)].mean()
    show_table("Thin occluders and camera noise, before ResNet-50", table)


def jpeg(samples: Path, repair: str) -> None:
    show_table("Thin occluders in JPEG files", before_and_after(samples, repair, SAVED))


def before_and_after(samples: Path, repair: str, damaged: dict) -> pd.DataFrame:
    rows = {"clean": "none", **damaged}
    alone = {"kind": "huggingface", "name": RESNET}
    methods = {"alone": alone, "repaired": alone | {"repair": repair}}
    config = {"dataset": photographs(samples), "corruptions": rows, "methods": methods}
    config["budget"] = 120 * len(damaged)
    cells = corruptbench.run(config, jobs=1, quiet=True).set_index(["method", "corruption"])
    before, after = cells.loc["alone", "accuracy"], cells.loc["repaired"]
    won = (100 * (after["accuracy"] - before) / (before["clean"] - before))[list(damaged)]
    columns = {"alone": before, "repaired": after["accuracy"], "won back, %": won}
    columns |= {"dB before": after["psnr_unrepaired"], "dB after": after["psnr"]}
    return pd.DataFrame(columns | {"mask's area, %": 100 * after["mask_auc"]}, index=list(rows))


def time(samples: Path, repair: str) -> None:
    import torch

    torch.set_num_threads(1)
    clean = np.random.default_rng(0).random((8, 7, 7, 3), np.float32).repeat(32, 1).repeat(32, 2)
    damaged = 2 * corruptbench.corrupt(clean, "stripes", seed=0) - 1
    domain = Domain(np.array(["n01440764", "n01443537"]), (224, 224), PixelScale(0, 255), 3)
    network = HuggingFace(name=RESNET).prepare(domain, fetch=Path).weights.load("cpu")
    restorer, batches = (
        corruptbench.load(repair).repair_.open(),
        np.split(clean.transpose(0, 3, 1, 2), 2),
    )
    own, *ours = seconds_in_turns(
        lambda: [network.run(batch) for batch in batches],
        lambda: restorer(2 * clean - 1),
        lambda: restorer(damaged),
        least=10,
    )
    header = ["ResNet-50, ms", "the repairer, times that", "with pixels to fill"]
    show("224×224, one thread", [header, [f"{own / 8e-3:.0f}", *(f"{s / own:.2f}" for s in ours)]])


if __name__ == "__main__":
    parts = {
        "resnet": imagenet_c,
        "vit": lambda samples, repair: imagenet_c(samples, repair, VIT, budget=300),
        "cifar": cifar,
        "occluders": occluders,
        "jpeg": jpeg,
        "time": time,
    }
    parts[sys.argv[1]](Path(sys.argv[2]).resolve(), [*sys.argv[3:], "pretrained"][0])
