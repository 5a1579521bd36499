"""What every built-in method shares: validation, the pixel scale, parts and batches."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from corruptbench.errors import InputError
from corruptbench.images import Array, Domain, PixelScale, squeezed
from corruptbench.io.image_hashes import NO_HASHES, pixel_hashes
from corruptbench.methods.part import Part, fit_part
from corruptbench.methods.threads import for_each
from corruptbench.methods.training_set import TrainingSet
from corruptbench.settings import Count, Natural, settings_of, validate

_BATCH_LIMITS = 32, 512  # images
_MOST_VALUES_CHECKED = 1 << 18  # for their scale


class Inference(NamedTuple):
    probabilities: Array  # (n, classes)
    restored: Array | None = None  # (n, height, width), on the scale of the images given
    corruption: Array | None = None  # (n, height, width), higher = more likely damaged
    converged: Array | None = None  # (n,) for a method that iterates on each image
    familiarity: Array | None = None  # (n,) from 0 to 1, higher = more like a trained class


class Repair(NamedTuple):
    """Restored images, and each pixel's score (higher = more likely damaged), shaped as given."""

    images: Array
    corruption: Array


@dataclass(eq=False, repr=False, kw_only=True)
class ImageClassifier(ClassifierMixin, BaseEstimator):
    """A subclass is a dataclass of settings that implements `parts` and `_infer`."""

    image_shape: tuple[Count, Count] | None = None
    random_state: Natural | np.random.RandomState | None = 0

    needs_groups: ClassVar[bool] = False  # is told each test image's group
    restores: ClassVar[bool] = False
    damage_is_probability: ClassVar[bool] = False  # or else `corruption` is a size of change
    restores_apart: ClassVar[bool] = False  # a repair costs more than the label alone
    gives_probabilities: ClassVar[bool] = True  # false if `_infer` answers with `certain`
    takes_images: ClassVar[bool] = True  # read when a subclass is used as a plug-in
    takes_colour: ClassVar[bool] = False  # also (n, height, width, channels), kept as they are
    takes_any_size: ClassVar[bool] = False  # and trains on a `LazyTrainingSet`
    imitates: ClassVar[frozenset[str]] = frozenset()  # the families of damage that it has met
    takes_nan: ClassVar[bool] = False  # classifies images with missing pixels
    augment_copies: ClassVar[int] = 1  # damaged copies of each image that it would like
    # Larger batches leave the processor's cache; in smaller ones, threads queue for the GIL.
    batch_pixels: ClassVar[int] = 1 << 18

    def parts(self) -> dict[str, Part]:
        """What to learn. Each result is found under the same name in `self.parts_`."""
        raise NotImplementedError

    def _infer(self, images: Array, groups: Array | None, restore: bool) -> Inference:
        """Classify one batch, (n, height, width) in [-1, 1]. Runs on several threads at once."""
        raise NotImplementedError

    def _prepare(self) -> None:
        """Derive working arrays from `self.parts_`. They are never stored."""

    def can_reject(self) -> bool:
        """Whether the fitted model's probability falls on noise and blanks, as `--reject` needs.

        Calibration on clean images is not enough: most scores grow with the distance from them.
        """
        return False

    def anticipates(self) -> frozenset[str]:
        """The kinds of corruption that training imitates. Their rows are marked as told."""
        return frozenset()

    def training_notes(self, parts: dict[str, Any]) -> list[str]:
        """Sentences for under the table, such as that training did not converge."""
        return []

    def chosen(self, parts: dict[str, Any]) -> dict[str, Any]:
        """The value that training gave each setting that was left to `auto`."""
        return {}

    def class_pictures(self, rng: np.random.Generator) -> dict[str, Array]:
        """Pictures of what was learned, by title, each (rows, classes, height, width)."""
        return {}

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Learn from clean images, (n, height, width) or (n, pixels), on any scale."""
        validate(type(self), settings_of(self))
        X, given_shape, channels = _flattened(X, self.takes_colour)
        finite = "allow-nan" if self.takes_nan else True
        floats = [np.float64, np.float32]
        pixels, y = validate_data(self, X, y, dtype=floats, ensure_all_finite=finite)
        classes, labels = classes_and_labels(y)
        members = np.zeros_like(labels) if groups is None else column_or_1d(groups)
        check_consistent_length(y, members)

        shape = self._training_shape(given_shape, pixels.shape[1] // channels)
        scale = PixelScale.of(pixels)
        images = squeezed(scale.normalise(pixels).reshape(-1, *shape, channels))
        train = TrainingSet(images, labels, classes, np.unique(members, return_inverse=True)[1])
        seed = self._seed()
        parts = {name: fit_part(train, part, seed) for name, part in self.parts().items()}
        self.assemble(Domain(classes, shape, scale, channels), parts)
        self.trained_on_ = pixel_hashes(pixels.reshape(-1, *shape, channels))
        return self

    def assemble(self, domain: Domain, parts: dict[str, Any]) -> Self:
        """Become a fitted model from parts that were learned elsewhere."""
        self.classes_, self.image_shape_, self.scale_ = domain.classes, domain.shape, domain.scale
        self.channels_ = domain.channels if self.takes_colour else 1
        self.n_features_in_ = domain.shape[0] * domain.shape[1] * self.channels_
        self.parts_, self.trained_on_ = parts, NO_HASHES
        self.loaded_with_: Any = None  # what else its model file said, for saving it again
        self._prepare()
        return self

    def predict(self, X: ArrayLike) -> Array:
        """The most probable label of each image."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: ArrayLike) -> Array:
        """Each image's probability for each of `classes_`."""
        return self.infer(self._checked(X), normalise=self.scale_.normalise).probabilities

    def infer(
        self,
        images: Array,
        groups: Array | None = None,
        restore: bool = False,
        normalise: Callable[[Array], Array] = np.asarray,
    ) -> Inference:
        """Run `_infer` batch by batch, so that working memory does not grow with the images."""
        result = Inference(np.empty((len(images), len(self.classes_))))
        if restore:
            kind = np.result_type(images.dtype, np.float32)
            result = Inference(result[0], *(np.empty(images.shape, kind) for _ in range(2)))
        extras: dict[int, tuple[Any, ...]] = {}  # the last fields, by each batch's first image

        def work(batch: slice) -> None:
            told = None if groups is None else groups[batch]
            found = self._infer(normalise(images[batch]), told, restore)
            extras[batch.start] = found[3:]
            for whole, part in zip(result, found, strict=True):
                if whole is not None:
                    whole[batch] = part

        size = int(np.clip(self.batch_pixels // self.n_features_in_, *_BATCH_LIMITS))
        for_each(work, [slice(start, start + size) for start in range(0, len(images), size)])
        fields = zip(*(extras[start] for start in sorted(extras)), strict=True)
        return Inference(
            *result[:3], *(None if f[0] is None else np.concatenate(f) for f in fields)
        )

    def _checked(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        X, shape, channels = _flattened(X, self.takes_colour)
        if shape is not None and channels != self.channels_:
            raise InputError(f"the model knows {self.channels_} channels, not {channels}")
        if shape is not None and self.image_shape_ not in (shape, (1, shape[0] * shape[1])):
            raise InputError(f"the images are {shape}, but the model knows {self.image_shape_}")
        is_picture = min(self.image_shape_) > 1
        if is_picture and X.shape == self.image_shape_:
            raise InputError("expected several images; give a single one as image[None]")
        finite = "allow-nan" if self.takes_nan else True
        pixels = validate_data(self, X, reset=False, ensure_all_finite=finite)
        if self.scale_.is_foreign(pixels[:: 1 + pixels.size // _MOST_VALUES_CHECKED]):
            low, high = self.scale_
            message = f"the images seem to be on another scale than training's, {low:g} to {high:g}"
            warnings.warn(message, stacklevel=3)
        return squeezed(pixels.reshape(-1, *self.image_shape_, self.channels_))

    def _training_shape(self, given: tuple[int, int] | None, pixels: int) -> tuple[int, int]:
        if self.image_shape is None:
            return given or (1, pixels)
        height, width = self.image_shape
        if height * width != pixels or given not in (None, (height, width)):
            found = given or f"{pixels} pixels long"
            raise InputError(f"image_shape is {self.image_shape}, but the images are {found}")
        return height, width

    def _seed(self) -> int:
        if isinstance(self.random_state, int | np.integer):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags


@dataclass(eq=False, repr=False, kw_only=True)
class RestoringClassifier(ImageClassifier):
    """A method whose `_infer` also gives restored images and per-pixel scores when asked."""

    restores: ClassVar[bool] = True

    def restore(self, X: ArrayLike) -> Repair:
        """Repair the images, and score each pixel for damage."""
        found = self.infer(self._checked(X), restore=True, normalise=self.scale_.normalise)
        assert found.restored is not None and found.corruption is not None
        shape = np.shape(X)
        images = self.scale_.denormalise(found.restored)
        return Repair(images.reshape(shape), found.corruption.reshape(shape))


def classes_and_labels(y: ArrayLike) -> tuple[Array, Array]:
    """The distinct training labels, and each image's index into them."""
    check_classification_targets(y)
    classes, labels = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise InputError("the training images have one class only; at least two are needed")
    return classes, labels


def certain(labels: Array, classes: int) -> Inference:
    """The answer of a method that gives labels without probabilities."""
    return Inference((labels[:, None] == np.arange(classes)).astype(float))


def _flattened(X: Any, takes_colour: bool) -> tuple[Any, tuple[int, int] | None, int]:
    """Images as rows, their shape if they had one, and their channels. Tables pass through."""
    if not hasattr(X, "shape"):
        X = np.asarray(X)
    if len(X.shape) > 3 + takes_colour:
        wanted = "(n, height, width, channels), or grey images" if takes_colour else "grey images"
        raise InputError(f"expected {wanted}, (n, height, width) or (n, pixels), not {X.shape}")
    if len(X.shape) < 3:
        return X, None, 1
    count, height, width, channels = (*X.shape, 1)[:4]
    return np.reshape(X, (count, height * width * channels)), (height, width), channels
