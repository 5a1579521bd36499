"""Our repairer as a step before a column: to be trained, or trained already."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np

from corruptbench.errors import InputError
from corruptbench.images import Domain
from corruptbench.methods.repair.damage import Family
from corruptbench.methods.repair.inference import Restorer
from corruptbench.methods.repair.part import DEFAULT_STEPS, QUICK_STEPS, RepairPart
from corruptbench.methods.repair.weights import Trained
from corruptbench.plugins.extras import require_extra
from corruptbench.repairs.base import RepairImages, RepairKind
from corruptbench.settings import Count

_WARM_UP_SIDE = 32


@dataclass(frozen=True)
class BlindRepair(RepairKind):
    """Our repairer, trained on the clean training images. It sees no label and no classifier."""

    steps: Count | Literal["quick", "full"] = "full"
    leave_out: Family | None = None

    def described(self) -> dict[str, Any]:
        return {"kind": "blind", "steps": self.part().steps, "leave_out": self.leave_out}

    def imitated_families(self) -> frozenset[str]:
        return self.part().families

    def check(self, domain: Domain) -> None:
        require_extra("torch", "torch", "onnxruntime", "onnx")

    def part(self) -> RepairPart:
        named = {"quick": QUICK_STEPS, "full": DEFAULT_STEPS}
        steps = named[self.steps] if isinstance(self.steps, str) else self.steps
        return RepairPart(steps, self.leave_out)

    def assemble(self, learned: Trained) -> RepairKind:
        return TrainedRepair(self, learned)


@dataclass(frozen=True)
class TrainedRepair(RepairKind):
    settings: BlindRepair
    trained: Trained = field(repr=False)
    path: Path | None = field(default=None, compare=False)  # of the model file that it came from

    def described(self) -> dict[str, Any]:
        return self.settings.described()

    def imitated_families(self) -> frozenset[str]:
        return self.settings.imitated_families()

    def check(self, domain: Domain) -> None:
        require_extra("onnx", "onnxruntime", "onnx")
        if domain.channels != self.trained.channels:
            kinds = {1: "grey", 3: "colour"}
            raise InputError(
                f"the repairer knows {kinds[self.trained.channels]} images, but these are "
                f"{kinds[domain.channels]}"
            )

    def open(self) -> RepairImages:
        restorer = Restorer(self.trained)
        # The first call sets the runtime up, which the timings leave out.
        restorer(np.zeros((1, _WARM_UP_SIDE, _WARM_UP_SIDE, self.trained.channels), np.float32))
        return restorer
