"""Loading a config. All of it is checked here, before any work starts."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

from annotated_types import Le, MinLen

from corruptbench.config.document import place_of, untyped
from corruptbench.config.kinds import build_column, build_dataset, build_row, under
from corruptbench.config.published import build_published
from corruptbench.config.schema import Column, Comparison, Config, Illustration, Row
from corruptbench.config.sources import apply_override, locate, read_tree
from corruptbench.errors import InputError, unknown
from corruptbench.settings import Count, Natural, SettingError, validate

MOST_REPEATS = 1000


@dataclass(frozen=True)
class _TopLevel:
    dataset: Any
    corruptions: Annotated[dict[str, Any], MinLen(1)]
    methods: Annotated[dict[str, Any], MinLen(1)]
    name: str | None = None
    title: str | None = None
    extends: None = None  # already followed; listed so that a misspelling is recognised
    seed: Natural = 0
    repeats: Annotated[Count, Le(MOST_REPEATS)] = 1
    published: dict[str, Any] | None = None
    claims: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    notes: str | tuple[str, ...] = ()
    baseline: str | None = None
    illustration: dict[str, Any] | None = None


def load_config(name: str, overrides: Sequence[str] = ()) -> Config:
    """Read a config file or a bundled config, with `--set` overrides."""
    path = locate(name)
    tree = read_tree(path)
    for override in overrides:
        apply_override(tree, override)
    try:
        return _build(path, tree)
    except SettingError as error:
        message = str(error) if error.path else error.cause
        raise InputError(f"{place_of(tree, error.path, name)}: {message}") from None


def select(config: Config, methods: Sequence[str], corruptions: Sequence[str]) -> Config:
    """Only the named columns and rows; all of them where none is named."""
    columns = _named(config.columns, methods, "method")
    return replace(config, columns=columns, rows=_named(config.rows, corruptions, "corruption"))


def _named(items: tuple[Any, ...], labels: Sequence[str], what: str) -> tuple[Any, ...]:
    valid = [item.label for item in items]
    for label in labels:
        if label not in valid:
            raise InputError(f"--{what}: {unknown(what, label, valid)}")
    return tuple(item for item in items if not labels or item.label in labels)


def _build(path: Path, tree: dict[str, Any]) -> Config:
    top = _TopLevel(**validate(_TopLevel, untyped(tree)))
    name = top.name or path.stem
    if top.name is not None and not re.fullmatch(r"\w[\w .+=-]*", name):
        raise SettingError(("name",), "names a folder: use letters, digits, spaces and ._+=-")
    with under("dataset"):
        dataset_kind, dataset = build_dataset(tree["dataset"])
    rows: list[Row] = []
    for label, spec in tree["corruptions"].items():
        with under("corruptions", label):
            rows.append(build_row(label, spec))
    columns: list[Column] = []
    for label, spec in tree["methods"].items():
        with under("methods", label):
            columns.append(build_column(label, spec))
    with under("published"):
        labels = [row.label for row in rows], [column.label for column in columns]
        published = build_published(top.published or {}, *labels, dataset.departure())
    with under("illustration"):
        illustration = Illustration(**validate(Illustration, top.illustration or {}))
    claims: dict[str, list[Comparison]] = {claim: [] for claim in top.claims}
    for claim, comparisons in top.claims.items():
        for index, comparison in enumerate(comparisons):
            with under("claims", claim, index):
                claims[claim].append(Comparison(**validate(Comparison, comparison)))
    config = Config(
        path=path,
        name=name,
        title=top.title or name,
        seed=top.seed,
        repeats=top.repeats,
        dataset_kind=dataset_kind,
        dataset=dataset,
        rows=tuple(rows),
        columns=tuple(columns),
        published=published,
        claims=claims,
        notes=(top.notes,) if isinstance(top.notes, str) else top.notes,
        baseline=top.baseline,
        illustration=illustration,
    )
    _check_references(config)
    return config


def _check_references(config: Config) -> None:
    valid = {
        "row": [row.label for row in config.rows],
        "column": [column.label for column in config.columns],
    }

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
