"""What runs on a worker. Nothing here touches the cache."""

import threading
import time
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from corruptbench.columns.base import Answer, Chunk, ColumnKind, Model
from corruptbench.columns.predictions import Predictions, area_under_roc
from corruptbench.engine.pieces import ChunkSource
from corruptbench.errors import InputError
from corruptbench.executors.tasks import Failure, attempt
from corruptbench.images import Array, Domain, Images, flatten, grey
from corruptbench.keys.fingerprint import rng_for
from corruptbench.repairs.base import RepairImages, RepairKind


@dataclass(frozen=True, eq=False)
class FittedColumn:
    """A model in pieces. Its working arrays can be far larger, so each worker opens its own."""

    key: str
    column: ColumnKind
    domain: Domain
    parts: dict[str, Any]
    repair: RepairKind | None = None  # comes first, on images with all their channels


class Unopened(NamedTuple):
    """The column cannot be opened, so none of its chunks is worth trying."""

    cause: str


class Picture(NamedTuple):
    title: Array  # UTF-8 bytes
    images: Array


class Pictures(NamedTuple):
    pictures: list[Picture]


class Checked(NamedTuple):
    fault: Array  # UTF-8 bytes; none if the column is sound


class _Opened(NamedTuple):
    model: Model
    repair: RepairImages | None


_opened: dict[str, _Opened | Failure] = {}  # the last column only
_opening = threading.Lock()


def try_reading(_: None, source: ChunkSource) -> None:
    source.read()


def predict(fitted: FittedColumn, piece: ChunkSource, shown: Array) -> Predictions | Unopened:
    """`shown` is true for the few images whose restoration is kept for figures."""
    if isinstance(opened := _open(fitted), Failure):
        return Unopened(opened.cause)
    model, repair = opened
    images, mask = piece.read()
    if repair or not fitted.column.takes_nan:
        refuse_missing_pixels(images, piece.positions, "its repair" if repair else "it")
    start = time.perf_counter()
    images, damage = repair(images) if repair else (images, None)
    chunk = Chunk(_as_seen(images, fitted.domain.channels), piece.clean.groups, piece.positions)
    answer = model.label(chunk)
    seconds = time.perf_counter() - start if model.is_timed else np.nan
    answer = model.complete(chunk, answer)
    if repair:
        answer = answer._replace(restored=images, corruption=damage)
    return Predictions(
        answer.labels.astype(np.int32),
        np.empty(0)
        if answer.error_probability is None
        else answer.error_probability.astype(np.float32),
        seconds,
        np.empty(0) if answer.converged is None else answer.converged,
        *_judge_restoration(answer, piece, mask, shown),
        np.array([model.device] if model.device else [], "S"),
    )


def check(fitted: FittedColumn, clean: Images) -> Checked | Unopened:
    """Without the column's repair: a poor one deserves its figure."""
    if isinstance(opened := _open(fitted), Failure):
        return Unopened(opened.cause)
    images = _as_seen(np.nan_to_num(clean.read()), fitted.domain.channels)
    fault = opened.model.find_fault(images, clean.labels) or ""
    return Checked(np.frombuffer(fault.encode(), np.uint8))


def draw_classes(fitted: FittedColumn, seed: int) -> Pictures | Unopened:
    if isinstance(opened := _open(fitted), Failure):
        return Unopened(opened.cause)
    drawn = opened.model.class_pictures(rng_for(seed, "pictures"))
    return Pictures([Picture(np.array(title.encode()), images) for title, images in drawn.items()])


def refuse_missing_pixels(images: Array, positions: Array, who: str) -> None:
    if len(incomplete := positions[np.isnan(flatten(images).sum(axis=1))]):
        raise InputError(
            f"test image {incomplete[0] + 1} has missing (NaN) pixels, which {who} cannot take; "
            "fill them in, or use the kind `gp`"
        )


def _open(fitted: FittedColumn) -> _Opened | Failure:
    with _opening:
        if not isinstance(_opened.get(fitted.key), _Opened):
            _opened.clear()
            _opened[fitted.key] = attempt(_assemble, fitted, ())
        return _opened[fitted.key]


def _assemble(fitted: FittedColumn) -> _Opened:
    model = fitted.column.open(fitted.domain, fitted.parts)
    return _Opened(model, fitted.repair.open() if fitted.repair else None)


def _as_seen(images: Array, channels: int) -> Array:
    return images if images.shape[3] == channels else grey(images)[..., None]


def _judge_restoration(
    answer: Answer, piece: ChunkSource, mask: Array, shown: Array
) -> tuple[Array, Array, Array, Array]:
    if answer.restored is None or answer.corruption is None:
        return np.empty(0), np.empty(0), np.empty(0), np.empty(0)
    clean = _as_seen(piece.clean.read(), answer.restored.shape[3])
    errors = flatten((answer.restored - clean) ** 2).mean(axis=1)
    areas = area_under_roc(flatten(answer.corruption), flatten(mask))
    return errors, areas, answer.restored[shown], answer.corruption[shown]
