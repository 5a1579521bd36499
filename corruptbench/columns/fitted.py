"""The one path from damaged pixels to answers: the repair, the column's input, and its model."""

import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from corruptbench.columns.base import Answer, Chunk, ColumnKind, Model
from corruptbench.columns.input import Input
from corruptbench.errors import InputError
from corruptbench.images import Domain, chunks
from corruptbench.io.resizing import Size
from corruptbench.repairs.base import RepairImages, RepairKind


@dataclass(frozen=True, eq=False)
class FittedColumn:
    """What a worker is sent, and what a model file holds. Opening it may take far more memory."""

    kind: ColumnKind
    domain: Domain  # of the images as `input` gives them
    parts: dict[str, Any]
    input: Input = field(default_factory=Input)
    repair: RepairKind | None = None
    key: str = ""  # by which a worker knows that it has opened this one already

    @property
    def takes_nan(self) -> bool:
        return self.kind.traits.takes_nan and not self.repair

    @property
    def is_checked(self) -> bool:
        return self.kind.is_checked or bool(self.repair and self.repair.is_checked)

    def wrong_size(self, size: Size, through: Input | None = None) -> str | None:
        """Why its model cannot take this size. One fitted on flat rows knows their length alone."""
        with suppress(InputError):  # too small to crop
            height, width, _ = (through or Input()).shape_after((*size, 1))
            known = self.domain.shape in ((height, width), (1, height * width))
            if known or self.kind.traits.takes_any_size:
                return None
        return "the image is {}×{} but the model knows {}×{}".format(*size, *self.domain.shape)

    def open(self, threads: int = 1) -> "OpenColumn":
        model = self.kind.open(self.domain, self.parts)
        return OpenColumn(model, self.input, self.repair.open(threads) if self.repair else None)


class _Forgetful(Model):
    """Starts afresh for each batch."""

    def __init__(self, model: Model, seed: int) -> None:
        self._model, self._seed, self.device = model, seed, model.device

    def label(self, chunk: Chunk) -> Answer:
        return self._model.started(self._seed).label(chunk)


@dataclass(frozen=True)
class OpenColumn:
    model: Model
    input: Input
    repair: RepairImages | None

    @property
    def restores(self) -> bool:
        return bool(self.repair or self.model.restores)

    @property
    def restored_frame(self) -> Input:
        """What makes an image comparable with its restoration. A repair comes before the input."""
        return Input() if self.repair else self.input

    def started(self, seed: int, resets_each_batch: bool) -> "OpenColumn":
        """The column for one episode."""
        model = _Forgetful(self.model, seed) if resets_each_batch else self.model.started(seed)
        return replace(self, model=model)

    def answer(self, chunk: Chunk, batch: int | None = None) -> tuple[Answer, float]:
        """Also the seconds from pixels to labels. The model is given `batch` images at a time."""
        start = time.perf_counter()
        images, damage = self.repair(chunk.images) if self.repair else (chunk.images, None)
        seconds, answers = time.perf_counter() - start, []
        # The input may be far larger than the images, so it is made a few at a time.
        size = batch or len(next(chunks((len(images), *self.input.shape_after(images.shape[1:])))))
        for first in range(0, len(images), size):
            start, some = time.perf_counter(), slice(first, first + size)
            given = Chunk(self.input.give(images[some]), chunk.groups[some], chunk.positions[some])
            answer = self.model.label(given)
            seconds += time.perf_counter() - start
            answers.append(self.model.complete(given, answer))
        fields = zip(*answers, strict=True)
        answer = Answer._make(None if f[0] is None else np.concatenate(f) for f in fields)
        if self.repair:
            answer = answer._replace(restored=images, corruption=damage)
        return answer, seconds if self.model.is_timed else np.nan
