"""The damaged test sets as PNG and `.npz` files, for other tools."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from corruptbench.atomic import replacing, write_whole
from corruptbench.corruptions.base import Damaged
from corruptbench.datasets.base import Dataset
from corruptbench.formats.image_file import FILE_SCALE, as_png
from corruptbench.formats.scales import Intake
from corruptbench.pipeline.stages import Stages
from corruptbench.report.escape import for_csv, for_file_name


def export(stages: Stages, folder: Path) -> None:
    """A folder for each draw of each row that was computed, and `index.csv` to list them."""
    plan = stages.plan
    index: dict[str, tuple[str, int]] = {}
    for row, repeat in plan.draws():
        if (damaged := stages.cache.read(plan.corrupted(row, repeat), Damaged)) is None:
            continue
        name = for_file_name(row.label) + (f"_draw{repeat + 1}" if repeat else "")
        while name in index:
            name += "_"
        _write_set(folder / name, plan.data, damaged)
        index[name] = row.label, repeat + 1
    lines = [(name, *about) for name, about in index.items()]
    _write_csv(folder / "index.csv", ("folder", "corruption", "draw"), lines)


def _write_set(folder: Path, data: Dataset, damaged: Damaged) -> None:
    images = data.scale.denormalise(damaged.images)
    intake, labels = data.intake or Intake(data.scale), data.test.classes[data.test.labels]
    lines = []
    for number, (image, mask, label) in enumerate(zip(images, damaged.mask, labels, strict=True)):
        name = f"{number:0{len(str(len(images) - 1))}}.png"
        write_whole(folder / "images" / name, as_png(intake.to_file(image)))
        write_whole(folder / "masks" / name, as_png(mask * FILE_SCALE.high))
        lines.append((f"images/{name}", label, f"masks/{name}"))
    arrays: dict[str, Any] = {"images": images, "masks": damaged.mask, "labels": labels}
    if data.train.groups.any():
        arrays["groups"] = data.test.groups
    with replacing(folder / "arrays.npz") as temporary, temporary.open("wb") as stream:
        np.savez_compressed(stream, **arrays)
    _write_csv(folder / "labels.csv", ("path", "label", "mask"), lines)


def _write_csv(path: Path, header: Sequence[str], lines: Iterable[Sequence[object]]) -> None:
    text = io.StringIO()
    rows = ([for_csv(str(cell)) for cell in line] for line in [header, *lines])
    csv.writer(text, lineterminator="\n").writerows(rows)
    write_whole(path, text.getvalue().encode())
