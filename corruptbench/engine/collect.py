"""Gathering what the report needs from the cache. No model is run here."""

import shlex
from dataclasses import replace
from functools import partial

from corruptbench.columns.class_order import better_order
from corruptbench.columns.predictions import Predictions, join
from corruptbench.config.schema import Column, Config, Row
from corruptbench.engine.plan import Plan, Run
from corruptbench.engine.stages import Stages
from corruptbench.errors import InputError
from corruptbench.report.results import Results, RowImages


def collect(stages: Stages, arguments: list[str]) -> Results:
    """`arguments` are the user's, for naming the command that would compute what is missing."""
    plan, config = stages.plan, _with_comparability(stages.plan)

    def missing(what: str) -> InputError:
        command = shlex.join(["corruptbench", "infer", *arguments])
        return InputError(f"the cache lacks the predictions of {what}; run `{command}` first")

    def joined(column: Column, run: Run) -> Predictions:
        pieces = []
        for entry, episode in run.episodes.items():
            if (answers := stages.outputs.answer(entry, Predictions)) is None:
                raise missing(f"{column.label} on {run.row.label}")
            pieces.append(answers.take(episode.places_of(plan.bound(run.row))))
        return join(pieces)

    predictions, failures = {}, {}
    for column in config.columns:
        is_inspected = all(map(stages.is_inspected, plan.models(column)))
        if row := _row_to_judge_order(stages, column):
            _check_order(stages, column, row, joined(column, plan.cell(column, row)[0][0]))
        for row in config.rows:
            if cause := stages.failure(column, row):
                failures[row.label, column.label] = cause
            else:
                cell = [[joined(column, run) for run in runs] for runs in plan.cell(column, row)]
                predictions[row.label, column.label] = cell
                if not is_inspected:
                    raise missing(f"{column.label} on clean images")
    rows = {
        row.label: RowImages(bound.clean, bound.positions, bound.shown, partial(bound.read, 0))
        for row, bound in zip(config.rows, map(plan.bound, config.rows), strict=True)
    }
    results = Results(config, plan.data, rows, predictions, failures, {})
    for column in config.columns:
        models, label = plan.models(column), column.label
        results.inputs[label] = models[0].column.input
        if learned := [found.learned for found in map(stages.inspection, models) if found]:
            notes = (note for each in learned for note in each.notes)
            results.training_notes[label] = list(dict.fromkeys(notes))
            if learned[0].chosen:
                results.chosen[label] = learned[0].chosen
            if learned[0].pictures:
                results.pictures[label] = learned[0].pictures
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


def _row_to_judge_order(stages: Stages, column: Column) -> Row | None:
    """For a frozen column: a clean row or, if it was not tried on clean images, the cleanest."""
    if column.method.parts() or column.repair or column.adapt:
        return None
    was_tried = stages.plan.models(column)[0].column.kind.is_checked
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
            stages.outputs.fail(model.column.key, column.label, cause)
