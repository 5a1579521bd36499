"""The answer for the terminal: how good, where it breaks, which is better, and what to do next."""

import shlex
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path

from corruptbench.config.schema import Row
from corruptbench.report.analysis.breaking import Break, breaks_at, clean_row
from corruptbench.report.analysis.cells import Cells
from corruptbench.report.analysis.differences import LEVEL, compared
from corruptbench.report.analysis.gate import models_of, rows_of_mean
from corruptbench.report.analysis.means import Accuracy, Difference, drop, mean_accuracy
from corruptbench.report.analysis.repairs import unrepaired
from corruptbench.report.analysis.summary import by_family, by_series, describe_scored
from corruptbench.report.results import Results
from corruptbench.report.text.escape import for_terminal
from corruptbench.report.text.notes import notes
from corruptbench.report.text.tables import aligned
from corruptbench.report.text.wording import TOLD_MARK, p_text

_WIDTH = 100
_WIDE_INTERVAL = 6  # points, from end to end


def screenful(
    results: Results, cells: Cells, config_path: Path | None, folder: Path | None = None
) -> str:
    """The next command runs `config_path`, if there is one, and writes below the report's folder.

    That is `folder`, or else the config's own.
    """
    heading = f"{results.config.title}: accuracy in percent, with 95% intervals"
    blocks = [
        for_terminal(heading),
        aligned(list(_figures(results, cells))),
        _wrapped(_breaks(results, cells)),
        _wrapped(notes(results, cells, name_files=True)),
        _wrapped(_verdicts(results)),
        _next_step(results, config_path, folder or config_path.parent) if config_path else "",
    ]
    return "\n\n".join(filter(None, blocks))


def _figures(results: Results, cells: Cells) -> Iterator[list[str]]:
    """A column for each model, and one for the last less the first."""
    config, clean, scored = results.config, clean_row(results.config), rows_of_mean(results.config)
    labels, pair = [column.label for column in config.columns], _main_pair(results)

    def line(name: str, rows: list[Row]) -> list[str]:
        fields = [
            _with_interval(mean_accuracy(results, rows, label))
            + TOLD_MARK * any(cells[row.label, label].told for row in rows)
            for label in labels
        ]
        difference = [_with_interval(compared(results, rows).get(pair), "+")] if pair else []
        return [name, *fields, *difference]

    def worst_first(family: tuple[str, list[Row]]) -> float:
        mean = mean_accuracy(results, family[1], models_of(config)[-1])
        return mean.value if mean else 101

    yield ["", *labels, *([_difference_heading(pair, labels)] if pair else [])]
    if clean:
        yield line("clean", [clean])
    if scored[0].kinds:
        yield line(f"mean of {describe_scored(config)}", scored)
    if clean and scored[0].kinds:
        drops = (_with_interval(drop(results, clean, scored, label)) for label in labels)
        yield ["drop", *drops, *[""] * bool(pair)]
    for row in config.rows:  # such as a folder of really damaged images
        if row.kinds and scored[0].suite and not (row.suite or row.family):
            yield line(row.label, [row])
    if families := sorted(by_family(config).items(), key=worst_first):
        yield ["families, worst first:", *[""] * (len(labels) + bool(pair))]
        yield from (line(f"  {name}", rows) for name, rows in families)


def _difference_heading(pair: tuple[str, str], labels: list[str]) -> str:
    return "difference" if len(labels) == 2 else "{1} − {0}".format(*pair)


def _with_interval(found: Accuracy | Difference | None, sign: str = "") -> str:
    if found is None:
        return "failed"
    return f"{found.value:{sign}z5.1f} ({found.low:{sign}z.1f} to {found.high:{sign}z.1f})"


