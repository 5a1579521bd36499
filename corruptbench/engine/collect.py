"""Gathering what the report needs from the cache. No model is run here."""

import logging
import shlex
from dataclasses import replace
from functools import cache, partial

from corruptbench.columns.base import Training
from corruptbench.columns.class_order import misordered
from corruptbench.columns.predictions import Predictions, join
from corruptbench.config.schema import Column, Config, Row
from corruptbench.engine.plan import Plan, Run
from corruptbench.engine.stages import Stages
from corruptbench.engine.work import Pictures
from corruptbench.errors import InputError
from corruptbench.images import Array
from corruptbench.report.results import Results, RowImages

log = logging.getLogger(__name__)


def collect(stages: Stages, arguments: list[str]) -> Results:
    """`arguments` are the user's, for naming the command that would compute what is missing."""
    plan, config = stages.plan, _with_comparability(stages.plan)

    def joined(column: Column, run: Run) -> Predictions:
        chunks = [stages.outputs.answer(entry, Predictions) for entry in run.chunks]
        if any(chunk is None for chunk in chunks):
            command = shlex.join(["corruptbench", "infer", *arguments])
            what = f"the predictions of {column.label} on {run.row.label}"
            raise InputError(f"the cache lacks {what}; run `{command}` first")
        return join([chunk for chunk in chunks if chunk is not None])

    predictions, failures = {}, {}
    for column in config.columns:
        for row in config.rows:
            if cause := stages.failure(column, row):
                failures[row.label, column.label] = cause
            else:
                cell = [[joined(column, run) for run in runs] for runs in plan.cell(column, row)]
                predictions[row.label, column.label] = cell
    rows = {row.label: _row_images(stages, row) for row in config.rows}
    pictures = {c.label: drawn for c in config.columns if (drawn := _pictures(stages, c))}
    training = {column.label: _training(stages, column) for column in config.columns}
    notes = {label: found.notes for label, found in training.items() if found.notes}
    chosen = {label: found.chosen for label, found in training.items() if found.chosen}
    results = Results(config, plan.data, rows, predictions, failures, pictures, notes, chosen)
    for column in config.columns:
        if not column.method.parts() and (warning := _class_order(results, column)):
            log.warning("%s: %s", column.label, warning)
            notes[column.label] = [warning]
    return results


def _with_comparability(plan: Plan) -> Config:
    """A published figure is about the whole test set, of which a stored row may hold a part."""
    config, published, whole = plan.config, plan.config.published, len(plan.data.test)
    for row in config.rows:
        held = len(plan.bound(row).positions)
        if row.label in published.accuracy and held < whole and not published.not_comparable:
            cause = f"the row {row.label} has {held:,} of the {whole:,} test images."
            return replace(config, published=replace(published, not_comparable=cause))
    return config


def _class_order(results: Results, column: Column) -> str | None:
    """Judged on the cleanest row there is."""
    for row in sorted(results.config.rows, key=lambda row: len(row.kinds)):
        if runs := results.runs(row.label, column.label):
            clean = results.rows[row.label].clean
            return misordered(clean.labels, runs[0].labels, clean.classes)
    return None


def _row_images(stages: Stages, row: Row) -> RowImages:
    bound = stages.plan.bound(row)
    damaged = partial(bound.read, 0, read_block=stages.outputs.block)
    return RowImages(bound.clean, bound.positions, bound.shown, damaged)


def _pictures(stages: Stages, column: Column) -> dict[str, Array]:
    entry = stages.plan.models(column)[0].pictures
    drawn = entry and stages.outputs.answer(entry, Pictures)
    return {title.item().decode(): images for title, images in drawn.pictures} if drawn else {}


def _training(stages: Stages, column: Column) -> Training:
    """The notes of all its models, and the choices of the first."""
    described = [
        model.column.describe_training(cache(partial(stages.parts, model)))
        for model in stages.plan.models(column)
        if all(map(stages.outputs.has, model.parts.values()))
    ]
    notes = dict.fromkeys(note for training in described for note in training.notes)
    return Training(list(notes), described[0].chosen if described else {})
