"""What every network shares: its settings, its batches, and logits to answers."""

import hashlib
import re
from collections.abc import Callable
from contextlib import AbstractContextManager
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol, Self

import numpy as np

from corruptbench.columns.adaptation.base import Adaptation
from corruptbench.columns.base import Answer, Chunk, ColumnKind, Model
from corruptbench.columns.networks.adapting import Adapting
from corruptbench.columns.networks.class_names import ClassNames
from corruptbench.columns.networks.outputs import (
    answer_of,
    by_name,
    chosen_output,
    probability_unit,
)
from corruptbench.columns.networks.sanity import BYTES, IMAGENET, Scaling, find_fault
from corruptbench.errors import InputError
from corruptbench.images import BLACK, WHITE, Array, Domain
from corruptbench.plugins.dependence import dependence_fault
from corruptbench.settings import Positive, SettingError

# On a processor, larger batches only push the activations out of its cache.
_BATCH_VALUES_ON_CPU = 1 << 17


class Signature(NamedTuple):
    """The input that a network's file states."""

    shape: tuple[int | None, ...] = (None,) * 4  # None for a size that is free
    takes_bytes: bool = False


class Adaptable(NamedTuple):
    """What an adaptation needs of a PyTorch network."""

    module: Any
    dtype: Any  # of its input
    context: Callable[[], AbstractContextManager[Any]]  # in which its code can be imported
    colours: tuple[Array, Array] | None = None  # a matrix and an offset that pixels pass first


class Forward(NamedTuple):
    """A loaded network."""

    run: Callable[[Array], Any]  # from a float32 batch to one array, or several
    device: str  # never `auto`
    signature: Signature = Signature()
    adaptable: Adaptable | None = None


@dataclass(frozen=True)
class NetworkFile:
    """It travels with its content, and counts in a cache key by its digest alone."""

    digest: str
    path: Path = field(compare=False)
    content: bytes = field(compare=False, repr=False)

    @classmethod
    def read(cls, path: Path, content: bytes | None = None) -> Self:
        try:
            content = content or path.read_bytes()
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        return cls(hashlib.sha256(content).hexdigest(), path, content)


class Weights(Protocol):
    """A frozen dataclass that carries a network to a worker."""

    def load(self, device: str) -> Forward: ...


@dataclass(frozen=True, kw_only=True)
class NetworkSettings(ColumnKind):
    """A subclass's `prepare` gives a `Network`."""

    classes: Literal["imagenet", "indices", "sorted"] | tuple[str | int, ...] | Path | None = None
    device: str = "auto"

    def __post_init__(self) -> None:
        if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", self.device):
            raise SettingError(
                ("device",), f"should be auto, cpu, mps or cuda, not {self.device!r}"
            )


@dataclass(frozen=True, kw_only=True)
class NormalisingSettings(NetworkSettings):
    mean: Literal["imagenet"] | float | tuple[float, ...] | None = None
    std: Literal["imagenet"] | Positive | tuple[Positive, ...] | None = None
    bgr: bool = False
    output: str | int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.mean != "imagenet" and np.abs(self.mean or 0).max() > 1:
            cause = "is taken from pixels of 0 to 1, so divide it and `std` by 255"
            raise SettingError(("mean",), cause)

    def network(self, weights: Weights, domain: Domain) -> "Network":
        mean, std = (
            usual if given == "imagenet" else tuple(np.ravel(given).tolist())
            for given, usual in ((self.mean or 0.0, IMAGENET.mean), (self.std or 1.0, IMAGENET.std))
        )
        for name, values in (("mean", mean), ("std", std)):
            if len(values) not in (1, domain.channels):
                raise InputError(f"`{name}` has {len(values)} values, but {_images_are(domain)}")
        is_stated = self.mean is not None or self.std is not None or self.bgr
        scaling = Scaling(mean, std, self.bgr) if is_stated else None
        output = None if self.output is None else str(self.output)
        classes = ClassNames.stated(self.classes, domain)
        return Network(weights, classes, self.device, scaling, output)


@dataclass(frozen=True)
class Network(ColumnKind):
    weights: Weights
    classes: ClassNames
    device: str
    scaling: Scaling | None = None  # None where nobody stated it
    output: str | None = None
    travels: bool = True
    adaptation: Adaptation | None = None

    is_checked = True

    def adapted(self, adaptation: Adaptation) -> "Network":
        return replace(self, adaptation=adaptation)

    def open(self, domain: Domain, parts: dict[str, Any]) -> Model:
        return _Running(self, domain)


