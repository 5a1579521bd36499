"""Our repairer as a step before a column: as it ships, to be trained, or trained already."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from corruptbench.images import Array
from corruptbench.io.image_hashes import NO_HASHES
from corruptbench.methods.repair.damage import FAMILIES, Family
from corruptbench.methods.repair.part import RepairPart
from corruptbench.methods.repair.pretrained import shipped
from corruptbench.methods.repair.stages import NAMED_STEPS, user_stages
from corruptbench.methods.repair.tiles import RepairTiles
from corruptbench.methods.repair.weights import Trained
from corruptbench.plugins.extras import require_extra
from corruptbench.repairs.base import RepairKind
from corruptbench.settings import NO_SETTING, Count

if TYPE_CHECKING:
    from corruptbench.methods.repair.inference import Restorer


@dataclass(frozen=True)
class BlindRepair(RepairKind):
    """Our repairer, trained further on the clean training images. It sees no label."""

    steps: Count | Literal["quick", "full"] = "full"
    leave_out: Family | None = None

    @property
    def step_count(self) -> int:
        return int(NAMED_STEPS.get(str(self.steps), self.steps))

    def described(self) -> dict[str, Any]:
        return {"kind": "blind", "steps": self.step_count, "leave_out": self.leave_out}

    def in_words(self) -> str:
        return _trained_in_words(self, self.leave_out)

    def imitated_families(self) -> frozenset[str]:
        return frozenset(family for family in FAMILIES if family != self.leave_out)

    def check(self, channels: int) -> None:
        require_extra("torch", "torch")

    def part(self) -> RepairPart:
        """The shipped weights have met every family, so to leave one out it starts afresh."""
        start = None if self.leave_out else shipped().trained
        return RepairPart(user_stages(self.step_count, self.leave_out), start)

    def assemble(self, learned: Trained) -> "TrainedRepair":
        return TrainedRepair(trained=learned, training=self)


@dataclass(frozen=True, kw_only=True)
class PretrainedRepair(RepairKind):
    """Our repairer as it ships, trained on photographs."""

    trained: Trained = field(
        default_factory=lambda: shipped().trained, repr=False, metadata=NO_SETTING
    )
    trained_on: Array = field(
        default_factory=lambda: shipped().trained_on, compare=False, repr=False, metadata=NO_SETTING
    )
    path: Path | None = field(default=None, compare=False, metadata=NO_SETTING)

    @property
    def channels(self) -> int | None:
        """One that knows colour takes grey too."""
        return 1 if self.trained.channels == 1 else None

    @property
    def learned(self) -> Trained:
        return self.trained

    @property
    def damage_is_probability(self) -> bool:
        return bool(self.trained.finders)

    def described(self) -> dict[str, Any]:
        return {"kind": "pretrained"}

    def in_words(self) -> str:
        return f"the pretrained repairer, which learned from imitations of {_damage_in_words(self)}"

    def imitated_families(self) -> frozenset[str]:
        return frozenset(FAMILIES)

    def assemble(self, learned: Trained) -> RepairKind:
        return replace(self, trained=learned)

    def open(self, threads: int = 1) -> "Restorer":
        from corruptbench.methods.repair.inference import Restorer  # onnx is slow to import

        restorer = Restorer(self.trained, threads)
        # The first call sets the runtime up, which the timings leave out.
        restorer(np.zeros((1, 32, 32, self.trained.channels), np.float32))
        return restorer

    def open_tiled(self, threads: int = 1) -> RepairTiles:
        return self.open(threads).tiles


@dataclass(frozen=True, kw_only=True)
class TrainedRepair(PretrainedRepair):
    """The result of a `BlindRepair`."""

    training: BlindRepair
    trained_on: Array = field(default_factory=NO_HASHES.copy, compare=False, repr=False)

    def described(self) -> dict[str, Any]:
        return self.training.described()

    def in_words(self) -> str:
        return _trained_in_words(self, self.training.leave_out)

    def imitated_families(self) -> frozenset[str]:
        return self.training.imitated_families() - (
            set() if self.trained.finders else {"occlusion"}
        )


def _trained_in_words(repair: RepairKind, leave_out: Family | None) -> str:
    source = "a repairer that learned from clean images and its own imitations"
    return f"{source} of {_damage_in_words(repair)}" + (
        f", with no {leave_out}" if leave_out else ""
    )


def _damage_in_words(repair: RepairKind) -> str:
    *others, last = sorted(repair.imitated_families())
    return f"{', '.join(others)} and {last} damage"
