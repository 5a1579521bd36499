"""The lines under the table, as plain text: what a reader must know to read it fairly."""

from collections.abc import Iterator

import numpy as np

from corruptbench.config.columns import OTHER_FAMILIES, SAME_CORRUPTION
from corruptbench.config.schema import Config
from corruptbench.report.analysis.cells import Cells, accuracies, judge_claims
from corruptbench.report.analysis.summary import (
    against_alexnet,
    grouped,
    scored_rows,
    typical_row_size,
)
from corruptbench.report.privacy import without_data_files
from corruptbench.report.results import Results
from corruptbench.report.text.wording import TOLD_MARK, counted, listed, percent

_TRAINED_ON = {
    SAME_CORRUPTION: "Trained for each row on its own corruption, at the table's severities",
    OTHER_FAMILIES: "Trained for each row on the table's corruptions of every other family",
}
_NORMALISED_TO = {"range": "range", "standard": "mean and deviation"}
_IMAGENET_IMAGES, _IMAGENET_CLASSES = 50_000, 1000


def notes(results: Results, cells: Cells, name_files: bool = False) -> list[str]:
    """A failure's cause may name a data file, which is for the terminal and not for a report."""
    config = results.config
    shareable = str if name_files or config.illustration.names else without_data_files
    lines = [*config.notes, *protocol_notes(results, cells), *_convergence(results)]
    for column, sentences in results.training_notes.items():
        lines += [f"{column}: {shareable(sentence)}" for sentence in sentences]
    lines += _claims(config, cells)
    return lines + list(dict.fromkeys(map(shareable, results.failures.values())))


def protocol_notes(results: Results, cells: Cells) -> list[str]:
    """What the figures mean, which goes with them even into a paper."""
    published = results.config.published
    lines = [*_rows(results), *_suite(results), *_columns(results, cells)]
    if published.not_comparable:
        lines.insert(0, f"Not comparable with {published.source}: {published.not_comparable}")
    return lines


def describe_sample(results: Results) -> str:
    config, sizes = results.config, [len(images.clean) for images in results.rows.values()]
    words = [counted(max(sizes), "test image")]
    if config.budget and (size := typical_row_size(results)) < (total := len(results.data.test)):
        words = [f"Under the budget, each damaged row has {size:,} of the {total:,} test images"]
    elif min(sizes) < max(sizes):
        words = [f"From {min(sizes):,} to {max(sizes):,} test images a row"]
    if (repeats := max(map(config.draws, config.rows))) > 1:
        words.append(f"each random corruption drawn {repeats} times")
    if (seeds := max(map(len, results.predictions.values()), default=1)) > 1:
        if any(column.is_trained for column in config.columns):
            words.append(f"each trained method trained {seeds} times")
        if any(column.adapt for column in config.columns):
            words.append(f"each adapting column given {seeds} orders")
    return f"{', '.join(words)}."


def _claims(config: Config, cells: Cells) -> Iterator[str]:
    known = accuracies(cells)
    for claim, holds in judge_claims(config, known).items():
        evidence = "; ".join(
            " against ".join(f"{known[r, c]:.1f} ({c}, {r})" for r, c in (pair.higher, pair.lower))
            + f", give or take {pair.slack:g}" * bool(pair.slack)
            for pair in config.claims[claim]
        )
        yield f"Claim “{claim}” {'holds' if holds else 'does not hold'}: {evidence}."


def _rows(results: Results) -> Iterator[str]:
    config, total = results.config, len(results.data.test)
    if regenerated := [row.label for row in config.rows if row.is_regenerated]:
        yield (
            f"Regenerated, {_which_rows(config, regenerated)}: our own draws of the benchmark's "
            "corruptions, not its released files."
        )

    def holding(label: str) -> str:
        positions = results.rows[label].positions
        if len(positions) == total:
            return f"all {total:,}"
        are_first = positions[-1] == len(positions) - 1
        return f"{'the first ' * int(are_first)}{len(positions):,} of the {total:,}"

    stored = [row for row in config.rows if row.is_stored and row.kinds]
    whole = [] if config.budget else stored  # a budget takes only some of what the files hold
    for held, rows in grouped(whole, lambda row: holding(row.label)).items():
        named = _which_rows(config, [row.label for row in rows])
        yield f"The stored files hold {held} test images, for {named}."
    if results.data.copies_note:
        yield results.data.copies_note
    if config.dataset.normalise:
        yield (
            f"Each image was normalised to its own {_NORMALISED_TO[config.dataset.normalise]} "
            "before it was damaged. That uses the clean image, which real damage does not leave."
            + " A stored row was normalised as it is, with its damage."
            * bool(stored)
        )


