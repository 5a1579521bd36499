"""What a repairer learns, in rounds: each can be stored, and the next started from it."""

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from corruptbench.images import Array
from corruptbench.keys.fingerprint import rng_for
from corruptbench.methods.repair import network
from corruptbench.methods.repair.examples import Examples
from corruptbench.methods.repair.stages import Stage
from corruptbench.methods.repair.weights import State, Trained

HELD_OUT = slice(15, None, 16)  # of the images, on which no step is taken

_STEPS_IN_ROUND = 250
_SHARES_KEPT = 0, 0.35, 0.7, 1  # of a stage's change to the starting weights
_HELD_OUT_BATCHES = 32


@dataclass(frozen=True)
class RepairPart:
    stages: tuple[Stage, ...]
    start: Trained | None = field(default=None, repr=False)

    rng_name = "repair"
    stored: ClassVar[bool] = True

    @property
    def rounds(self) -> int:
        return len(self._schedule)

    @property
    def _schedule(self) -> list[tuple[Stage, range]]:
        return [
            (stage, range(first, min(first + _STEPS_IN_ROUND, stage.steps + 1)))
            for stage in self.stages
            for first in range(1, stage.steps + 1, _STEPS_IN_ROUND)
        ]

    def advance(self, images: Array, state: State | None, seed: int) -> State:
        """One more round, on clean (n, height, width, channels) images from −1 to 1."""
        from corruptbench.methods.repair.training import train

        state = state or self.first_state(seed)
        (stage, steps), indices = self._schedule[state.rounds], np.arange(len(images))
        rng = rng_for(seed, self.rng_name, state.rounds)
        # Of a few images the last is held out, and a lone one must serve twice.
        held_out = indices[HELD_OUT] if len(indices[HELD_OUT]) else indices[-1:]
        used = np.delete(indices, held_out) if len(indices) > 1 else indices
        state = train(state, Examples(images, used, stage, rng), steps)
        if self.start is None or steps[-1] < stage.steps:
            return state
        kept = _best_blend(self.start, state.trained, images, held_out, stage, seed)
        return state._replace(trained=kept)

    def first_state(self, seed: int) -> State:
        rng = rng_for(seed, self.rng_name)
        restorer, finder = (network.untrained(d, rng) for d in (network.RESTORER, network.FINDER))
        return State(0, self.start or Trained(restorer, [finder]), *np.zeros((2, 0), np.float32))

    def finish(self, state: State) -> Trained:
        return state.trained


def _best_blend(
    start: Trained, trained: Trained, images: Array, held_out: Array, stage: Stage, seed: int
) -> Trained:
    """Keep as much of the stage's change as helps on held-out images, which may be none of it.

    Weights between a model's and its fine-tuned copy's work too (Wortsman et al., 2022).
    """
    from corruptbench.methods.repair.training import mean_loss

    before, after = (t.finders[0] if stage.finds else t.restorer for t in (start, trained))
    first, last = network.as_flat(before), network.as_flat(after)
    blends = [
        trained.replacing(network.from_flat(first + share * (last - first), after.design))
        for share in _SHARES_KEPT
    ]

    def loss(blend: Trained) -> float:
        examples = Examples(images, held_out, stage, rng_for(seed, "held out"))
        return mean_loss(blend, examples, min(stage.steps, _HELD_OUT_BATCHES))

    return min(blends, key=loss)
