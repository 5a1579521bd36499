"""`Repairer`: learns from clean, unlabelled images to undo damage that it is not told of."""

from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from corruptbench.extras import require_extra
from corruptbench.images import Array
from corruptbench.methods.base import Repair
from corruptbench.methods.repair.damage import Family
from corruptbench.methods.repair.inference import Restorer
from corruptbench.methods.repair.part import DEFAULT_STEPS, QUICK_STEPS, RepairPart
from corruptbench.methods.repair.weights import Trained
from corruptbench.settings import Count, Natural, settings_of, validate


@dataclass(eq=False, repr=False, kw_only=True)
class Repairer(TransformerMixin, BaseEstimator):
    """Blind repair of grey or colour images of any size, before any classifier."""

    steps: Count | Literal["quick", "full"] = "full"
    leave_out: Family | None = None  # a family of damage that training does not imitate
    scale: tuple[float, float] | None = None  # black and white, if not uint8's, or 0 and 1
    random_state: Natural = 0
    verbose: bool = True

    def part(self) -> RepairPart:
        """What to learn."""
        require_extra("torch", "torch")
        require_extra("onnx", "onnxruntime", "onnx")
        steps = validate(type(self), settings_of(self))["steps"]
        named = {"quick": QUICK_STEPS, "full": DEFAULT_STEPS}
        return RepairPart(named.get(steps, steps), self.leave_out)

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        part, state = self.part(), None
        images = np.asarray(X).reshape(*np.shape(X)[:3], -1)
        images = (images / (127.5 if images.dtype == np.uint8 else 0.5) - 1).astype(np.float32)
        for _ in range(part.rounds):
            state = part.advance(images, state, self.random_state)
        assert state is not None
        return self.assemble(part.finish(state))

    def assemble(self, trained: Trained) -> Self:
        """Become a fitted repairer from weights that were learned elsewhere."""
        self.trained_, self.channels_ = trained, trained.channels
        return self

    def transform(self, X: ArrayLike) -> Array:
        return self.restore(X).images

    def restore(self, X: ArrayLike) -> Repair:
        check_is_fitted(self)
        given = np.asarray(X)
        half = 127.5 if given.dtype == np.uint8 else 0.5
        images, damage = Restorer(self.trained_)(given.reshape(*given.shape[:3], -1) / half - 1)
        return Repair(((images + 1) * half).reshape(given.shape).astype(given.dtype), damage)
