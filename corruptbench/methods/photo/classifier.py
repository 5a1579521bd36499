"""The blind classifier for photographs: repair what is fine, and outvote what is large."""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from corruptbench.images import BLACK, WHITE, Array
from corruptbench.io.resizing import resized, resized_size
from corruptbench.methods.base import Inference, Repair
from corruptbench.methods.part import Part
from corruptbench.methods.photo.backbone import Backbone, Tokens
from corruptbench.methods.photo.base import BackboneClassifier, chosen_shots, each_token
from corruptbench.methods.photo.density import Densities, evidence, fit_densities
from corruptbench.methods.photo.probe import Probe, features, fit_probe
from corruptbench.methods.repair.damage import FAMILIES
from corruptbench.methods.repair.pretrained import shipped
from corruptbench.methods.repair.weights import Trained
from corruptbench.methods.training_set import LazyTrainingSet

# Patches are far from independent, so the evidence is tempered, by a power.
_EVIDENCE_POWER, _PROBE_POWER = 3.0, 0.3
_LEAST_FAMILIAR = 0.04  # the evidence, times the probability, at which the familiarity is a half
_LARGEST_REPAIRED = 384  # of the short side; the backbone sees less anyway
_LEAST_SEEN = 0.2  # of a patch: with less, its fill is invented, and it counts for less


class PhotoModel(NamedTuple):
    densities: Densities
    probe: Probe
    repairer: Trained  # so that a model file answers alike when the shipped one changes

    @property
    def stamp(self) -> Array:
        return self.probe.stamp

    def judge(self, tokens: Tokens, overwritten: Array) -> Inference:
        """Of one image. `overwritten` is the repairer's probability for each pixel."""
        rows, columns, _ = tokens.patches.shape
        seen = 1 - cv2.resize(overwritten, (columns, rows), interpolation=cv2.INTER_AREA)
        votes, outliers = evidence(
            self.densities, tokens.patches, (seen / _LEAST_SEEN).clip(1e-3, 1)
        )
        by_probe = np.log(self.probe.probabilities(tokens) + 1e-9)
        probabilities = softmax(_EVIDENCE_POWER * np.log(votes) + _PROBE_POWER * by_probe)
        best = probabilities.argmax()
        damage = np.maximum(overwritten, cv2.resize(outliers[..., best], overwritten.shape[::-1]))
        support = votes[best] * probabilities[best]
        familiarity = support / (support + _LEAST_FAMILIAR)
        return Inference(probabilities, corruption=damage, familiarity=familiarity)


@dataclass(frozen=True)
class PhotoPart:
    backbone: Backbone
    shots: int | None
    repairer: Trained

    rng_name = "shots"  # as the probe's, so that both take the same images

    def fit(self, train: LazyTrainingSet, rng: np.random.Generator) -> PhotoModel:
        chosen, inputs = chosen_shots(train, self.shots, rng), []
        labels, origins = train.labels[chosen], train.origins[chosen]

        def patches(tokens: Tokens) -> Array:
            inputs.append(features(tokens))
            return tokens.patches

        each = map(patches, each_token(self.backbone, train, chosen))
        blanks = blank_patches(self.backbone, self.repairer)
        densities = fit_densities(each, labels, origins, blanks, rng)
        probe = fit_probe(np.array(inputs), labels, origins, self.backbone.stamp)
        return PhotoModel(densities, probe, self.repairer)


def blank_patches(backbone: Backbone, repairer: Trained) -> Array:
    """Of dark, grey and light images and of noise, as the backbone would be given them."""
    noise = np.random.default_rng(0).uniform(-1, 1, (224, 224, 3)).astype(np.float32)
    blanks = [*(np.full_like(noise, level) for level in (-0.95, -0.1, 0.9)), noise, noise / 4]
    return backbone.tokens(list(_restorer(repairer)(np.array(blanks))[0])).patches


def _restorer(repairer: Trained) -> Any:
    from corruptbench.methods.repair.inference import Restorer  # onnx is slow to import

    return Restorer(repairer)


@dataclass(eq=False, repr=False, kw_only=True)
class PhotoClassifier(BackboneClassifier):
    """Learns from a few clean photographs a class, and classifies damaged ones.

    Parameters
    ----------
    backbone : a vision transformer, by its name on the Hugging Face hub or its folder.
    shots : train on only so many images of each class.
    random_state : seeds the choice of those, and of the exemplars.
    """

    restores: ClassVar[bool] = True
    damage_is_probability: ClassVar[bool] = True
    imitates: ClassVar[frozenset[str]] = frozenset(FAMILIES)

    def parts(self) -> dict[str, Part]:
        return {"photo": PhotoPart(Backbone.named(self.backbone), self.shots, shipped().trained)}

    def can_reject(self) -> bool:
        return True

    def score_samples(self, X: ArrayLike) -> Array:
        """Each image's familiarity, from 0 to 1: higher = more like a trained class."""
        return np.array([found.familiarity for found in self._inferred(X)])

    def restore(self, X: ArrayLike) -> Repair:
        """The repaired images, and the probability that a pixel is overwritten or not of the class.

        Both are shaped as the images, or are lists if those differ in size.
        """
        fields: Any = [(found.restored, found.corruption) for found in self._inferred(X)]
        if len({image.shape for image, _ in fields}) > 1:
            return Repair._make(
                list(map(_without_lone_channel, f)) for f in zip(*fields, strict=True)
            )
        return Repair._make(np.reshape([f[i] for f in fields], np.shape(X)) for i in (0, 1))

    def _prepare(self) -> None:
        super()._prepare()
        self._opened: tuple[PhotoModel, Any] | None = None

    def _infer_each(self, images: list[Array]) -> list[Inference]:
        model, repair = self._open()
        repaired, overwritten = zip(*(_repaired(repair, image) for image in images), strict=True)
        answers = []
        for tokens, image, mask in zip(
            map(Tokens, *self._backbone.tokens(list(repaired))), repaired, overwritten, strict=True
        ):
            found = model.judge(tokens, mask)
            damage = np.broadcast_to(np.asarray(found.corruption)[..., None], image.shape)
            answers.append(found._replace(restored=image, corruption=damage))
        return answers

    def _open(self) -> tuple[PhotoModel, Any]:
        if self._opened is None:
            model = self.parts_["photo"]
            densities = model.densities._replace(exemplars=np.float32(model.densities.exemplars))
            self._opened = model._replace(densities=densities), _restorer(model.repairer)
        return self._opened

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_opened": None}  # onnxruntime's cannot be copied


def _without_lone_channel(image: Array) -> Array:
    return image[..., 0] if image.shape[2] == 1 else image


def _repaired(repair: Any, image: Array) -> tuple[Array, Array]:
    """A large image is repaired at a smaller size, and given the enlarged change."""
    size = image.shape[0], image.shape[1]
    small = resized(image, resized_size(size, min(*size, _LARGEST_REPAIRED)))
    [found], [overwritten] = repair(np.float32(small[None]))
    whole = (image + resized(found - small, size)).clip(BLACK, WHITE)
    return whole, resized(overwritten[..., None], size)[..., 0]
