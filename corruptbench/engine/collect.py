"""Gathering what the report needs from the cache. No model is run here."""

import shlex
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from corruptbench.columns.base import Training
from corruptbench.columns.class_order import better_order
from corruptbench.columns.predictions import Predictions, join
from corruptbench.config.schema import Column, Config, Row
from corruptbench.engine.plan import Plan, Run
from corruptbench.engine.stages import Stages
from corruptbench.engine.work import Pictures
from corruptbench.errors import InputError
from corruptbench.images import Array
from corruptbench.report.results import Results, RowImages


def collect(stages: Stages, arguments: list[str]) -> Results:
    """`arguments` are the user's, for naming the command that would compute what is missing."""
    plan, config = stages.plan, _with_comparability(stages.plan)

    def missing(what: str) -> InputError:
        command = shlex.join(["corruptbench", "infer", *arguments])
        return InputError(f"the cache lacks the predictions of {what}; run `{command}` first")

    def joined(column: Column, run: Run) -> Predictions:
        chunks = [stages.outputs.answer(entry, Predictions) for entry in run.chunks]
        if any(chunk is None for chunk in chunks):
            raise missing(f"{column.label} on {run.row.label}")
        return join([chunk for chunk in chunks if chunk is not None])

    predictions, failures = {}, {}
    for column in config.columns:
        is_checked = all(stages.is_checked(column, model) for model in plan.models(column))
        if row := _row_to_judge_order(stages, column):
            _check_order(stages, column, row, joined(column, plan.cell(column, row)[0][0]))
        for row in config.rows:
            if cause := stages.failure(column, row):
                failures[row.label, column.label] = cause
            else:
                cell = [[joined(column, run) for run in runs] for runs in plan.cell(column, row)]
                predictions[row.label, column.label] = cell
                if not is_checked:
                    raise missing(f"{column.label} on clean images")
    rows = {row.label: _row_images(stages, row) for row in config.rows}
    pictures = {c.label: drawn for c in config.columns if (drawn := _pictures(stages, c))}
    training = {column.label: _training(stages, column) for column in config.columns}
    notes = {label: found.notes for label, found in training.items() if found.notes}
    chosen = {label: found.chosen for label, found in training.items() if found.chosen}
    inputs = {column.label: plan.models(column)[0].recipe.input for column in config.columns}
    return Results(config, plan.data, rows, predictions, failures, pictures, notes, chosen, inputs)


def _with_comparability(plan: Plan) -> Config:
    """A published figure is about the whole test set, of which a stored row may hold a part."""
    config, published, whole = plan.config, plan.config.published, len(plan.data.test)
    for row in config.rows:
        held = len(plan.bound(row).positions)
        if row.label in published.accuracy and held < whole and not published.not_comparable:
            cause = f"the row {row.label} has {held:,} of the {whole:,} test images."
            return replace(config, published=replace(published, not_comparable=cause))
    return config


def _row_to_judge_order(stages: Stages, column: Column) -> Row | None:
    """For a frozen column: a clean row or, if it was not tried on clean images, the cleanest."""
    if column.method.parts() or column.repair:
        return None
    was_tried = stages.plan.models(column)[0].column.is_checked
    rows = [row for row in stages.plan.config.rows if not (was_tried and row.kinds)]
    answered = (row for row in rows if not stages.failure(column, row))
    return min(answered, key=lambda row: len(row.kinds), default=None)


def _check_order(stages: Stages, column: Column, row: Row, answers: Predictions) -> None:
    """A whole row shows what a sample cannot, such as one pair swapped among many classes."""
    clean = stages.plan.bound(row).clean
    if order := better_order(clean.labels, answers.labels, clean.classes):
        pairs = zip(clean.classes.tolist(), clean.classes[order.meanings].tolist(), strict=True)
        moves = [f"{said} meant {meant}" for said, meant in pairs if said != meant]
        cause = (
            f"its classes are in another order: {order.evidence} if {', '.join(moves):.400}. Mend "
            "a network's `classes`, or a file's labels"
        )
        for model in stages.plan.models(column):
            stages.outputs.fail(model.key, column.label, cause)


def _row_images(stages: Stages, row: Row) -> RowImages:
    bound = stages.plan.bound(row)
    damaged = partial(bound.read, 0)
    return RowImages(bound.clean, bound.positions, bound.shown, damaged)


def _pictures(stages: Stages, column: Column) -> dict[str, Array]:
    entry = stages.plan.models(column)[0].pictures
    drawn = entry and stages.outputs.answer(entry, Pictures)
    return {title.item().decode(): images for title, images in drawn.pictures} if drawn else {}


class _OnDemand(dict[str, Any]):
    """Parts can be large, so they are not read for a column that has nothing to say of them."""

    def __init__(self, read: Callable[[], dict[str, Any]]) -> None:
        self._read = read

    def __missing__(self, name: str) -> Any:
        self.update(self._read())
        return self.get(name)


def _training(stages: Stages, column: Column) -> Training:
    """The notes of all its models, and the choices of the first."""
    described = [
        model.column.describe_training(_OnDemand(partial(stages.parts, model)))
        for model in stages.plan.models(column)
        if all(map(stages.outputs.has, model.parts.values()))
    ]
    notes = dict.fromkeys(note for training in described for note in training.notes)
    return Training(list(notes), described[0].chosen if described else {})
