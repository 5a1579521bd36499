"""Gathering what the report needs from the cache. Nothing is computed here."""

import shlex
from collections.abc import Callable
from typing import Any

from corruptbench.config.schema import Column, Row
from corruptbench.corruptions.base import Damaged
from corruptbench.errors import InputError
from corruptbench.methods.predictions import Predictions, join
from corruptbench.pipeline.plan import Plan
from corruptbench.pipeline.work import Pictures
from corruptbench.report.results import Results
from corruptbench.store.cache import Cache, Entry


def collect(
    plan: Plan,
    cache: Cache,
    arguments: list[str],
    failure: Callable[[Column, Row], str | None] = lambda column, row: None,
) -> Results:
    """`arguments` are the user's, for naming the command that would compute what is missing."""

    def read(entry: Entry, kind: Any, what: str) -> Any:
        if (value := cache.read(entry, kind)) is None:
            command = shlex.join(["corruptbench", "infer", *arguments])
            raise InputError(f"the cache lacks {what}; run `{command}` first")
        return value

    def damaged(row: Row) -> Damaged:
        return read(plan.corrupted(row, 0), Damaged, f"the images of {row.label}")

    predictions, failures, pictures = {}, {}, {}
    for column in plan.config.columns:
        for row in plan.config.rows:
            if cause := failure(column, row):
                failures[row.label, column.label] = cause
                continue
            what = f"the predictions of {column.label} on {row.label}"
            predictions[row.label, column.label] = [
                join([read(entry, Predictions, what) for entry in plan.chunks(column, row, repeat)])
                for repeat in range(plan.config.draws(row))
            ]
        if (entry := plan.pictures(column)) and (drawn := cache.read(entry, Pictures)):
            pictures[column.label] = {t.item().decode(): images for t, images in drawn.pictures}
    return Results(plan.config, plan.data, predictions, failures, pictures, plan.shown, damaged)
