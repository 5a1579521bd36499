"""What runs on a worker. Nothing here touches the cache."""

import threading
import time
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from corruptbench.columns.base import Answer, Chunk, ColumnKind, Model
from corruptbench.columns.predictions import Predictions, area_under_roc
from corruptbench.corruptions.base import Damaged
from corruptbench.errors import InputError
from corruptbench.fingerprint import stream
from corruptbench.images import Array, Domain, flatten, grey
from corruptbench.pipeline.pieces import Piece
from corruptbench.pipeline.tasks import Failure, perform


@dataclass(frozen=True, eq=False)
class FittedColumn:
    """A model in pieces. Its working arrays can be far larger, so each worker opens its own."""

    key: str
    column: ColumnKind
    domain: Domain
    parts: dict[str, Any]


class Unopened(NamedTuple):
    """The column cannot be opened, so none of its chunks is worth trying."""

    cause: str


class Picture(NamedTuple):
    title: Array  # UTF-8 bytes
    images: Array


class Pictures(NamedTuple):
    pictures: list[Picture]


_opened: dict[str, Model | Failure] = {}  # the last column only
_opening = threading.Lock()


def draw_block(_: None, piece: Piece) -> Damaged:
    return piece.read()


def predict(fitted: FittedColumn, piece: Piece, shown: Array) -> Predictions | Unopened:
    """`shown` is true for the few images whose restoration is kept for figures."""
    if isinstance(model := _open(fitted), Failure):
        return Unopened(model.cause)
    images, mask = piece.read()
    if not fitted.column.takes_nan:
        refuse_missing_pixels(images, piece.positions, "it")
    chunk = Chunk(_as_seen(images, fitted.domain), piece.clean.groups, piece.positions)
    start = time.perf_counter()
    answer = model.label(chunk)
    seconds = time.perf_counter() - start if model.is_timed else np.nan
    answer = model.complete(chunk, answer)
    return Predictions(
        answer.labels.astype(np.int32),
        np.empty(0) if answer.doubt is None else answer.doubt.astype(np.float32),
        seconds,
        np.empty(0) if answer.converged is None else answer.converged,
        *_judge_restoration(answer, piece, fitted.domain, mask, shown),
    )


def draw_classes(fitted: FittedColumn, seed: int) -> Pictures | Unopened:
    if isinstance(model := _open(fitted), Failure):
        return Unopened(model.cause)
    drawn = model.class_pictures(stream(seed, "pictures"))
    return Pictures([Picture(np.array(title.encode()), images) for title, images in drawn.items()])


def refuse_missing_pixels(images: Array, positions: Array, who: str) -> None:
    if len(incomplete := positions[np.isnan(flatten(images).sum(axis=1))]):
        raise InputError(
            f"test image {incomplete[0] + 1} has missing (NaN) pixels, which {who} cannot take; "
            "fill them in, or use the kind `gp`"
        )


def _open(fitted: FittedColumn) -> Model | Failure:
    with _opening:
        if not isinstance(_opened.get(fitted.key), Model):
            _opened.clear()
            _opened[fitted.key] = perform(fitted.column.open, fitted.domain, (fitted.parts,))
        return _opened[fitted.key]


def _as_seen(images: Array, domain: Domain) -> Array:
    return images if images.shape[3] == domain.channels else grey(images)[..., None]


def _judge_restoration(
    answer: Answer, piece: Piece, domain: Domain, mask: Array, shown: Array
) -> tuple[Array, Array, Array, Array]:
    if answer.restored is None or answer.corruption is None:
        return np.empty(0), np.empty(0), np.empty(0), np.empty(0)
    errors = flatten((answer.restored - _as_seen(piece.clean.read(), domain)) ** 2).mean(axis=1)
    areas = area_under_roc(flatten(answer.corruption), flatten(mask))
    return errors, areas, answer.restored[shown], answer.corruption[shown]
