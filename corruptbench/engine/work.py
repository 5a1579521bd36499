"""What runs on a worker. Nothing here touches the cache."""

import json
import threading
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from corruptbench.columns.base import Answer, Chunk, Learned
from corruptbench.columns.fitted import FittedColumn, OpenColumn
from corruptbench.columns.input import Input
from corruptbench.columns.predictions import Predictions, area_under_roc, join
from corruptbench.corruptions.base import Damaged
from corruptbench.engine.pieces import ChunkSource, Script, Stretch
from corruptbench.errors import InputError
from corruptbench.executors.tasks import Failure, attempt
from corruptbench.images import Array, Images, flatten
from corruptbench.keys.fingerprint import rng_for

_PIXELS_OF_MISTAKES = 50_000  # of a chunk, so that fewer large images are kept


class Unopened(NamedTuple):
    """The column cannot be opened, so none of its chunks is worth trying."""

    cause: str


class Inspection(NamedTuple):
    """What is known of a model apart from its predictions."""

    text: Array  # JSON of its fault, notes and choices, and the pictures' titles
    pictures: list[Array]

    @property
    def fault(self) -> str | None:
        return json.loads(self.text.item())[0]

    @property
    def learned(self) -> Learned:
        _, notes, chosen, titles = json.loads(self.text.item())
        return Learned(notes, chosen, dict(zip(titles, self.pictures, strict=True)))


_opened: dict[str, OpenColumn] = {}  # the last column only
_opening = threading.Lock()


def try_reading(_: None, source: ChunkSource) -> None:
    source.read()


def predict(fitted: FittedColumn, script: Script) -> Predictions | Unopened:
    if isinstance(opened := _open(fitted), Failure):
        return Unopened(opened.cause)
    column = opened.started(script.seed, script.resets_each_batch)
    found = [p for s in script.stretches for p in _predictions(fitted, column, s, script.batch)]
    places = np.concatenate([np.sort(stretch.places) for stretch in script.stretches])
    return join(found).take(np.argsort(places))


def inspect(fitted: FittedColumn, clean: Images | None, seed: int) -> Inspection | Unopened:
    """It is tried on `clean` images without its repair: a poor repair deserves its figure."""
    if isinstance(opened := _open(fitted), Failure):
        return Unopened(opened.cause)
    fault = None
    if clean is not None:
        images = np.nan_to_num(clean.read())
        fault = opened.model.find_fault(opened.input.give(images), clean.labels)
        fault = fault or (fitted.repair.find_fault(images) if fitted.repair else None)
    notes, chosen, pictures = opened.model.learned(rng_for(seed, "pictures"))
    text = json.dumps([fault, notes, chosen, list(pictures)], default=np.generic.item)
    return Inspection(np.array(text.encode()), list(pictures.values()))


def refuse_missing_pixels(images: Array, positions: Array, who: str) -> None:
    if len(incomplete := positions[np.isnan(flatten(images).sum(axis=1))]):
        raise InputError(
            f"test image {incomplete[0] + 1} has missing (NaN) pixels, which {who} cannot take; "
            "fill them in, or use the kind `gp`"
        )


def _open(fitted: FittedColumn) -> OpenColumn | Failure:
    with _opening:
        if fitted.key not in _opened:
            _opened.clear()
            if isinstance(opened := attempt(FittedColumn.open, fitted, ()), Failure):
                return opened
            _opened[fitted.key] = opened
        return _opened[fitted.key]


def _predictions(
    fitted: FittedColumn, column: OpenColumn, stretch: Stretch, batch: int | None
) -> Iterator[Predictions]:
    """For each of the stretch's sources, in its own order."""
    sources = stretch.sources
    damaged = [source.read() for source in sources]
    chunks = [
        Chunk(d.images, s.clean.groups, s.positions) for d, s in zip(damaged, sources, strict=True)
    ]
    ascending = np.argsort(stretch.places)
    given = Chunk._make(np.concatenate(f)[np.argsort(ascending)] for f in zip(*chunks, strict=True))
    if not fitted.takes_nan:
        refuse_missing_pixels(
            given.images, given.positions, "its repair" if fitted.repair else "it"
        )
    whole, seconds = column.answer(given, batch)
    owned = np.split(ascending, np.cumsum([len(source.positions) for source in sources])[:-1])
    for source, pixels, shown, own in zip(sources, damaged, stretch.shown, owned, strict=True):
        answer = Answer._make(None if field is None else field[own] for field in whole)
        error_probability, device = answer.error_probability, column.model.device
        labelled = Predictions(
            answer.labels.astype(np.int32),
            np.empty(0) if error_probability is None else error_probability.astype(np.float32),
            seconds * len(own) / len(ascending),
            np.empty(0) if answer.converged is None else answer.converged,
            devices=np.array([device] if device else [], "S"),
        )
        yield _with_restoration(labelled, answer, column.restored_frame, source, pixels, shown)


def _with_restoration(
    labelled: Predictions,
    answer: Answer,
    frame: Input,
    source: ChunkSource,
    damaged: Damaged,
    shown: Array,
) -> Predictions:
    """It is scored at the size at which it was made, and shown at the data set's."""
    restored, scores = answer.restored, answer.corruption
    if restored is None or scores is None:
        return labelled
    # One of the surest mistakes is kept for each shown image, so a row keeps twice as many at most.
    mistakes = min(shown.sum(), max(2, _PIXELS_OF_MISTAKES // damaged.mask[0].size))
    shown = shown.copy()
    shown[labelled.surest_mistakes(source.clean.labels)[:mistakes]] = True
    clean = frame.give(source.clean.read())
    around = Input(channels=restored.shape[3]).give(damaged.images[shown])
    intact = np.full(around.shape[:3], scores[shown].min(initial=np.inf))
    return labelled._replace(
        squared_error=flatten((restored - clean) ** 2).mean(axis=1),
        unrepaired_error=flatten((frame.give(damaged.images) - clean) ** 2).mean(axis=1),
        mask_auc=area_under_roc(flatten(scores), flatten(frame.give_mask(damaged.mask))),
        is_shown=shown,
        shown_restored=frame.put_back(restored[shown], around).astype(np.float16),
        shown_corruption=frame.put_back(scores[shown], intact),
    )
