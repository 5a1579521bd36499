"""The files that scripts read: summary.json and predictions.csv.gz."""

import gzip
import json
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import Any

from corruptbench.config.schema import Row
from corruptbench.io.atomic import replacing
from corruptbench.report.analysis.breaking import breaks_at, clean_row
from corruptbench.report.analysis.cells import Cells
from corruptbench.report.analysis.differences import compared
from corruptbench.report.analysis.gate import rows_of_mean
from corruptbench.report.analysis.means import mean_accuracy
from corruptbench.report.analysis.summary import by_family
from corruptbench.report.results import Results
from corruptbench.report.text.escape import csv_text, for_csv


def summary_json(results: Results, cells: Cells) -> str:
    """A figure that needs a failed cell is null."""
    labels = [column.label for column in results.config.columns]
    differences = compared(results, rows_of_mean(results.config))
    comparisons = [
        {
            "first": first,
            "second": second,
            "difference": round(found.value, 2),
            "interval": [round(found.low, 2), round(found.high, 2)],
            "p": found.p,
        }
        for first, second in combinations(labels, 2)
        if (found := differences.get((first, second)))
    ]
    methods = {label: _method(results, cells, label) for label in labels}
    summary = {"methods": methods, "comparisons": comparisons}
    return json.dumps(summary, indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def _method(results: Results, cells: Cells, column: str) -> dict[str, Any]:
    def accuracy(rows: list[Row]) -> float | None:
        found = mean_accuracy(results, rows, column)
        return round(found.value, 2) if found else None

    config, clean = results.config, clean_row(results.config)
    mean = mean_accuracy(results, rows_of_mean(config), column)
    return {
        "clean": accuracy([clean]) if clean else None,
        "mean": mean and round(mean.value, 2),
        "interval": mean and [round(mean.low, 2), round(mean.high, 2)],
        "families": {name: accuracy(rows) for name, rows in by_family(config).items()},
        "breaks_at": {
            name: row and (row.label if row.severity is None else row.severity)
            for name, (row, _) in breaks_at(config, cells, column).items()
        },
    }


def write_predictions(path: Path, results: Results) -> None:
    """The same answers give the same bytes: the archive holds no date."""
    with (
        replacing(path) as temporary,
        temporary.open("wb") as file,
        gzip.GzipFile("predictions.csv", "wb", 3, file, mtime=0) as packed,
    ):
        for text in _predictions(results):
            packed.write(text.encode(errors="backslashreplace"))


def _predictions(results: Results) -> Iterator[str]:
    """The text of one run at a time. `seed` and `draw` are added if a cell has several."""
    runs = [len(results.runs(*cell)) for cell in results.predictions]
    further = ["seed", "draw"] if max(runs, default=1) > 1 else []
    yield csv_text([["method", "corruption", "index", "truth", "label", "probability", *further]])
    names = [*map(_field, results.data.test.classes.tolist()), ""]  # `NO_CLASS` is -1
    for (row, column), seeds in results.predictions.items():
        images, start = results.rows[row], f"{_field(column)},{_field(row)}"
        indices = results.data.test_positions[images.positions].tolist()
        truths = images.clean.labels.tolist()
        for seed, draws in enumerate(seeds, results.config.seed):
            for draw, run in enumerate(draws, 1):
                end = f",{seed},{draw}\n" if further else "\n"
                sure = [f"{p:.6g}" for p in run.confidence.tolist()] or [""] * len(indices)
                lines = zip(indices, truths, run.labels.tolist(), sure, strict=True)
                yield "".join(
                    f"{start},{index},{names[truth]},{names[label]},{probability}{end}"
                    for index, truth, label, probability in lines
                )


def _field(text: str) -> str:
    return csv_text([[for_csv(text)]]).removesuffix("\n")
