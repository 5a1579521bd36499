"""Means over rows: a benchmark's own summaries, the families, and mean corruption errors."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from corruptbench.config.schema import Column, Config, Row
from corruptbench.corruptions.suites import SUITES
from corruptbench.report.analysis.means import mean_accuracy
from corruptbench.report.privacy import without_folders
from corruptbench.report.results import Results

CLEAN, MEAN, SEVERITY, FAMILY = "clean", "mean", "severity", "family"
CORRUPTION, MCE = "corruption", "mCE"
_MOST_ROWS_AT_A_GLANCE = 12
_FEWEST_FOR_A_STEADY_CELL = 400  # images, which give an interval of 5 points either way

# AlexNet's top-1 error in percent on ImageNet-C, averaged over the five severities: the figures
# of Hendrycks & Dietterich (2019), as google-research/augmix lists them in imagenet.py.
ALEXNET_ERRORS = {
    "gaussian_noise": 88.6428,
    "shot_noise": 89.4468,
    "impulse_noise": 92.2640,
    "defocus_blur": 81.9880,
    "glass_blur": 82.6268,
    "motion_blur": 78.5948,
    "zoom_blur": 79.8360,
    "snow": 86.6816,
    "frost": 82.6572,
    "fog": 81.9324,
    "brightness": 56.4592,
    "contrast": 85.3204,
    "elastic_transform": 64.6056,
    "pixelate": 71.7840,
    "jpeg_compression": 60.6500,
}


class Mean(NamedTuple):
    """A line of summary.csv. A column with a failed cell among the rows has no `value`."""

    group: str
    name: str
    method: str
    value: float | None  # an accuracy in percent, or an mCE
    ci_low: float | None
    ci_high: float | None
    corruptions: int
    rows: int
    told: bool  # in any of the rows


def has_summary(config: Config) -> bool:
    is_grouped = any(row.suite or row.names_family for row in config.rows)
    return is_grouped or config.budget is not None or len(config.rows) > _MOST_ROWS_AT_A_GLANCE


def is_tuning(row: Row) -> bool:
    return row.suite is not None and row.series in SUITES[row.suite].tuning


def scored_rows(config: Config) -> list[Row]:
    """The rows of the overall mean: the suite's, or else all the damaged ones."""
    damaged = [row for row in config.rows if row.kinds and not is_tuning(row)]
    return [row for row in damaged if row.suite] or damaged


def grouped(rows: Sequence[Row], key: Callable[[Row], object]) -> dict[str, list[Row]]:
    """In the config's order. Rows whose key is None are left out."""
    found: dict[str, list[Row]] = {}
    for row in rows:
        if key(row) is not None:
            found.setdefault(str(key(row)), []).append(row)
    return found


def by_series(config: Config) -> dict[str, list[Row]]:
    """The damaged rows, by corruption. Our `contrast` is not a suite's `contrast`."""
    of_the_suite = _suite_words(config)
    series = grouped([row for row in config.rows if row.kinds], lambda r: (r.suite, r.series))
    named: dict[str, list[Row]] = {}
    for rows in series.values():
        name = without_folders(rows[0].series) + " (tuning)" * is_tuning(rows[0])
        if name in named or (name in of_the_suite and not rows[0].suite):
            name += f" ({rows[0].label})"
        named[name] = rows
    return named


def by_family(config: Config) -> dict[str, list[Row]]:
    """The damaged rows, by family. The user's own rows never join one of a suite's families."""
    taken = _suite_words(config)

    def family(row: Row) -> str | None:
        return f"{row.family} (own rows)" if row.family in taken and not row.suite else row.family

    return grouped([row for row in config.rows if row.kinds and not is_tuning(row)], family)


def _suite_words(config: Config) -> set[str]:
    """The names of the suite's corruptions and families, in this table or not."""
    suites = {row.suite for row in config.rows if row.suite}
    return {word for suite in suites for pair in SUITES[suite].families.items() for word in pair}


def has_noisy_cells(results: Results) -> bool:
    """Whether rows have so few images, as under a `budget`, that their means must lead."""
    return has_summary(results.config) and typical_row_size(results) < _FEWEST_FOR_A_STEADY_CELL


def typical_row_size(results: Results) -> int:
    rows = scored_rows(results.config) or results.config.rows
    return round(np.median([len(results.rows[row.label].positions) for row in rows]))


def summarise(results: Results) -> list[Mean]:
    def compute() -> list[Mean]:
        means = [
            mean_of(results, rows, column, group, name)
            for group, name, rows in groups(results.config)
            for column in results.config.columns
        ]
        return means + against_alexnet(results) + against_baseline(results)

    return results.once(summarise, compute)


