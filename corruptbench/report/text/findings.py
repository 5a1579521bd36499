"""The result in plain words, which opens the page and table.md."""

from collections import Counter
from collections.abc import Iterator

from corruptbench.config.schema import Config, Row
from corruptbench.report.analysis.cells import ABOVE, BELOW, FAILED, MATCHES, Cells
from corruptbench.report.analysis.repairs import unrepaired
from corruptbench.report.analysis.standings import record, standings
from corruptbench.report.analysis.summary import MEAN, Mean, mean_of, scored_rows
from corruptbench.report.text.wording import TOLD_MARK, counted, listed


def findings(config: Config, cells: Cells) -> list[str]:
    """Short paragraphs: who leads and by how much, where not, and what reproduces."""
    clean = [row for row in config.rows if not row.kinds][:1]
    rows = scored_rows(config) or list(config.rows)
    means = [mean_of(cells, rows, column.label, MEAN, "") for column in config.columns]
    ranked = sorted((m for m in means if m.value is not None), key=lambda m: -(m.value or 0))
    paragraphs = [_against_published(config, cells)]
    if ranked:
        best = ranked[0].method
        elsewhere = [_row_by_row(cells, best, rows)]
        if clean and clean[0] not in rows:
            elsewhere.append(_on_clean(cells, best, clean[0].label))
        paragraphs = [_leader(ranked, rows), *elsewhere, _repairs(config, ranked), *paragraphs]
    sentences = [" ".join(paragraph) for paragraph in paragraphs]
    if failed := sum(cell.verdict == FAILED for cell in cells.values()):
        sentences.append(f"{counted(failed, 'cell')} failed; the notes say why.")
    return [text for text in sentences if text]


def _leader(ranked: list[Mean], rows: list[Row]) -> Iterator[str]:
    best, where = ranked[0], f"on {rows[0].label}"
    if len(rows) > 1:
        kind = f"rows of {rows[0].suite}" if rows[0].suite else "damaged rows"
        where = f"on average over {len(rows)} {kind if rows[0].kinds else 'rows'}"
    if len(ranked) == 1:
        yield f"{_named(best)} labels {best.value:.1f}% of the images correctly, {where}."
        return
    second = ranked[1]
    margin = round(best.value or 0, 1) - round(second.value or 0, 1)
    if margin < 0.05:
        level = [_named(mean) for mean in ranked if f"{mean.value:.1f}" == f"{best.value:.1f}"]
        yield f"{listed(level)} share the highest accuracy: {best.value:.1f}% {where}."
    else:
        yield (
            f"{_named(best)} has the highest accuracy: {best.value:.1f}% {where}, {margin:.1f} "
            f"points ahead of {_named(second)} ({second.value:.1f}%)."
        )
    if best.told or second.told:
        yield f"{TOLD_MARK} marks a method that met damage in training."
    if best.told and (blind := next((mean for mean in ranked if not mean.told), None)):
        yield f"Of those that did not, {blind.method} is highest, with {blind.value:.1f}%."


def _row_by_row(cells: Cells, column: str, rows: list[Row]) -> Iterator[str]:
    found, labels = standings(cells), [row.label for row in rows]
    wins, ties, losses = record(found, column, labels)
    if wins and not (ties or losses):
        won = "every one of those rows" if len(wins) > 1 else "that row"
        yield f"By the paired test, {column} wins {won}."
    elif ties or losses:
        won = counted(len(wins), "row") if wins else "no row"
        yield (
            f"By the paired test, {column} wins {won}, ties for first in "
            f"{len(ties) or 'none'} and loses {len(losses) or 'none'}."
        )
    if losses:
        beaten = [(row, found[row, column]) for row in losses]
        named = [f"{row} ({s.behind:.1f} behind {s.best})" for row, s in beaten]
        yield f"It loses on {listed(named, most=4)}."
    if len(rows) > 1:
        worst = min(labels, key=lambda row: cells[row, column].accuracy or 0)
        yield f"Its lowest is {cells[worst, column].accuracy:.1f}%, on {worst}."


def _on_clean(cells: Cells, column: str, row: str) -> Iterator[str]:
    if (accuracy := cells[row, column].accuracy) is None:
        return
    text = f"With no damage added it scores {accuracy:.1f}%"
    if (standing := standings(cells).get((row, column))) is None:
        yield f"{text}."
    elif standing.outcome == "loses":
        yield f"{text}, and loses to {standing.best} ({cells[row, standing.best].accuracy:.1f}%)."
    else:
        yield f"{text}, and {'wins' if standing.outcome == 'wins' else 'ties for first'}."


def _repairs(config: Config, ranked: list[Mean]) -> Iterator[str]:
    means = {mean.method: mean for mean in ranked}
    for column in config.columns:
        if (plain := unrepaired(config, column)) and {plain.label, column.label} <= means.keys():
            before, after = means[plain.label], means[column.label]
            gain = round(after.value or 0, 1) - round(before.value or 0, 1)
            yield (
                f"The repair in {_named(after)} {'costs' if gain < 0 else 'gains'} {abs(gain):.1f} "
                f"points: {after.value:.1f}% against {before.value:.1f}% without it."
            )


def _against_published(config: Config, cells: Cells) -> Iterator[str]:
    published = config.published
    held = Counter(cell.verdict for cell in cells.values() if cell.published is not None)
    if held and published.not_comparable:
        yield f"The figures of {published.source} are shown, but the data or protocol differs."
    elif held:
        yield (
            f"Against {published.source}, {held[MATCHES]} of {counted(held.total(), 'cell')} "
            f"{'reproduces' if held[MATCHES] == 1 else 'reproduce'} within "
            f"{published.tolerance:g} points, with {held[ABOVE] or 'none'} above the published "
            f"figure and {held[BELOW] or 'none'} below."
        )


def _named(mean: Mean) -> str:
    return mean.method + TOLD_MARK * mean.told
