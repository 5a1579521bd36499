"""The protocol: a repair may be trained, is opened once in a worker, and repairs chunks."""

from collections.abc import Callable
from typing import Any, Protocol, TypeAlias

from corruptbench.images import Array, Domain

# From a chunk's images, in all the data set's channels, to the repaired ones and a map of the
# damage, (n, height, width), higher = more likely damaged.
RepairImages: TypeAlias = Callable[[Array], tuple[Array, Array]]


class PartInRounds(Protocol):
    """A frozen dataclass of settings, whose training is long enough to be kept round by round.

    `advance` and `finish` are pure, and annotated with the named tuples that they return.
    """

    @property
    def rounds(self) -> int: ...

    def advance(self, images: Array, state: Any, seed: int) -> Any:
        """One more round on clean images. `state` is None before the first."""

    def finish(self, state: Any) -> Any: ...


class RepairKind:
    """A subclass is a frozen dataclass of settings. The fields that compare make its cache key."""

    def described(self) -> dict[str, Any]:
        """Its kind and settings, as a config would give them."""
        raise NotImplementedError

    def imitated_families(self) -> frozenset[str]:
        """The families of damage that it met in training. Their rows are marked as told."""
        return frozenset()

    def check(self, domain: Domain) -> None:
        """Refuse, before any work, what plainly cannot work."""

    def part(self) -> PartInRounds | None:
        """What to learn from the clean training images, if anything."""
        return None

    def assemble(self, learned: Any) -> "RepairKind":
        """The repair that carries what its `part` learned, ready to travel and to open."""
        return self

    def open(self) -> RepairImages:
        raise NotImplementedError
