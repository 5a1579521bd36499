"""An episode is the images that a model answers from a fresh state: one task, and one cache entry.

A frozen column's is one chunk of a row. An adapting column's is a row, or several, in its stream's
order. It holds nothing of a filter, so a cell is the same whichever others are asked for.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from corruptbench.config.schema import Row
from corruptbench.config.stream import Stream
from corruptbench.engine.pieces import Script, Stretch
from corruptbench.engine.rows import BoundRow
from corruptbench.images import Array
from corruptbench.keys.fingerprint import code_of, key_of, rng_for


class Visit(NamedTuple):
    """Some images of one draw of a row."""

    row: BoundRow
    number: int
    indices: Array


@dataclass(frozen=True, eq=False)
class Episode:
    """Its answers are stored in the order of its visits, whatever the stream's."""

    groups: list[list[Visit]]  # one after the other; within each, the stream orders the images
    stream: Stream | None = None
    seed: int = 0

    @cached_property
    def visits(self) -> list[Visit]:
        return list(chain.from_iterable(self.groups))

    @cached_property
    def starts(self) -> Array:
        """Of each visit's answers; and last, how many there are in all."""
        return np.cumsum([0, *(len(visit.indices) for visit in self.visits)])

    def __len__(self) -> int:
        return int(self.starts[-1])

    @cached_property
    def key(self) -> str:
        groups = [
            [(row.key(number), row.shown, int(at[0]), len(at)) for row, number, at in visits]
            for visits in self.groups
        ]
        order = (self.stream, self.seed, self._order) if self.stream else None
        return key_of(code_of(Episode), groups, order)

    def places_of(self, row: BoundRow) -> Array:
        """Where the row's answers lie among the episode's."""
        at = [visit.row for visit in self.visits].index(row)
        return np.arange(self.starts[at], self.starts[at + 1])

    def script(self) -> Script:
        if self.stream is None:
            return Script([self._stretch(np.arange(len(self)))])
        batch = self.stream.batch or 1
        stretches = [self._stretch(places) for places in self._stretches(batch)]
        return Script(stretches, batch, self.stream.reset == "batch", self.seed)

    @cached_property
    def _order(self) -> list[Array]:
        """For each group, its answers' places in the order in which they are given."""
        assert self.stream
        orders, start = [], 0
        for visits in self.groups:
            labels = np.concatenate([row.clean.labels[at] for row, _, at in visits])
            rng = rng_for(self.seed, "stream", max(visit.number for visit in visits))
            order = rng.permutation(len(labels))
            if self.stream.order == "by-class":
                turns = rng.permutation(labels.max() + 1)
                order = order[np.argsort(turns[labels[order]], kind="stable")]
            orders.append(start + order)
            start += len(labels)
        return orders

    def _stretches(self, batch: int) -> Iterator[Array]:
        """Whole batches, as many at a time as fill a chunk. No batch spans two groups."""
        size = max(len(self.visits[0].row.chunks[0]) // batch, 1) * batch
        for order in self._order:
            yield from np.split(order, range(size, len(order), size))

    def _stretch(self, places: Array) -> Stretch:
        ascending, sources, shown = np.sort(places), [], []
        for start, visit, own in zip(
            self.starts,
            self.visits,
            np.split(ascending, np.searchsorted(ascending, self.starts[1:-1])),
            strict=False,
        ):
            if len(own):
                indices = visit.indices[own - start]
                sources.append(visit.row.source(visit.number, indices))
                shown.append(np.isin(indices, visit.row.shown))
        return Stretch(sources, shown, places)


def rows_streamed_with(row: Row, rows: Sequence[Row], stream: Stream) -> list[list[Row]]:
    """The groups of the episode that holds `row`, in the config's order."""
    groups: dict[object, list[Row]] = {}
    for other in rows:
        is_mixed = stream.order == "mixed" and other.kinds
        groups.setdefault(other.severity if is_mixed else other.label, []).append(other)
    return [
        group
        for group in groups.values()
        if stream.reset == "never" or row.label in (other.label for other in group)
    ]