def _suite(results: Results) -> Iterator[str]:
    config, rows = results.config, scored_rows(results.config)
    if config.absent_rows:
        present = {row.series for row in config.rows if row.suite}
        lacking = dict.fromkeys(
            row if (name := row.split()[0]) in present else name for row in config.absent_rows
        )
        yield f"The suite's folder lacks {listed(list(lacking), most=20)}."
    if not rows or rows[0].suite != "imagenet-c":
        return
    sample = min(len(results.rows[row.label].clean) for row in rows), len(results.data.test.classes)
    if not against_alexnet(results):
        yield "There is no mCE against AlexNet: that needs a corruption's 5 severities."
    elif sample != (_IMAGENET_IMAGES, _IMAGENET_CLASSES):
        yield (
            f"AlexNet's errors are on ImageNet's {_IMAGENET_IMAGES:,} validation images. The "
            f"report's mCE is on {counted(sample[0], 'image')} a row, of "
            f"{counted(sample[1], 'class', 'classes')}, so it is not the benchmark's own figure."
        )


def _columns(results: Results, cells: Cells) -> Iterator[str]:
    columns, test = results.config.columns, results.data.test
    if any(cell.told for cell in cells.values()):
        yield f"{TOLD_MARK} Told the corruption: trained on damaged or warped copies."
    which = {text: [c for c in columns if c.augment_rule == r] for r, text in _TRAINED_ON.items()}
    if test.groups.any():
        which["Told each test image's group (its pose)"] = [
            column for column in columns if column.method.traits.needs_groups
        ]
    sizes = {label: taken.shape_after(test.shape)[:2] for label, taken in results.inputs.items()}
    for column in (column for column in columns if column.label in sizes):
        steps = results.inputs[column.label].in_words()
        if sizes[column.label] == test.shape[:2] and len(set(sizes.values())) > 1:
            steps.append("at their own {}×{}".format(*test.shape))
        if steps:
            images = "colour images" if "as grey" in steps else "images"
            which.setdefault(f"Given the {images} {', '.join(steps)}", []).append(column)
    for column in columns:
        if column.repair is not None:
            which.setdefault(f"Behind {column.repair.in_words()}", []).append(column)
        if column.adapt and column.stream and column.label in sizes:
            most = max(len(images.positions) for images in results.rows.values())
            stream = column.stream.for_size(*sizes[column.label]).in_words(most)
            which.setdefault(f"Adapting by {column.adapt.in_words()}, {stream}", []).append(column)
    for text, chosen in which.items():
        if chosen:
            yield f"{text}: {listed([column.label for column in chosen], most=len(chosen))}."


def _convergence(results: Results) -> Iterator[str]:
    for column in results.config.columns:
        by_row = {
            row.label: ~np.concatenate([run.converged for run in runs]).astype(bool)
            for row in results.config.rows
            if (runs := results.runs(row.label, column.label))
        }
        shares = {row: float(stopped.mean()) for row, stopped in by_row.items() if stopped.any()}
        if shares:
            overall = percent(float(np.concatenate(list(by_row.values())).mean()))
            worst = sorted(shares, key=lambda row: -shares[row])
            named = listed([f"{row} ({percent(shares[row])})" for row in worst], most=5)
            yield f"{column.label} did not converge on {overall} of the images, in {named}."


def _which_rows(config: Config, labels: list[str]) -> str:
    is_all = labels == [row.label for row in config.rows if row.kinds]
    return f"all {len(labels)} damaged rows" if is_all and len(labels) > 3 else listed(labels)