class _Running(Model):
    def __init__(self, network: Network, domain: Domain) -> None:
        self._forward = forward = network.weights.load(network.device)
        self.device, self._domain, self._stated = forward.device, domain, network.scaling
        if forward.signature.takes_bytes:
            if network.scaling and network.scaling[:2] != Scaling()[:2]:
                raise InputError("the network takes bytes, 0 to 255, so leave out `mean` and `std`")
            self._stated = BYTES._replace(bgr=bool(network.scaling and network.scaling.bgr))
        self._scaling = self._stated or Scaling()
        self._axes, self._shape = _layout(forward.signature.shape, domain)
        count, outputs = self._warm_up(domain)
        classes = len(network.classes.listed or domain.classes)
        self._output = chosen_output(outputs, network.output, count, classes)
        self._unit = probability_unit(outputs[self._output].reshape(count, -1))
        self._label_of = network.classes.labels(outputs[self._output][0].size, domain)
        self._adaptation = network.adaptation
        self.started(seed=0)  # one with nothing to adapt fails here, once for all its rows

    def started(self, seed: int) -> Model:
        if self._adaptation is None:
            return self
        if (source := self._forward.adaptable) is None:
            raise InputError("`adapt` needs a PyTorch module, and a function has nothing to adapt")
        device, copied = self._forward.device, partial(self._copied, source)
        return Adapting(self._adaptation, copied, device, source.context, self._label_of, seed)

    def label(self, chunk: Chunk) -> Answer:
        scores = self._scores(chunk.images, self._scaling)
        answer = answer_of(scores, self._unit)
        return answer._replace(labels=self._label_of[answer.labels])

    def find_fault(self, images: Array, truth: Array) -> str | None:
        score = partial(self._scores, scaling=self._scaling)
        return (None if self._adaptation else dependence_fault(score, images)) or find_fault(
            self._scores, self._stated, images, truth, self._label_of, self._domain
        )

    def _copied(self, source: Adaptable) -> Any:
        from corruptbench.columns.networks.from_pixels import FromPixels, colour_map

        prepare = colour_map(self._scaling, source.colours, source.dtype)
        module = FromPixels(deepcopy(source.module), prepare, self._output, self._unit)
        for part in module.modules():  # `eval` would stop at an exported part
            part.training = False
        return module

    def _scores(self, images: Array, scaling: Scaling) -> Array:
        size = self._forward.signature.shape[0]
        if size is None:
            fitting = max(1, _BATCH_VALUES_ON_CPU // images[0].size)
            size = max(fitting, 4) if self.device == "cpu" else len(images)
        scores = []
        for start in range(0, len(images), size):
            some = images[start : start + size]
            found = self._outputs(some, scaling)[self._output]
            scores.append(found[: len(some)].reshape(len(some), -1))
        return np.concatenate(scores)

    def _outputs(self, images: Array, scaling: Scaling) -> dict[str, Array]:
        # From the pipeline's scale to 0..1, less the mean, over the deviation, in one step.
        mean, std = (
            np.reshape(values, (1, 1, 1, -1)).transpose(self._axes) for values in scaling[:2]
        )
        batch = images[..., :: -1 if scaling.bgr else 1].transpose(self._axes).copy()
        batch *= (1 / (WHITE - BLACK) / std).astype(np.float32)
        batch += ((-BLACK / (WHITE - BLACK) - mean) / std).astype(np.float32)
        if self._forward.signature.takes_bytes:
            np.rint(batch.clip(0, 255), out=batch)
        if count := self._forward.signature.shape[0]:  # a fixed batch is filled with repeats
            batch = np.resize(batch, (count, *self._shape))
        return by_name(self._forward.run(batch.reshape(-1, *self._shape)))

    def _warm_up(self, domain: Domain) -> tuple[int, dict[str, Array]]:
        """Its outputs for a few images of noise, and how many those were."""
        count = self._forward.signature.shape[0] or 3
        noise = np.random.default_rng(0).uniform(size=(count, *domain.shape, domain.channels))
        try:
            return count, self._outputs((2 * noise - 1).astype(np.float32), self._scaling)
        except Exception as error:
            if re.search("require.? ?_?grad|[Ii]nference (mode|tensor)", str(error)):
                raise InputError(
                    f"it takes gradients, but a column is frozen unless it has `adapt`: give the "
                    f"plain network `adapt: tent`, or your own `module:Class` ({error})"
                ) from None
            raise InputError(
                f"{type(error).__name__}: {error}. The network was given an array of the input "
                f"size {_shape_text((None, *self._shape))}, since {_images_are(domain)}"
            ) from None


def _layout(
    takes: tuple[int | None, ...], domain: Domain
) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The order of the axes, and one image's shape, that meet the shape which a file states."""
    (height, width), channels = domain.shape, domain.channels
    first, last = (0, 3, 1, 2), (0, 1, 2, 3)
    layouts = [(first, (channels, height, width)), (last, (height, width, channels))]
    grey = [(last, (height, width)), (last, (height * width,))] if channels == 1 else []
    for axes, shape in (*layouts, *grey):
        stated = zip(takes[1:], shape, strict=False)
        if len(takes) == len(shape) + 1 and all(size in (None, given) for size, given in stated):
            return axes, shape
    raise InputError(
        f"the network takes {_shape_text(takes)}, but {_images_are(domain)}; give the column "
        "a `resize`, `crop` or `colour`"
    )


def _shape_text(shape: tuple[int | None, ...]) -> str:
    return f"({', '.join('n' if size is None else str(size) for size in shape)})"


def _images_are(domain: Domain) -> str:
    kind = "grey (`colour: true` keeps a file's colour)" if domain.channels == 1 else "RGB"
    return "the images are {}×{} ".format(*domain.shape) + kind
