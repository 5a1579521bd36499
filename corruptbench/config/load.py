"""Loading a config. All of it is checked here, before any work starts."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from annotated_types import Gt, Le

from corruptbench.config.adaptation import stream_keys
from corruptbench.config.budget import spread
from corruptbench.config.columns import build_column
from corruptbench.config.document import place_of, untyped
from corruptbench.config.kinds import build_dataset, under
from corruptbench.config.published import build_published
from corruptbench.config.rows import build_rows
from corruptbench.config.schema import Column, Comparison, Config, Illustration, Row
from corruptbench.config.sources import LEFT_OUT, apply_override, locate, read_tree
from corruptbench.config.suite import SuiteRows, build_suite
from corruptbench.errors import InputError, unknown
from corruptbench.settings import Count, Natural, SettingError, validate

MOST_REPEATS = 1000


@dataclass(frozen=True)
class _TopLevel:
    dataset: Any
    methods: dict[str, Any] | None = None
    corruptions: dict[str, Any] | None = None
    suite: Any = None
    name: str | None = None
    title: str | None = None
    extends: None = None  # already followed; listed so that a misspelling is recognised
    seed: Natural = 0
    repeats: Annotated[Count, Le(MOST_REPEATS)] = 1
    seeds: Annotated[Count, Le(MOST_REPEATS)] = 1
    budget: Count | Literal["all"] | None = None
    stream: Any = None
    published: dict[str, Any] | None = None
    claims: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    notes: str | tuple[str, ...] = ()
    baseline: str | None = None
    breaks_below: Annotated[float, Gt(0), Le(1)] = 0.5
    illustration: dict[str, Any] | None = None


def load_config(name: str, overrides: Sequence[str] = ()) -> Config:
    """Read a config file or a bundled config, with `--set` overrides."""
    path = locate(name)
    tree = read_tree(path)
    for override in overrides:
        apply_override(tree, override)
    return build_config(name, path, tree, {})


def build_config(name: str, path: Path, tree: dict[str, Any], columns: dict[str, Any]) -> Config:
    """Each of `columns` replaces the tree's of its label: by a tree, a `Column`, or None."""
    try:
        return _build(path, tree, columns)
    except SettingError as error:
        message = str(error) if error.path else error.cause
        raise InputError(f"{place_of(tree, error.path, name)}: {message}") from None


def select(config: Config, methods: Sequence[str], corruptions: Sequence[str]) -> Config:
    """Only the named columns and rows; all of them where none is named."""
    columns = _named(config.columns, methods, "method")
    notes = _notes_about(columns, [column.label for column in config.columns], config.notes)
    rows = _named(config.rows, corruptions, "corruption")
    return replace(config, columns=columns, rows=rows, notes=notes)


def _notes_about(
    kept: Sequence[Column], labels: list[str], notes: Iterable[str]
) -> tuple[str, ...]:
    """Without the notes that name only columns which were left out."""
    longest_first = "|".join(map(re.escape, sorted(labels, key=len, reverse=True)))
    named = {note: set(re.findall(rf"(?<!\w)(?:{longest_first})(?!\w)", note)) for note in notes}
    present = {column.label for column in kept}
    return tuple(note for note, names in named.items() if not names or names & present)


def _named(items: tuple[Any, ...], labels: Sequence[str], what: str) -> tuple[Any, ...]:
    valid = [item.label for item in items]
    for label in labels:
        if label not in valid:
            raise InputError(f"--{what}: {unknown(what, label, valid)}")
    return tuple(item for item in items if not labels or item.label in labels)


