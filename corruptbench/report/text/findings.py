"""The result in plain words, which opens the page and table.md."""

from collections import Counter
from collections.abc import Iterator

from corruptbench.config.schema import Config, Row
from corruptbench.report.analysis.breaking import breaks_at
from corruptbench.report.analysis.cells import ABOVE, BELOW, FAILED, MATCHES, Cells
from corruptbench.report.analysis.differences import LEVEL, compared
from corruptbench.report.analysis.means import Difference, drop
from corruptbench.report.analysis.repairs import unrepaired
from corruptbench.report.analysis.standings import record, standings
from corruptbench.report.analysis.summary import (
    FAMILY,
    Mean,
    by_family,
    has_noisy_cells,
    has_summary,
    ranked_means,
    scored_rows,
    summarise,
)
from corruptbench.report.results import Results
from corruptbench.report.text.wording import (
    TOLD_MARK,
    counted,
    listed,
    p_text,
    share_of,
    signed,
    span,
)


def findings(results: Results, cells: Cells) -> list[str]:
    """Short paragraphs: who leads and by how much, where not, and what reproduces.

    Where single cells are noisy, the means and families stand in for them.
    """
    config, ranked = results.config, ranked_means(results)
    rows, paragraphs = scored_rows(config) or list(config.rows), []
    if ranked:
        best = ranked[0].method
        paragraphs += [_leader(results, ranked, rows), _on_clean(results, cells, best)]
        paragraphs += [_families(results, best), _breaks(config, cells, best)]
        if not has_noisy_cells(results):
            paragraphs.append(_row_by_row(config, cells, best))
        means = {mean.method: mean for mean in ranked}
        for column in config.columns:
            plain = unrepaired(config, column)
            if plain and {plain.label, column.label} <= means.keys():
                paragraphs.append(_repair(results, means[plain.label], means[column.label], rows))
    sentences = [" ".join(words) for words in [*paragraphs, _against_published(config, cells)]]
    if failed := sum(cell.verdict == FAILED for cell in cells.values()):
        sentences.append(f"{counted(failed, 'cell')} failed; the notes say why.")
    return [text for text in sentences if text]


def _leader(results: Results, ranked: list[Mean], rows: list[Row]) -> Iterator[str]:
    best, where = ranked[0], f"on {rows[0].label}"
    if len(rows) > 1:
        kind = f"rows of {rows[0].suite}" if rows[0].suite else "damaged rows"
        where = f"on average over {len(rows)} {kind if rows[0].kinds else 'rows'}"
    if len(ranked) == 1:
        yield (
            f"{_named(best)} labels {best.value:.1f}% of the images correctly, {where} "
            f"(95% interval {span(best.ci_low, best.ci_high)})."
        )
        return
    second = ranked[1]
    lead = compared(results, rows)[second.method, best.method]
    if lead.p < LEVEL:
        yield (
            f"{_named(best)} has the highest accuracy: {best.value:.1f}% {where}. It is "
            f"{lead.value:.1f} points ahead of {_named(second)} ({_tested(lead)})."
        )
    else:
        yield (
            f"{_named(best)} has {best.value:.1f}% {where}, and {_named(second)} "
            f"{second.value:.1f}%. The difference could be chance ({_tested(lead)})."
        )
    if best.told or second.told:
        yield f"{TOLD_MARK} marks a method that met damage in training."
    if best.told and (blind := next((mean for mean in ranked if not mean.told), None)):
        yield f"Of those that did not, {blind.method} is highest, with {blind.value:.1f}%."


def _on_clean(results: Results, cells: Cells, column: str) -> Iterator[str]:
    damaged = scored_rows(results.config)
    clean = next((row for row in results.config.rows if not row.kinds), None)
    if not (clean and damaged and (lost := drop(results, clean, damaged, column))):
        return
    text = f"With no damage added {column} scores {cells[clean.label, column].accuracy:.1f}%"
    if (standing := standings(cells).get((clean.label, column))) is None:
        yield f"{text}."
    elif standing.outcome == "loses":
        winner = cells[clean.label, standing.best]
        yield f"{text}, and loses to {winner.method} ({winner.accuracy:.1f}%)."
    else:
        yield f"{text}, and {'wins' if standing.outcome == 'wins' else 'ties for first'}."
    points = f"{lost.value:z.1f}".replace("-", "−")
    yield f"The drop under damage is {points} points ({span(lost.low, lost.high)})."


