"""The modern rival: a small convolutional network, trained with ordinary augmentation."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from corruptbench.errors import InputError
from corruptbench.images import Array
from corruptbench.methods.base import ImageClassifier, Inference
from corruptbench.methods.cnn.sampling import Versions
from corruptbench.methods.cnn.weights import Trained, initial_network
from corruptbench.methods.maths.distances import normalise_rows
from corruptbench.methods.part import Part
from corruptbench.methods.training_set import TrainingSet
from corruptbench.plugins.extras import require_extra
from corruptbench.settings import Count

_SMALLEST_SIDE = 8
_USUAL_IMAGES_SHOWN = 80_000
_USUAL_EPOCHS = 10, 50
_IMITATED = frozenset(
    {"shift", "rotate", "scale", "affine"}
    | {f"mnist-c/{name}" for name in ("translate", "rotate", "scale", "shear")}
)


@dataclass(frozen=True)
class NetworkPart:
    epochs: int | Literal["auto"]
    width: int
    flip: bool

    rng_name = "cnn"

    def fit(self, train: TrainingSet, rng: np.random.Generator) -> Trained:
        from corruptbench.methods.cnn.training import train_network

        if min(train.shape) < _SMALLEST_SIDE:
            raise InputError(
                f"cnn needs images of at least {_SMALLEST_SIDE}×{_SMALLEST_SIDE} pixels, "
                f"not {train.shape[0]}×{train.shape[1]}"
            )
        usual = np.clip(round(_USUAL_IMAGES_SHOWN / len(Versions.of(train).clean)), *_USUAL_EPOCHS)
        epochs = int(usual) if self.epochs == "auto" else self.epochs
        shape = np.atleast_3d(train.images[0]).shape
        start = initial_network(shape, len(train.classes), self.width, rng)
        return train_network(start, train, epochs, self.flip, rng)


@dataclass(eq=False, repr=False, kw_only=True)
class CNNClassifier(ImageClassifier):
    """A small convolutional network, trained on randomly warped images. Needs PyTorch."""

    epochs: Count | Literal["auto"] = "auto"
    width: Count = 16  # the first layer's channels
    flip: bool = False  # also trains on mirror images, which suits photographs and not writing

    takes_colour: ClassVar[bool] = True
    # An epoch shows one version of each image, so fresh damage costs memory but no training.
    augment_copies: ClassVar[int] = 16

    def parts(self) -> dict[str, Part]:
        require_extra("torch", "torch")
        return {"network": NetworkPart(self.epochs, self.width, self.flip)}

    def anticipates(self) -> frozenset[str]:
        return _IMITATED

    def chosen(self, parts: dict[str, Any]) -> dict[str, Any]:
        return {"epochs": parts["network"].epochs}

    def _prepare(self) -> None:
        from corruptbench.methods.cnn.network import as_tensors

        self._network = as_tensors(self.parts_["network"].network)

    def _infer(self, images: Array, groups: Array | None, restore: bool) -> Inference:
        from corruptbench.methods.cnn.network import scores

        found = scores(self._network, images) / self.parts_["network"].temperature
        return Inference(normalise_rows(found)[0])
