"""`RandomCorruption`: a data loader's transform, which damages one image a call."""

import json
import multiprocessing
import operator
import os
import random
import sys
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from corruptbench.api.corrupt import as_spec, prepared
from corruptbench.config.document import from_values
from corruptbench.config.sweeps import sweep
from corruptbench.corruptions.drawing import NEVER_USED
from corruptbench.corruptions.public import SMALLEST_SIDE
from corruptbench.corruptions.suites import SUITES
from corruptbench.errors import InputError, unknown
from corruptbench.images import Array
from corruptbench.io.arrays import scale_of
from corruptbench.io.one_image import edit

AnyImage = TypeVar("AnyImage")

_MOST_WORKERS = 1024


class RandomCorruption:
    """Damages a Pillow image, an array or a tensor with a random kind, at a random severity.

    `kinds` is a suite, a kind, a mapping as a config's row has it, or a list of these. The result
    has the type, mode, dtype and layout of the image. `p` is the share of images that are damaged.

    A model that trains on a benchmark's corruptions can no longer be scored on that benchmark.
    """

    def __init__(
        self,
        kinds: str | dict[str, Any] | Iterable[str | dict[str, Any]] = "imagenet-c",
        severities: int | Iterable[int] | None = None,
        *,
        p: float = 1.0,
        seed: int | None = None,
        scale: tuple[float, float] | None = None,
    ) -> None:
        if not 0 <= p <= 1:
            raise InputError(f"p should be from 0 to 1, not {p!r}")
        self.kinds = [kinds] if isinstance(kinds, str | dict) else list(kinds)
        self.severities = None if severities is None else np.array(severities, ndmin=1).tolist()
        self.p, self.scale, self._folder, self._chance = p, scale, Path.cwd(), _Chance(seed)
        # Text, so that a pickle is small. Each process prepares a corruption once.
        self._specs = [self._strengths(spec) for kind in self.kinds for spec in _members(kind)]
        if not self._specs:
            raise InputError("kinds should name at least one corruption")
        # Now, so that a mistake or a download does not wait for the workers.
        built = [prepared(spec, self._folder) for specs in self._specs for spec in specs]
        if severities is not None and not any(corruption.level for corruption in built):
            raise InputError(
                "only cifar10-c and imagenet-c have severities; list another kind's strengths, "
                "as in {'kind': 'gaussian', 'sigma': [0.1, 0.2]}"
            )

    def __call__(self, image: AnyImage) -> AnyImage:
        chance = self._chance.next()
        if chance.random() >= self.p:
            return image
        corruption = prepared(chance.choice(chance.choice(self._specs)), self._folder)
        rng = np.random.default_rng(chance.getrandbits(64)) if corruption.random else NEVER_USED

        def damage(pixels: Array, own_scale: tuple[float, float] | None) -> Array:
            height, width, _ = pixels.shape
            scale = scale_of(pixels, self.scale or own_scale)
            if min(height, width) < SMALLEST_SIDE:
                lacking = [(0, max(SMALLEST_SIDE - side, 0)) for side in (height, width)]
                pixels = np.pad(pixels, [*lacking, (0, 0)], "symmetric")
            return corruption.apply_to_one(pixels, rng, scale)[:height, :width]

        damaged: AnyImage = edit(image, damage)
        return damaged

    def __repr__(self) -> str:
        return f"RandomCorruption({self.kinds}, severities={self.severities}, p={self.p})"

    def _strengths(self, spec: dict[str, Any]) -> list[str]:
        suite = SUITES.get(str(spec.get("kind")).partition("/")[0])
        if suite and suite.severities:
            spec = {
                "severity": suite.severities if self.severities is None else self.severities
            } | spec
        tree = from_values(json.loads(as_spec(spec)), "RandomCorruption", self._folder)
        return [as_spec(strength.spec) for strength in sweep(tree)] or [as_spec(spec)]


def _members(kind: str | dict[str, Any]) -> list[dict[str, Any]]:
    """A suite stands for its scored corruptions."""
    spec = kind if isinstance(kind, dict) else {"kind": kind}
    if (name := str(spec.get("kind"))) not in SUITES:
        if "/" not in name and get_close_matches(name, SUITES, cutoff=0.8):
            raise InputError(unknown("suite", name, SUITES))
        return [spec]
    return [spec | {"kind": f"{name}/{member}"} for member in SUITES[name].scored]


class _Chance:
    """Random numbers that differ in every worker and epoch, although workers start as copies."""

    def __init__(self, seed: int | None) -> None:
        self.seed = None if seed is None else operator.index(seed)
        self.process = os.getpid()
        self.stream, self.follows_torch = random.Random(self.seed), seed is None
        # How often each worker of a loader has started, in memory that outlives the workers.
        self.starts: Any = None
        if seed is not None and (torch := sys.modules.get("torch")):
            self.starts = torch.zeros(_MOST_WORKERS, dtype=torch.int64).share_memory_()

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self.seed is None:
            self.stream.seed()  # without a seed, a copy is as fresh as a new one

    def next(self) -> random.Random:
        torch = sys.modules.get("torch")
        if self.process != os.getpid():
            self.process = os.getpid()
            self._start_worker(torch and torch.utils.data.get_worker_info())
        if self.follows_torch and torch:  # which a loader seeds anew for each worker and epoch
            self.stream.seed(torch.randint(2**62, (), device="cpu").item())
        return self.stream

    def _start_worker(self, worker: Any) -> None:
        if worker is None:
            # A pool's workers cannot be told apart repeatably, and must not draw alike.
            if multiprocessing.parent_process():
                self.stream, self.follows_torch = random.Random(), False
        elif self.starts is not None and self.starts.is_shared():
            self.starts[worker.id] += 1
            self.stream.seed(f"{self.seed} {worker.id} {int(self.starts[worker.id])}")
        else:
            self.stream.seed(f"{self.seed} {worker.seed}")