def _breaks(results: Results, cells: Cells) -> Iterator[str]:
    config = results.config
    found = {label: breaks_at(config, cells, label) for label in models_of(config)}
    if not any(found.values()):
        return
    share = "half" if config.breaks_below == 0.5 else f"{100 * config.breaks_below:g}% of"
    is_sure = all(each.is_sure for breaks in found.values() for each in breaks.values())
    yield f"Breaks, falling under {share} its clean accuracy" + (
        ":" if is_sure else " (? = too few images to be sure):"
    )
    series = by_series(config)
    for label, breaks in found.items():
        groups: dict[str, list[str]] = {}
        for name, each in sorted(breaks.items(), key=lambda item: _severity(item[1])):
            groups.setdefault(_when(each.row, len(series[name])), []).append(
                name + "?" * (not each.is_sure)
            )
        for when, names in groups.items():
            yield f"  {f'{label} ' * (len(found) > 1)}{when}: {', '.join(names)}"


def _severity(found: Break) -> float:
    return float("inf") if found.row is None else found.row.severity or 0


def _when(row: Row | None, rows: int) -> str:
    if row is None:
        return "never"
    if row.suite and row.severity:
        return f"at severity {row.severity}"
    return f"on {row.label}" if rows > 1 else "broken by"


def _main_pair(results: Results) -> tuple[str, str] | None:
    """The first model and the last; or a lone model and its repaired twin."""
    models, labels = models_of(results.config), [c.label for c in results.config.columns]
    if len(models) > 1:
        return models[0], models[-1]
    return (models[0], [x for x in labels if x not in models][-1]) if len(labels) > 1 else None


def _verdicts(results: Results) -> Iterator[str]:
    """The main pair's comes last, so that it stays on the screen."""
    config, main = results.config, _main_pair(results)
    if main is None:
        return
    differences = compared(results, rows_of_mean(config))
    twins = [(plain.label, c.label) for c in config.columns if (plain := unrepaired(config, c))]
    for first, second in [*(pair for pair in twins if pair != main), main]:
        start = "Verdict: " * ((first, second) == main)
        if (found := differences.get((first, second))) is None:
            yield f"{start}{second} cannot be compared with {first}, since a cell has failed."
            continue
        figures = f"{found.value:+z.1f} points in the mean ({found.low:+z.1f} to {found.high:+z.1f}"
        if found.p >= LEVEL:
            outcome = f"no difference is shown between {second} and {first}"
        else:
            outcome = f"{second} is {'better' if found.value > 0 else 'worse'} than {first}"
        yield f"{start}{outcome}: {figures}; p {p_text(found.p)})."


def _next_step(results: Results, config_path: Path, folder: Path) -> str:
    """More images while the answer is loose; then a close look at the worst corruption."""
    config, scored = results.config, rows_of_mean(results.config)
    model, pair = models_of(config)[-1], _main_pair(results)
    if results.failures or (mean := mean_accuracy(results, scored, model)) is None:
        return _command("once the failure is mended", config_path)
    difference = compared(results, scored).get(pair) if pair else None
    is_open = difference is not None and difference.p >= LEVEL and difference.value != 0
    can_grow = any(
        len(results.rows[row.label].positions) < len(results.data.test) for row in scored
    )
    if config.budget and can_grow and (is_open or mean.high - mean.low > _WIDE_INTERVAL):
        more = "--set", f"budget={4 * config.budget}", "--out", str(folder / "larger")
        return _command("for narrower intervals, with the answers so far kept", config_path, *more)

    def accuracy(rows: list[Row]) -> float:
        found = mean_accuracy(results, rows, model)
        return found.value if found else 101

    if not (series := by_series(config)):
        return ""
    name = min(series, key=lambda name: accuracy(series[name]))
    words = [word for row in series[name] for word in ("--corruption", row.label)]
    words += ["--set", f"budget={10 * config.budget}"] if config.budget else []
    words += ["--out", str(folder / "worst")]
    return _command(f"for a close look at the worst corruption, {name}", config_path, *words)


def _command(purpose: str, config_path: Path, *words: str) -> str:
    command = shlex.join(["corruptbench", "run", str(config_path), *words])
    return f"Next, {for_terminal(purpose)}:\n  {for_terminal(command)}"


def _wrapped(lines: Iterable[str]) -> str:
    return "\n".join(
        textwrap.fill(for_terminal(line), _WIDTH, subsequent_indent="    ", break_on_hyphens=False)
        for line in lines
    )
