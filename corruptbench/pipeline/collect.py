"""Gathering what the report needs from the cache. Nothing is computed here."""

import shlex
from typing import Any

from corruptbench.columns.predictions import Predictions, join
from corruptbench.config.schema import Column, Row
from corruptbench.corruptions.base import Damaged
from corruptbench.errors import InputError
from corruptbench.pipeline.stages import Stages
from corruptbench.pipeline.work import Pictures
from corruptbench.report.results import Results


def collect(stages: Stages, arguments: list[str]) -> Results:
    """`arguments` are the user's, for naming the command that would compute what is missing."""
    plan = stages.plan

    def required(value: Any, what: str) -> Any:
        if value is None:
            command = shlex.join(["corruptbench", "infer", *arguments])
            raise InputError(f"the cache lacks {what}; run `{command}` first")
        return value

    def damaged(row: Row) -> Damaged:
        found = stages.cache.read(plan.corrupted(row, 0), Damaged)
        return required(found, f"the images of {row.label}")

    def draw(column: Column, row: Row, repeat: int) -> Predictions:
        what = f"the predictions of {column.label} on {row.label}"
        chunks = plan.chunks(column, row, repeat)
        return join([required(stages.output(entry, Predictions), what) for entry in chunks])

    predictions, failures, pictures = {}, {}, {}
    for column in plan.config.columns:
        for row in plan.config.rows:
            if cause := stages.failure(column, row):
                failures[row.label, column.label] = cause
                continue
            repeats = range(plan.config.draws(row))
            predictions[row.label, column.label] = [draw(column, row, r) for r in repeats]
        if (entry := plan.pictures(column)) and (drawn := stages.output(entry, Pictures)):
            pictures[column.label] = {t.item().decode(): images for t, images in drawn.pictures}
    return Results(plan.config, plan.data, predictions, failures, pictures, plan.shown, damaged)