def _families(results: Results, column: str) -> Iterator[str]:
    means = summarise(results) if has_summary(results.config) else []
    own = [m for m in means if (m.group, m.method) == (FAMILY, column) and m.value is not None]
    if len(own) > 1:
        own.sort(key=lambda mean: mean.value or 0)
        named = [f"{m.name} {m.value:.1f}% ({span(m.ci_low, m.ci_high)})" for m in own]
        yield f"Its families, from the worst: {listed(named)}."


def _breaks(config: Config, cells: Cells, column: str) -> Iterator[str]:
    found = breaks_at(config, cells, column)
    level = f"{share_of(config.breaks_below)} its clean accuracy"
    if broken := [name for name, each in found.items() if each.row]:
        yield f"It breaks, falling under {level}, on {listed(broken)}."
        if not all(each.is_sure for each in found.values()):
            yield "More images could change where."
    elif found and all(each.is_sure for each in found.values()):
        yield f"No row takes it under {level}."


def _row_by_row(config: Config, cells: Cells, column: str) -> Iterator[str]:
    found, labels = standings(cells), [row.label for row in config.rows]
    wins, ties, losses = record(found, column, labels)
    if wins and not (ties or losses):
        won = f"all {len(wins)} rows" if len(wins) > 1 else wins[0]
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
    if len(scored := [row.label for row in scored_rows(config)]) > 1:
        worst = min(scored, key=lambda row: cells[row, column].accuracy or 0)
        yield f"Its lowest is {cells[worst, column].accuracy:.1f}%, on {worst}."


def _repair(results: Results, before: Mean, after: Mean, rows: list[Row]) -> Iterator[str]:
    """Its gain, and where it helps most and hurts: by row, or by family if rows are noisy."""
    config, pair = results.config, (before.method, after.method)
    overall = compared(results, rows)
    gain = overall[pair]
    verb, size = ("gains", gain) if gain.value >= 0 else ("costs", overall[pair[::-1]])
    yield (
        f"The repair in {_named(after)} {verb} {size.value:.1f} "
        f"points{', which could be chance' * (size.p >= LEVEL)} "
        f"({_tested(size)}): {after.value:.1f}% against {before.value:.1f}% without it."
    )
    unit, places = "row", {row.label: [row] for row in config.rows}
    if has_noisy_cells(results):
        clean = {row.label: [row] for row in config.rows if not row.kinds}
        unit, places = "family", clean | by_family(config)
    tests = {name: compared(results, some).get(pair) for name, some in places.items()}
    gains = {name: test.value for name, test in tests.items() if test and test.p < LEVEL}
    for verb, sign in ("helps", 1), ("hurts", -1):
        largest = sorted((n for n in gains if sign * gains[n] > 0), key=lambda n: -abs(gains[n]))
        named = listed([f"{name} ({signed(gains[name])})" for name in largest[:3]])
        if not largest:
            yield f"It {verb} on no {unit} beyond chance."
        else:
            yield f"It {verb}{' most' * (len(largest) > 1)} on {named}."


def _against_published(config: Config, cells: Cells) -> Iterator[str]:
    published = config.published
    held = Counter(cell.verdict for cell in cells.values() if cell.published is not None)
    if held and published.not_comparable:
        yield f"The figures of {published.source} are shown, but the data or protocol differs."
    elif held:
        yield (
            f"Against {published.source}, {held[MATCHES]} of {counted(held.total(), 'cell')} "
            f"{'reproduces' if held[MATCHES] == 1 else 'reproduce'} within "
            f"{counted(published.tolerance, 'point')}, with {held[ABOVE] or 'none'} above the "
            f"published figure and {held[BELOW] or 'none'} below."
        )


def _tested(difference: Difference) -> str:
    interval = span(difference.low, difference.high)
    text = f"paired 95% interval {interval}, p {p_text(difference.p)}"
    lost_to_holm = difference.p >= LEVEL and difference.low * difference.high > 0
    return text + " once corrected for all the pairs of methods" * lost_to_holm


def _named(mean: Mean) -> str:
    return mean.method + TOLD_MARK * mean.told
