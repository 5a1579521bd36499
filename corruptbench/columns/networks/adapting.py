"""A network in the middle of an episode, changing as it answers."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import count
from typing import Any

import numpy as np

from corruptbench.columns.adaptation.base import Adaptation
from corruptbench.columns.base import Answer, Chunk, Model
from corruptbench.columns.networks.outputs import answer_of, by_name
from corruptbench.errors import InputError
from corruptbench.images import BLACK, WHITE, Array
from corruptbench.plugins import global_rngs


class Adapting(Model):
    """Each call of `label` is one batch. The adaptation sees its pixels, and nothing else."""

    def __init__(
        self,
        adaptation: Adaptation,
        copied: Callable[[], Any],
        device: str,
        context: Callable[[], AbstractContextManager[Any]],
        label_of: Array,
        seed: int,
    ) -> None:
        self.device, self._context, self._label_of = device, context, label_of
        self._seeds = count(seed << 32)
        with self._running():
            self._step = adaptation.start(copied())

    def label(self, chunk: Chunk) -> Answer:
        import torch

        pixels = (torch.from_numpy(chunk.images).to(self.device) - BLACK) / (WHITE - BLACK)
        with self._running():
            logits, *others = by_name(self._step(pixels.permute(0, 3, 1, 2).contiguous())).values()
        if others or logits.shape != (wanted := (len(pixels), len(self._label_of))):
            found = "several arrays" if others else f"the shape {logits.shape}"
            raise InputError(f"`adapt` gave {found}, not logits of the shape {wanted}")
        if not np.isfinite(logits).all():
            raise InputError("its logits are no longer finite: the adaptation has diverged")
        answer = answer_of(logits, unit=None)
        return answer._replace(labels=self._label_of[answer.labels])

    @contextmanager
    def _running(self) -> Iterator[None]:
        """Seeded for each call, so that a random method gives the same on any worker or thread."""
        import torch

        with global_rngs.borrowed(), self._context(), torch.enable_grad():
            global_rngs.seed(next(self._seeds))
            yield