def ranked_means(results: Results) -> list[Mean]:
    """The overall mean of each column that has one, from the highest."""
    config = results.config
    if scored_rows(config):
        means = [mean for mean in summarise(results) if mean.group == MEAN]
    else:
        means = [mean_of(results, config.rows, column, MEAN, "") for column in config.columns]
    return sorted((m for m in means if m.value is not None), key=lambda m: -(m.value or 0))


def mean_of(results: Results, rows: Sequence[Row], column: Column, group: str, name: str) -> Mean:
    value, low, high = mean_accuracy(results, rows, column.label) or (None, None, None)
    return Mean(group, name, column.label, value, low, high, *_extent(rows, column))


def against_baseline(results: Results) -> list[Mean]:
    """Over the scored rows. A series on which the baseline makes no error is left out."""
    config = results.config
    if config.baseline not in [column.label for column in config.columns]:
        return []
    series = grouped(scored_rows(config), lambda row: row.series).values()
    reference = [(rows, _error(results, rows, str(config.baseline))) for rows in series]
    return _corruption_errors(results, MCE, [pair for pair in reference if pair[1] != 0])


def against_alexnet(results: Results) -> list[Mean]:
    """Over the corruptions that have all five severities, since AlexNet's errors are of all."""
    suite = SUITES["imagenet-c"]
    scored = [row for row in scored_rows(results.config) if row.suite == "imagenet-c"]
    reference = [
        (rows, ALEXNET_ERRORS[name])
        for name, rows in grouped(scored, lambda row: row.series).items()
        if {row.severity for row in rows} == set(suite.severities)
    ]
    part = f", {len(reference)} of the {len(suite.scored)}" * (len(reference) < len(suite.scored))
    return _corruption_errors(results, f"mCE against AlexNet{part}", reference)


def _corruption_errors(
    results: Results, name: str, reference: list[tuple[list[Row], float]]
) -> list[Mean]:
    """Hendrycks & Dietterich's (2019) measure: 100 × the mean over series of error / reference."""
    if not reference or np.isnan([error for _, error in reference]).any():
        return []
    every_row, means = [row for rows, _ in reference for row in rows], []
    for column in results.config.columns:
        ratio = np.mean([_error(results, rows, column.label) / error for rows, error in reference])
        value = None if np.isnan(ratio) else 100 * float(ratio)
        means.append(Mean(MCE, name, column.label, value, None, None, *_extent(every_row, column)))
    return means


def _error(results: Results, rows: Sequence[Row], column: str) -> float:
    """In percent; NaN if a cell failed."""
    if any((row.label, column) in results.failures for row in rows):
        return np.nan
    return 100 - 100 * float(np.mean([results.correct(row.label, column).mean() for row in rows]))


def _extent(rows: Sequence[Row], column: Column) -> tuple[int, int, bool]:
    """A mean's `corruptions`, `rows` and `told`."""
    return len({(row.suite, row.series) for row in rows}), len(rows), any(map(column.is_told, rows))


def groups(config: Config) -> Iterator[tuple[str, str, list[Row]]]:
    """Each accuracy of the summary: its group, its name and its rows."""
    scored = scored_rows(config)
    for row in config.rows:
        if not row.kinds:
            yield CLEAN, row.label, [row]
    if scored:
        yield MEAN, f"mean of {describe_scored(config)}", scored
    for severity, rows in sorted(grouped(scored, lambda r: r.suite and r.severity).items()):
        yield SEVERITY, f"severity {severity}", rows
    for family, rows in by_family(config).items():
        yield FAMILY, family, rows
    for name, rows in by_series(config).items():
        yield CORRUPTION, name, rows


def describe_scored(config: Config) -> str:
    """As in "the 15", "4 of the 15, severities 3, 5" or "3 damaged rows"."""
    rows = scored_rows(config)
    if rows[0].suite is None:
        return f"{len(rows)} damaged row" + "s" * (len(rows) > 1)
    suite, size = SUITES[rows[0].suite], len({row.series for row in rows})
    text = f"{size} of " * (size < len(suite.scored)) + f"the {len(suite.scored)}"
    severities = sorted({row.severity for row in rows if row.severity})
    if len(rows) < size * len(severities):
        return f"{text}, in {len(rows)} of their {size * len(suite.severities)} rows"
    if len(severities) < len(suite.severities):
        noun = "severity" if len(severities) == 1 else "severities"
        return f"{text}, {noun} {', '.join(map(str, severities))}"
    return text
