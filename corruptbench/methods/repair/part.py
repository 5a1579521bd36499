"""What a repairer learns, in rounds: each can be stored, and the next started from it."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from corruptbench.images import Array
from corruptbench.keys.fingerprint import rng_for
from corruptbench.methods.repair.damage import KINDS, Family
from corruptbench.methods.repair.examples import Examples
from corruptbench.methods.repair.network import as_layers, initial_weights
from corruptbench.methods.repair.weights import State, Trained
from corruptbench.settings import Count

NAMED_STEPS = {"quick": 1000, "full": 16_000}
_STEPS_IN_ROUND = 500


@dataclass(frozen=True)
class RepairPart:
    steps: Count = NAMED_STEPS["full"]
    leave_out: Family | None = None

    rng_name = "repair"
    stored: ClassVar[bool] = True

    @property
    def families(self) -> frozenset[Family]:
        """The families of damage that training imitates."""
        return frozenset(KINDS.keys() - {self.leave_out})

    @property
    def rounds(self) -> int:
        return -(-self.steps // _STEPS_IN_ROUND)

    def advance(self, images: Array, state: State | None, seed: int) -> State:
        """One more round, on clean (n, height, width, channels) images from −1 to 1."""
        from corruptbench.methods.repair.training import train

        if state is None:
            weights = initial_weights(images.shape[3], rng_for(seed, self.rng_name))
            state = State(0, images.shape[3], weights, *np.zeros((2, len(weights)), np.float32))
        examples = Examples(images, self.families, rng_for(seed, self.rng_name, state.step))
        return train(state, examples, min(state.step + _STEPS_IN_ROUND, self.steps), self.steps)

    def finish(self, state: State) -> Trained:
        return Trained(as_layers(state.weights, state.channels))
