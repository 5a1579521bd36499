"""What the classifiers of photographs share: a backbone, `shots`, and images of any size."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_consistent_length, column_or_1d
from sklearn.utils.validation import check_is_fitted

from corruptbench.errors import InputError
from corruptbench.images import BLACK, FILE_SCALE, WHITE, Array, Domain, PixelScale
from corruptbench.io.arrays import as_array, as_batch
from corruptbench.io.image_hashes import pixel_hashes
from corruptbench.methods.base import ImageClassifier, Inference, classes_and_labels
from corruptbench.methods.part import fit_part
from corruptbench.methods.photo.backbone import DEFAULT_BACKBONE, Backbone, Tokens
from corruptbench.methods.training_set import LazyTrainingSet
from corruptbench.settings import Count, settings_of, validate

_BATCH = 4  # images; more would leave the processor's cache
_UNIT, _SIGNED = PixelScale(0, 1), PixelScale(-1, 1)


@dataclass(eq=False, repr=False, kw_only=True)
class BackboneClassifier(ImageClassifier):
    """A subclass has one part, whose result holds the backbone's `stamp`, and `_infer_each`."""

    backbone: str = DEFAULT_BACKBONE
    shots: Count | None = None

    takes_colour: ClassVar[bool] = True
    takes_any_size: ClassVar[bool] = True

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Learn from clean photographs: (n, height, width, 3), or a list of any sizes."""
        validate(type(self), settings_of(self))
        images, y = _as_images(X), column_or_1d(y)
        check_consistent_length(range(len(images)), y)
        classes, labels = classes_and_labels(y)
        scale = _scale_of(images)
        train = LazyTrainingSet(
            lambda indices: [_normalised(images[index], scale) for index in indices],
            labels,
            np.arange(len(labels)),
        )
        parts = {name: fit_part(train, part, self._seed()) for name, part in self.parts().items()}
        self.assemble(Domain(classes, images[0].shape[:2], scale, 3), parts)
        self.trained_on_ = np.concatenate([pixel_hashes(image[None]) for image in images])
        return self

    def predict_proba(self, X: ArrayLike) -> Array:
        """Each image's probability for each of `classes_`."""
        return np.array([found.probabilities for found in self._inferred(X)]).reshape(
            -1, len(self.classes_)
        )

    def infer(
        self,
        images: Array,
        groups: Array | None = None,
        restore: bool = False,
        normalise: Callable[[Array], Array] = np.asarray,
    ) -> Inference:
        stack = normalise(images) if images.ndim == 4 else normalise(images)[..., None]
        batches = (list(stack[start : start + _BATCH]) for start in range(0, len(stack), _BATCH))
        fields = zip(
            *(found for batch in batches for found in self._infer_each(batch)), strict=True
        )
        return Inference._make(None if f[0] is None else np.stack(f) for f in fields)

    def _infer_each(self, images: list[Array]) -> list[Inference]:
        """For (height, width, channels) images from −1 to 1. The fields lack their first axis."""
        raise NotImplementedError

    def _prepare(self) -> None:
        (learned,) = self.parts_.values()
        self._backbone = Backbone.named(self.backbone)
        self._backbone.require(learned.stamp)

    def _inferred(self, X: ArrayLike) -> Iterator[Inference]:
        """With any restored image on the scale of those given."""
        check_is_fitted(self)
        images = _as_images(X)
        scale = _scale_of(images, self.scale_)
        for start in range(0, len(images), _BATCH):
            batch = [_normalised(image, scale) for image in images[start : start + _BATCH]]
            for found in self._infer_each(batch):
                restored = None if found.restored is None else scale.denormalise(found.restored)
                yield found._replace(restored=restored)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        return tags


def chosen_shots(train: LazyTrainingSet, shots: int | None, rng: np.random.Generator) -> Array:
    """The indices of up to `shots` images a class, with their damaged copies."""
    originals = rng.permutation(np.unique(train.origins, return_index=True)[1])
    labels = train.labels[originals]
    kept = np.concatenate([originals[labels == label][:shots] for label in np.unique(labels)])
    return np.flatnonzero(np.isin(train.origins, train.origins[kept]))


def each_token(backbone: Backbone, train: LazyTrainingSet, indices: Array) -> Iterator[Tokens]:
    """One pass over the images. Each image's tokens lack their first axis."""
    for start in range(0, len(indices), _BATCH):
        yield from map(Tokens, *backbone.tokens(train.read(indices[start : start + _BATCH])))


def _as_images(X: Any) -> Sequence[Array]:
    """Each is (height, width, channels)."""
    if isinstance(X, list | tuple) and any(isinstance(x, str | PathLike) for x in X):
        raise InputError("expected images, not their paths; open each with PIL.Image.open")
    batches = [as_batch([as_array(x)]) for x in X] if isinstance(X, list | tuple) else [as_batch(X)]
    images = [np.atleast_3d(image) for batch in batches for image in batch]
    for number, image in enumerate(images):
        if image.dtype.kind not in "uif" or not np.isfinite(image).all():
            raise InputError(f"image {number} should hold finite numbers, with no NaN")
    return images


def _scale_of(images: Sequence[Array], trained: PixelScale = _UNIT) -> PixelScale:
    """Unsigned integers have their type's. Others are told from their range, then by training's."""
    if len(kinds := {image.dtype for image in images}) > 1:
        raise InputError(f"the images differ in type: {' and '.join(sorted(map(str, kinds)))}")
    if not images or images[0].dtype.kind == "u":
        return PixelScale.of_type(images[0].dtype) if images else trained
    found = PixelScale(min(float(x.min()) for x in images), max(float(x.max()) for x in images))
    # Between the two lie images that were normalised for some network, whose black is unknown.
    scales = [_UNIT, _SIGNED] if found.high <= 1.3 else [FILE_SCALE] * (found.high > 4)
    if fitting := [scale for scale in scales if not scale.is_exceeded_by(found)]:
        return trained if trained in fitting else fitting[0]
    raise InputError(
        f"the pixels run from {found}; give bytes, or floats of 0 to 1, not normalised"
    )


def _normalised(image: Array, scale: PixelScale) -> Array:
    return scale.normalise(image.astype(np.float32)).clip(BLACK, WHITE)
