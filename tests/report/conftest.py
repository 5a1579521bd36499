import json

import numpy as np
import pytest

from corruptbench.columns.predictions import Predictions, area_under_roc
from corruptbench.config.load import load_config
from corruptbench.corruptions.drawing import Draw, damage
from corruptbench.corruptions.noise import Gaussian
from corruptbench.datasets.base import Dataset, image_set
from corruptbench.images import PixelScale
from corruptbench.report.analysis.cells import measure
from corruptbench.report.results import Results, RowImages
from corruptbench.report.write import claim_report, write_report

ROWS = {"clean": {"kind": "none"}, "noisy": {"kind": "impulse", "rate": 0.3}}


def invent_results(
    folder,
    rows=ROWS,
    columns=("A", "B"),
    classes=("a", "b", "c", "d"),
    shape=(8, 8),
    channels=1,
    each=5,
    accuracy=None,
    restoring=("B",),
    labels_only=(),
    failed=(),
    missing=False,
    pictures=None,
    change=1.0,
    **settings,
):
    """Results with a real config and real damage, and predictions of a chosen accuracy.

    An accuracy may be a list, with one for each seed. A column that restores gives back the clean
    image plus 0.1, and the true mask times `change`.
    A suite's rows are all Gaussian noise, which packs worst.
    """
    methods = columns if isinstance(columns, dict) else {c: {"kind": "gmm"} for c in columns}
    tree = {"dataset": "digits", "methods": methods, **({"corruptions": rows} if rows else {})}
    (folder / "made.yaml").write_text(json.dumps(tree | settings, ensure_ascii=False), "utf-8")
    config, rng = load_config(str(folder / "made.yaml")), np.random.default_rng(0)
    count = len(classes) * each
    labels = np.arange(count) % len(classes)
    images = rng.uniform(-0.8, 0.8, (count, *shape, channels)).astype(np.float32)
    if missing:
        images[:, 0, 2:4] = np.nan
    test = image_set(images, labels, np.array(classes), PixelScale(-1, 1))
    shown = np.arange(min(10, count))[::-1]  # not in the stored order
    damaged = {
        row.label: damage(
            Gaussian() if row.suite and row.kinds else row.source,
            images,
            np.arange(count),
            Draw(place if row.suite else 0, "test", 0),
        )
        for place, row in enumerate(config.rows)
    }

    def predict(row, column, seed):
        percent = np.broadcast_to((accuracy or {}).get((row.label, column), 70), config.seeds)[seed]
        right = np.arange(count) < round(percent * count / 100)
        given = np.where(
            right, labels, (labels + rng.integers(1, len(classes), count)) % len(classes)
        )
        error_probability = (
            np.empty(0) if column in labels_only else rng.uniform(0, 0.6, count) ** (1 + 3 * right)
        )
        answer = given, error_probability, 0.5, np.empty(0)
        if column not in restoring:
            return Predictions(*answer, *[np.empty(0)] * 4)
        restored, mask = images + 0.1, damaged[row.label].mask
        kept = np.isin(np.arange(count), [*shown, *np.flatnonzero(~right)[-6:]])
        error, flat = ((restored - images) ** 2).mean(axis=(1, 2, 3)), mask.reshape(count, -1)
        area = area_under_roc(flat * 1.0, flat)
        unrepaired = ((damaged[row.label].images - images) ** 2).mean(axis=(1, 2, 3))
        return Predictions(
            *answer,
            *(error, area, restored[kept], mask[kept] * change),
            is_shown=kept,
            unrepaired_error=unrepaired,
        )

    predictions = {
        (row.label, column): [
            [predict(row, column, seed) for _ in range(config.draws(row))]
            for seed in range(config.seeds)
        ]
        for column in columns
        for row in config.rows
        if (row.label, column) not in failed
    }
    failures = {name: f"{name[1]} failed: it raised" for name in failed}
    bound = {
        label: RowImages(test, np.arange(count), shown, lambda i, d=drawn: d._make(a[i] for a in d))
        for label, drawn in damaged.items()
    }
    return Results(config, Dataset(test, test, {}), bound, predictions, failures, pictures or {})


@pytest.fixture
def invent(tmp_path):
    return lambda **options: invent_results(tmp_path, **options)


@pytest.fixture
def write(tmp_path):
    def write(results, name="out"):
        folder = claim_report(tmp_path / name, results.config)
        write_report(folder, results, measure(results), {"load": 0.1}, ["made.yaml"])
        return tmp_path / name

    return write
