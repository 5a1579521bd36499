"""The order in which an adapting column meets the test images, and when it starts afresh."""

from dataclasses import dataclass, replace
from typing import Literal

from corruptbench.settings import Count

_LARGEST_SMALL_SIDE = 64
_BATCH_OF_SMALL, _BATCH_OF_LARGE = 200, 32  # TENT's gradients take 90 MB an image in ResNet-50
_ORDERS = {
    "shuffled": "each row shuffled",
    "by-class": "each row sorted by class",
    "mixed": "the corruptions of one severity shuffled together",
}


@dataclass(frozen=True)
class Stream:
    batch: Count | None = None  # by default as the images' size allows
    order: Literal["shuffled", "by-class", "mixed"] = "shuffled"
    reset: Literal["batch", "row", "never"] = "row"

    def for_size(self, height: int, width: int) -> "Stream":
        is_small = max(height, width) <= _LARGEST_SMALL_SIDE
        return replace(self, batch=self.batch or (_BATCH_OF_SMALL if is_small else _BATCH_OF_LARGE))

    def in_words(self, row_size: int) -> str:
        batches = "one image at a time" if self.batch == 1 else f"in batches of {self.batch}"
        if self.order != "mixed" and row_size < (self.batch or 0):
            batches = "with a whole row as one batch"
        unit = "severity" if (self.order, self.reset) == ("mixed", "row") else self.reset
        resets = "never reset" if unit == "never" else f"reset for each {unit}"
        return f"{batches}, {_ORDERS[self.order]}, {resets}"
