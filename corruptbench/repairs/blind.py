"""Our repairer as a step before a column: to be trained, or trained already."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from corruptbench.images import Array
from corruptbench.io.image_hashes import NO_HASHES
from corruptbench.methods.repair.damage import Family
from corruptbench.methods.repair.part import NAMED_STEPS, RepairPart
from corruptbench.methods.repair.tiles import RepairTiles
from corruptbench.methods.repair.weights import Trained
from corruptbench.plugins.extras import require_extra
from corruptbench.repairs.base import RepairKind
from corruptbench.settings import Count

if TYPE_CHECKING:
    from corruptbench.methods.repair.inference import Restorer


@dataclass(frozen=True)
class BlindRepair(RepairKind):
    """Our repairer, trained on the clean training images. It sees no label and no classifier."""

    steps: Count | Literal["quick", "full"] = "full"
    leave_out: Family | None = None

    @property
    def training(self) -> RepairPart:
        return RepairPart(int(NAMED_STEPS.get(str(self.steps), self.steps)), self.leave_out)

    def described(self) -> dict[str, Any]:
        return {"kind": "blind", "steps": self.training.steps, "leave_out": self.leave_out}

    def in_words(self) -> str:
        *others, last = sorted(self.imitated_families())
        source = "a repairer that learned from clean images and its own imitations"
        lacking = f", with no {self.leave_out}" if self.leave_out else ""
        return f"{source} of {', '.join(others)} and {last} damage{lacking}"

    def imitated_families(self) -> frozenset[str]:
        return self.training.families

    def check(self, channels: int) -> None:
        if self.learned is None:
            require_extra("torch", "torch")
        require_extra("onnx", "onnxruntime", "onnx")
        super().check(channels)

    def part(self) -> RepairPart | None:
        return self.training if self.learned is None else None

    def assemble(self, learned: Trained) -> "TrainedRepair":
        return TrainedRepair(self.steps, self.leave_out, trained=learned)


@dataclass(frozen=True, kw_only=True)
class TrainedRepair(BlindRepair):
    trained: Trained = field(repr=False)
    path: Path | None = field(default=None, compare=False)
    trained_on: Array = field(default_factory=NO_HASHES.copy, compare=False, repr=False)

    @property
    def channels(self) -> int:
        return self.trained.channels

    @property
    def learned(self) -> Trained:
        return self.trained

    def open(self, threads: int = 1) -> "Restorer":
        self.check(self.channels)
        from corruptbench.methods.repair.inference import Restorer  # which needs the extra

        restorer = Restorer(self.trained, threads)
        # The first call sets the runtime up, which the timings leave out.
        restorer(np.zeros((1, 32, 32, self.channels), np.float32))
        return restorer

    def open_tiled(self, threads: int = 1) -> RepairTiles:
        return self.open(threads).tiles
