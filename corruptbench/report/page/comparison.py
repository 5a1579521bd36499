"""Any two columns: their means and rows by the paired test, and the images that tell them apart."""

from itertools import permutations
from typing import NamedTuple

from corruptbench.config.schema import Row
from corruptbench.report.analysis import summary
from corruptbench.report.analysis.cells import Cells
from corruptbench.report.analysis.differences import LEVEL, compared
from corruptbench.report.analysis.means import Difference
from corruptbench.report.analysis.mistakes import only_right
from corruptbench.report.analysis.repairs import unrepaired
from corruptbench.report.page.examples import Example, Examples
from corruptbench.report.results import Results
from corruptbench.report.text.grids import accuracy_text, lines_of, mean_text
from corruptbench.report.text.wording import counted, p_text, signed, span

_MOST_EXAMPLES, _EXAMPLES_OF_ALL_PAIRS = 8, 400


class Line(NamedTuple):
    """A row, or a mean over rows."""

    label: str
    rows: list[Row]
    accuracies: list[str]  # by column


class Pair(NamedTuple):
    """One column against another, as the page's text."""

    sentence: str
    tests: list[tuple[str, str, str, str]]  # for each line: the gain, its interval, p, the outcome
    heading: str  # over the images that this column gets right and the other wrong
    examples: list[int]  # their places in `Comparison.disputed`


class Comparison(NamedTuple):
    means: list[Line]
    rows: list[Line]
    pairs: dict[str, Pair]  # by the two columns' places, as in "2 0"
    first: tuple[int, int]  # shown until the reader chooses
    disputed: list[Example]


def comparison(results: Results, cells: Cells, examples: Examples) -> Comparison | None:
    config = results.config
    columns = [column.label for column in config.columns]
    if len(columns) < 2:
        return None
    means = _means(results)
    rows = [
        Line(row.label, [row], [accuracy_text(cells[row.label, column]) for column in columns])
        for row in config.rows
    ]
    differences = [compared(results, line.rows) for line in means + rows]
    first = _first_pair(results, columns)
    each = max(1, min(_MOST_EXAMPLES, _EXAMPLES_OF_ALL_PAIRS // len(columns) ** 2))
    pairs: dict[str, Pair] = {}
    disputed: dict[tuple[str, int], int] = {}
    for (a, this), (b, other) in permutations(enumerate(columns), 2):
        tests = [_test(of_line.get((other, this))) for of_line in differences]
        images = {row.label: only_right(results, row.label, this, other) for row in config.rows}
        count = sum(map(len, images.values()))
        heading = f"{this} is right and {other} wrong on {counted(count, 'image')}, over all rows"
        chosen = examples.choose(images, _MOST_EXAMPLES if {a, b} == set(first) else each)
        places = [disputed.setdefault(image, len(disputed)) for image in chosen]
        sentence = _sentence(this, other, [test[-1] for test in tests[len(means) :]])
        pairs[f"{a} {b}"] = Pair(sentence, tests, heading, places)
    return Comparison(means, rows, pairs, first, [examples.of(*image) for image in disputed])


def _means(results: Results) -> list[Line]:
    """The overall mean, and each family's if the table has a summary."""
    config = results.config
    wanted = [summary.MEAN, summary.FAMILY] if summary.has_summary(config) else [summary.MEAN]
    groups = [(name, rows) for group, name, rows in summary.groups(config) if group in wanted]
    lines = lines_of(summary.summarise(results), wanted)
    return [
        Line(name, rows, [mean_text(mean) or "failed" for mean in line])
        for (name, rows), line in zip(groups, lines, strict=True)
        if len(summary.scored_rows(config)) > 1
    ]


def _first_pair(results: Results, columns: list[str]) -> tuple[int, int]:
    """The best column, against itself without its repair, or else against the second."""
    ranked = [mean.method for mean in summary.ranked_means(results)]
    best, second, *_ = map(columns.index, dict.fromkeys(ranked + columns))
    plain = unrepaired(results.config, results.config.columns[best])
    return best, columns.index(plain.label) if plain else second


def _test(gain: Difference | None) -> tuple[str, str, str, str]:
    if gain is None:
        return "", "", "", "failed"
    outcome = "tie" if gain.p >= LEVEL else "better" if gain.value > 0 else "worse"
    return signed(gain.value), span(gain.low, gain.high), p_text(gain.p), outcome


def _sentence(this: str, other: str, outcomes: list[str]) -> str:
    better, worse, tied = map(outcomes.count, ("better", "worse", "tie"))
    return (
        f"{this} is better than {other} on {counted(better, 'row') if better else 'no row'}, "
        f"worse on {worse or 'none'}, and tied on {tied or 'none'}."
    )
