"""What every frozen network shares: its settings, its batches, and logits to answers."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from corruptbench.columns.base import Answer, Chunk, ColumnKind, Model
from corruptbench.columns.networks.class_names import ClassNames
from corruptbench.errors import InputError
from corruptbench.images import BLACK, WHITE, Array, Domain
from corruptbench.settings import Positive, SettingError

# On a processor, larger batches only push the activations out of its cache.
_BATCH_VALUES_ON_CPU = 1 << 17


class Forward(NamedTuple):
    """A loaded network."""

    logits: Callable[[Array], Array]  # from float32 (n, channels, height, width)
    device: str  # never `auto`
    # The shape that its file states for the input, with None for a size that is free.
    takes: tuple[int | None, ...] = (None,) * 4


class Weights(Protocol):
    """A frozen dataclass that carries a network to a worker. Its digest enters the cache key."""

    def load(self, device: str) -> Forward: ...


@dataclass(frozen=True, kw_only=True)
class NetworkSettings(ColumnKind):
    """A subclass's `prepare` gives a `Network`."""

    classes: tuple[str, ...] | Path | None = None
    device: str = "auto"

    def __post_init__(self) -> None:
        if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", self.device):
            raise SettingError(
                ("device",), f"should be auto, cpu, mps or cuda, not {self.device!r}"
            )


@dataclass(frozen=True, kw_only=True)
class NormalisingSettings(NetworkSettings):
    mean: float | tuple[float, ...] = 0.0
    std: Positive | tuple[Positive, ...] = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if np.abs(self.mean).max() > 1:
            cause = "is taken from pixels of 0 to 1, so divide it and `std` by 255"
            raise SettingError(("mean",), cause)

    def network(self, weights: Weights, domain: Domain) -> "Network":
        mean, std = (tuple(np.ravel(values).tolist()) for values in (self.mean, self.std))
        for name, values in (("mean", mean), ("std", std)):
            if len(values) not in (1, domain.channels):
                raise InputError(f"`{name}` has {len(values)} values, but {_images_are(domain)}")
        return Network(weights, ClassNames.stated(self.classes, domain), self.device, mean, std)


@dataclass(frozen=True)
class Network(ColumnKind):
    weights: Weights
    classes: ClassNames
    device: str
    mean: tuple[float, ...] = (0.0,)
    std: tuple[float, ...] = (1.0,)

    def open(self, domain: Domain, parts: dict[str, Any]) -> Model:
        return _Running(self, domain)


class _Running(Model):
    def __init__(self, network: Network, domain: Domain) -> None:
        self._forward = network.weights.load(network.device)
        self.device = self._forward.device
        mean, std = (np.reshape(values, (-1, 1, 1)) for values in (network.mean, network.std))
        # From the pipeline's scale to 0..1, less the mean, over the deviation, in one step.
        self._gain = (1 / (WHITE - BLACK) / std).astype(np.float32)
        self._offset = ((-BLACK / (WHITE - BLACK) - mean) / std).astype(np.float32)
        self._label_of = network.classes.labels(self._count_outputs(domain), domain)

    def label(self, chunk: Chunk) -> Answer:
        images, size = chunk.images, self._forward.takes[0]
        if size is None:
            fitting = max(1, _BATCH_VALUES_ON_CPU // images[0].size)
            size = max(fitting, 8) if self.device == "cpu" else len(images)
        logits = [
            self._logits(images[start : start + size]) for start in range(0, len(images), size)
        ]
        answer = Answer.of(_probabilities(np.concatenate(logits)))
        return answer._replace(labels=self._label_of[answer.labels])

    def _logits(self, images: Array) -> Array:
        count = self._forward.takes[0] or len(images)
        batch = np.zeros((count, images.shape[3], *images.shape[1:3]), dtype=np.float32)
        batch[: len(images)] = images.transpose(0, 3, 1, 2) * self._gain + self._offset
        logits = np.asarray(self._forward.logits(batch))
        if logits.ndim < 2 or len(logits) != count or logits[0].size != max(logits.shape[1:]):
            raise InputError(
                f"the network gave the shape {logits.shape} for {count} images, not a row of "
                "logits for each"
            )
        return logits.reshape(count, -1)[: len(images)]

    def _count_outputs(self, domain: Domain) -> int:
        """By trying it, which also warms it up."""
        given, takes = (domain.channels, *domain.shape), self._forward.takes
        if len(takes) != 4 or any(
            t not in (None, g) for t, g in zip(takes[1:], given, strict=True)
        ):
            stated = ", ".join("n" if size is None else str(size) for size in takes)
            advice = "see the data set's `resize`, `crop` and `colour`"
            if takes[-1] in (1, 3):
                advice = "export it with its channels first"
            raise InputError(
                f"the network takes ({stated}), but {_images_are(domain)}, given as "
                "(n, {}, {}, {}); ".format(*given)
                + advice
            )
        try:
            return self._logits(
                np.zeros((2, *domain.shape, domain.channels), np.float32)[: takes[0]]
            ).shape[1]
        except InputError:
            raise
        except Exception as error:
            raise InputError(
                f"{type(error).__name__}: {error}. The network was given an array of the input "
                "size (n, {}, {}, {}), since ".format(*given)
                + _images_are(domain)
            ) from None


def _probabilities(outputs: Array) -> Array:
    outputs = outputs.astype(np.float64)
    if (outputs >= 0).all() and np.allclose(outputs.sum(axis=1), 1, atol=1e-3):
        return outputs  # the network ends in a softmax of its own
    weights = np.exp(outputs - outputs.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


def _images_are(domain: Domain) -> str:
    kind = "grey (`colour: true` keeps a file's colour)" if domain.channels == 1 else "RGB"
    return "the images are {}×{} ".format(*domain.shape) + kind


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