def _build(path: Path, tree: dict[str, Any], added: dict[str, Any]) -> Config:
    top = _TopLevel(**validate(_TopLevel, untyped(tree)))
    name = top.name or path.stem
    if top.name is not None and not re.fullmatch(r"\w[\w .+=-]*", name):
        raise SettingError(("name",), "names a folder: use letters, digits, spaces and ._+=-")
    with under("dataset"):
        dataset_kind, dataset = build_dataset(tree["dataset"])
    with under("suite"):
        suite = SuiteRows([], [], []) if top.suite is None else build_suite(tree["suite"])
    rows = _rows(tree.get("corruptions") or {}, suite.rows)
    specs = tree.get("methods") or {}
    usual = stream_keys(top.stream)
    columns = [
        replace(column, stream_keys={**usual, **column.stream_keys}) if column.adapt else column
        for column in _columns(specs, added, rows)
    ]
    column_labels = [*specs, *added]
    # A narrowed suite keeps what was published or claimed about its other rows.
    row_labels = list(dict.fromkeys([*(row.label for row in rows), *suite.labels]))
    with under("published"):
        departure = dataset.departure()
        published = build_published(top.published or {}, row_labels, column_labels, departure)
    with under("illustration"):
        illustration = Illustration(**validate(Illustration, top.illustration or {}))
    claims: dict[str, list[Comparison]] = {claim: [] for claim in top.claims}
    for claim, comparisons in top.claims.items():
        for index, comparison in enumerate(comparisons):
            with under("claims", claim, index):
                claims[claim].append(Comparison(**validate(Comparison, comparison)))
    notes = (top.notes,) if isinstance(top.notes, str) else top.notes
    config = Config(
        path=path,
        name=name,
        title=top.title or name,
        seed=top.seed,
        repeats=top.repeats,
        seeds=top.seeds,
        budget=None if top.budget == "all" else top.budget,
        dataset_kind=dataset_kind,
        dataset=dataset,
        rows=tuple(rows),
        all_rows=tuple(rows),
        absent_rows=tuple(suite.absent),
        columns=tuple(columns),
        published=published,
        claims=claims,
        notes=_notes_about(columns, column_labels, notes),
        baseline=top.baseline,
        breaks_below=top.breaks_below,
        illustration=illustration,
        tree=tree,
    )
    _check_references(config, {"row": row_labels, "column": column_labels})
    return config if config.budget is None else _within_budget(config, config.budget)


def _within_budget(config: Config, budget: int) -> Config:
    """Shared out before any filter, so that a row keeps its images when it is asked for alone."""
    damaged = [row for row in config.rows if row.kinds]
    clean, samples = spread(budget, [config.draws(row) for row in damaged])
    by_label = {row.label: sample for row, sample in zip(damaged, samples, strict=True)}
    rows = tuple(replace(row, sample=by_label.get(row.label, clean)) for row in config.rows)
    return replace(config, rows=rows, all_rows=rows)


def _rows(specs: dict[str, Any], of_suite: list[Row]) -> list[Row]:
    rows: dict[str, Row] = {}
    for label, spec in specs.items():
        with under("corruptions", label):
            for row in build_rows(label, spec):
                if rows.setdefault(row.label, row) is not row:
                    raise SettingError((), f"two rows would have the label {row.label!r}")
    rows = {row.label: row for row in of_suite} | rows
    if not rows:
        raise SettingError((), "the key 'corruptions' is missing or empty; give it, or a `suite`")
    return list(rows.values())


def _columns(specs: dict[str, Any], added: dict[str, Any], rows: list[Row]) -> list[Column]:
    columns = []
    for label, spec in (specs | added).items():
        with under("methods", label):
            if spec is None and label in added:
                if label not in specs:
                    raise SettingError((), unknown("column", label, specs))
            elif spec is not LEFT_OUT:
                columns.append(
                    spec if isinstance(spec, Column) else build_column(label, spec, rows)
                )
    if not columns:
        raise SettingError((), "the key 'methods' is missing or empty")
    return columns


def _check_references(config: Config, valid: dict[str, list[str]]) -> None:
    def require(what: str, labels: Iterable[str], *path: str | int) -> None:
        for label in labels:
            if label not in valid[what]:
                raise SettingError((*path, label), unknown(what, label, valid[what]))

    for claim, comparisons in config.claims.items():
        if not comparisons:
            raise SettingError(("claims", claim), "needs at least one comparison")
        cells_named = [cell for pair in comparisons for cell in (pair.higher, pair.lower)]
        require("row", (row for row, _ in cells_named), "claims", claim)
        require("column", (column for _, column in cells_named), "claims", claim)
    require("row", config.illustration.corruptions, "illustration", "corruptions")
    require("column", [] if config.baseline is None else [config.baseline], "baseline")
