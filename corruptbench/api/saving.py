"""`corruptbench.save` and `load`: scikit-learn objects to a model file, and back."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from corruptbench.api.repairer import Repairer
from corruptbench.columns.estimator import EstimatorColumn
from corruptbench.columns.fitted import FittedColumn
from corruptbench.columns.input import Input
from corruptbench.errors import InputError
from corruptbench.formats.preprocessing import FileSettings, Preprocessing
from corruptbench.formats.scales import file_scale_for
from corruptbench.images import BLACK, WHITE, Array, Domain, squeezed
from corruptbench.io.destination import claim_file
from corruptbench.methods.base import ImageClassifier
from corruptbench.repairs import PRETRAINED
from corruptbench.repairs.base import RepairImages, RepairKind
from corruptbench.repairs.blind import PretrainedRepair
from corruptbench.settings import settings_of, validate
from corruptbench.store import model_file
from corruptbench.store.model_file import ClassifierFile, RepairerFile


def save(
    model: ImageClassifier | Repairer | Pipeline,
    path: str | os.PathLike[str],
    *,
    overwrite: bool = False,
) -> None:
    """Write a fitted classifier or repairer to one file, for `load` and for the command line.

    It replaces another model file, and with `overwrite` any file.
    """
    claim_file(Path(path), model_file.is_model_file, [], overwrite)
    if isinstance(model, Repairer):
        check_is_fitted(model)
        return model_file.write_repairer(
            Path(path), RepairerFile(model.repair_, settings_of(model))
        )
    repair, taken = None, Input()
    if isinstance(model, Pipeline) and len(model) == 2 and isinstance(model[0], Preparation):
        repair, taken, model = model[0].repair, model[0].input, model[1]
    model_file.kind_of(model)
    check_is_fitted(model)
    domain = Domain(model.classes_, model.image_shape_, model.scale_, model.channels_)
    column = FittedColumn(EstimatorColumn(model), domain, model.parts_, taken, repair)
    usual = FileSettings(file_scale_for(domain.scale), Preprocessing(colour=domain.channels > 1))
    files, was_augmented = model.loaded_with_ or (usual, False)
    names = getattr(model, "feature_names_in_", None)  # scikit-learn's convention
    saved = ClassifierFile(column, files, model.trained_on_, was_augmented, names)
    return model_file.write_classifier(Path(path), saved)


def load(path: str | os.PathLike[str]) -> Any:
    """Read the classifier or repairer that a model file holds. No code in the file can run.

    A column with a `repair`, `resize` or `crop` comes as a pipeline of that and the classifier.
    The name "pretrained" gives the repairer that ships with the package.
    """
    if path == PRETRAINED:
        return Repairer().assemble(PretrainedRepair())
    saved = model_file.read_model(Path(path))
    if isinstance(saved, RepairerFile):
        return Repairer(**validate(Repairer, saved.settings)).assemble(saved.repair)
    column = saved.column
    model = column.kind.settings.assemble(column.domain, column.parts)
    model.trained_on_, model.loaded_with_ = saved.trained_on, (saved.files, saved.was_augmented)
    if saved.feature_names is not None:
        model.feature_names_in_ = np.array(saved.feature_names, dtype=object)
    if not (column.repair or column.input.resize or column.input.crop):
        return model
    step = Preparation(column.repair, column.input, column.domain)
    return Pipeline([("repair" if column.repair else "input", step), ("classifier", model)])


@dataclass(eq=False, repr=False)
class Preparation(TransformerMixin, BaseEstimator):
    """What comes before a column's classifier, as a pipeline's step."""

    repair: RepairKind | None
    input: Input
    domain: Domain  # the classifier's

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        return self

    def transform(self, X: ArrayLike) -> Array:
        """Images on the classifier's scale, repaired, with the classifier's size and channels."""
        given, shape, scale = np.asarray(X, dtype=float), self.domain.shape, self.domain.scale
        if given.ndim == 2 and given.shape[1] % np.prod(shape) == 0 and not self.input.resize:
            given = given.reshape(len(given), *shape, -1)
        images = given[..., None] if given.ndim == 3 else given
        if images.ndim != 4 or images.shape[3] not in (1, 3):
            raise InputError(f"expected (n, height, width) or (n, height, width, 3): {given.shape}")
        if scale.is_foreign(images):
            raise InputError("the images are on another scale than {:g} to {:g}".format(*scale))
        images = np.clip(scale.normalise(images), BLACK, WHITE, dtype=np.float32)
        if self.repair:
            if np.isnan(images).any():
                raise InputError(
                    "the images have missing (NaN) pixels, which the repair cannot take"
                )
            self.repair.check(images.shape[3])
            images, _ = self._opened(images)
        return scale.denormalise(squeezed(self.input.give(images)))

    @cached_property
    def _opened(self) -> RepairImages:
        assert self.repair
        return self.repair.open()

    def __getstate__(self) -> dict[str, Any]:
        return settings_of(self)  # a runtime's session does not pickle
