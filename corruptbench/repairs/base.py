"""The protocol: a repair may be trained, is opened once in a worker, and repairs chunks."""

from pathlib import Path
from typing import Any, ClassVar, Protocol

from corruptbench.errors import InputError
from corruptbench.images import Array
from corruptbench.io.image_hashes import NO_HASHES
from corruptbench.methods.repair.tiles import RepairImages, RepairTiles, tiled
from corruptbench.methods.repair.weights import Trained

__all__ = ["PartInRounds", "RepairImages", "RepairKind"]

_CHANNELS = {1: "1 channel (grey)", 3: "3 channels (colour)"}


class PartInRounds(Protocol):
    """What a repair learns, as a frozen dataclass of settings. Its state is cached each round.

    `advance` and `finish` are pure, and annotated with the named tuples that they return.
    """

    stored: ClassVar[bool]  # False if the result lives for one run only

    @property
    def rounds(self) -> int: ...

    def advance(self, images: Array, state: Any, seed: int) -> Any:
        """One more round on clean images. `state` is None before the first."""

    def finish(self, state: Any) -> Any: ...


class RepairKind:
    """A subclass is a frozen dataclass of settings. The fields that compare make its cache key."""

    can_be_saved: ClassVar[bool] = True
    is_checked: ClassVar[bool] = False  # true if its cells count only once `find_fault` finds none
    reach: ClassVar[int | None] = None  # how far around a pixel it looks; None for the whole image
    path: Path | None = None  # of the model file that it came from
    trained_on: Array = NO_HASHES  # of the images that it learned from, if that was elsewhere

    @property
    def channels(self) -> int | None:
        """None if it takes both grey and colour."""
        return None

    @property
    def learned(self) -> Trained | None:
        """The weights that a model file stores."""
        return None

    @property
    def damage_is_probability(self) -> bool:
        """Or else its map of the damage holds sizes of change."""
        return False

    def described(self) -> dict[str, Any]:
        """Its kind and settings, as a config would give them."""
        raise NotImplementedError

    def in_words(self) -> str:
        """For the note under a table: "Behind ..."."""
        raise NotImplementedError

    def imitated_families(self) -> frozenset[str]:
        """The families of damage that it met in training. Their rows are marked as told."""
        return frozenset()

    def check(self, channels: int) -> None:
        """Refuse, before any work, what plainly cannot work."""
        if self.channels and self.channels != channels:
            known, given = _CHANNELS[self.channels], _CHANNELS[channels]
            raise InputError(f"the repairer learned from images of {known}, but these have {given}")

    def part(self) -> PartInRounds | None:
        """What is still to be learned from the clean training images."""
        return None

    def assemble(self, learned: Any) -> "RepairKind":
        """The repair with what its `part` learned, ready to be sent to a worker and opened."""
        return self

    def find_fault(self, images: Array) -> str | None:
        """From what it does to clean images."""
        return None

    def open(self, threads: int = 1) -> RepairImages:
        raise NotImplementedError

    def open_tiled(self, threads: int = 1) -> RepairTiles:
        """For image files, which may be very large."""
        return tiled(self.open(threads), self.reach)
