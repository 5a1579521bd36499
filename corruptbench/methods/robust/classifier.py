"""The blind classifier: trained on clean images, and never told what damaged the others."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from corruptbench.images import Array
from corruptbench.methods.base import Inference, RestoringClassifier
from corruptbench.methods.part import Part
from corruptbench.methods.robust.confidence import probabilities_of, weigh
from corruptbench.methods.robust.constants import Constants
from corruptbench.methods.robust.cues import cues_of
from corruptbench.methods.robust.diagnosis import Diagnoser
from corruptbench.methods.robust.inference import Model, infer
from corruptbench.methods.robust.parts import ExemplarsPart, RecogniserPart, TemplatesPart
from corruptbench.methods.robust.plane import as_planes, from_planes, is_picture
from corruptbench.methods.robust.search import ExemplarIndex

_SHIFTS = frozenset({"shift", "affine", "mnist-c/translate"})
_OTHER_AFFINE_MAPS = {"rotate", "scale", "mnist-c/rotate", "mnist-c/scale", "mnist-c/shear"}


@dataclass(eq=False, repr=False, kw_only=True)
class RobustClassifier(RestoringClassifier):
    """Infers what damaged each image, repairs it from exemplars, and classifies the repair.

    It takes grey or colour images, and nothing needs tuning. Each switch removes one part of the
    model, to show what it is worth.

    Parameters
    ----------
    warps : add slightly warped copies of the training images.
    alignment : look for a shift of the whole image, and undo it.
    spatial_prior : expect damaged pixels to form blocks or lines where the image suggests so.
    edges : recognise images by their edges, not by their pixels.
    contest : settle close calls by fitting each class's own exemplars to the trusted pixels.
    image_shape : (height, width) of flat images. Without it they are a table of features, and
        only `contest` applies.
    random_state : seeds the warps and the samples.
    """

    warps: bool = True
    alignment: bool = True
    spatial_prior: bool = True
    edges: bool = True
    contest: bool = True

    takes_colour: ClassVar[bool] = True
    damage_is_probability: ClassVar[bool] = True
    batch_pixels: ClassVar[int] = 1 << 15
    _constants: ClassVar[Constants] = Constants()

    def parts(self) -> dict[str, Part]:
        return {
            "exemplars": ExemplarsPart(self.warps, self._constants),
            "recogniser": RecogniserPart(self.edges, True, self.warps, self._constants),
            "unsigned-recogniser": RecogniserPart(self.edges, False, self.warps, self._constants),
            "templates": TemplatesPart(),
        }

    def can_reject(self) -> bool:
        return True

    def anticipates(self) -> frozenset[str]:
        if self.warps:
            return _SHIFTS | _OTHER_AFFINE_MAPS
        return _SHIFTS if self.alignment else frozenset()

    def score_samples(self, X: ArrayLike) -> Array:
        """Each image's familiarity, from 0 to 1: higher = more like a trained class.

        It is lower for other classes than for damaged members of these. For pictures, as against
        a table of features, it is under 0.5 for most blanks, dirt and noise.
        """
        return np.asarray(self.infer(self._checked(X), normalise=self.scale_.normalise).familiarity)

    def _prepare(self) -> None:
        self._index = ExemplarIndex.of(self.parts_["exemplars"], self._constants.code)
        signed, unsigned = self.parts_["recogniser"], self.parts_["unsigned-recogniser"]
        self._recognisers = signed.in_double_precision(), unsigned.in_double_precision()
        self._centre_labels = signed.centre_labels()

    def _infer(self, images: Array, groups: Array | None, restore: bool) -> Inference:
        model, planes = self._model(), as_planes(images)
        found = infer(model, planes)
        certainty, familiarity = weigh(cues_of(model, found), is_picture(planes.shape))
        repaired, outliers = (
            from_planes(maps.reshape(planes.shape)) for maps in (found.repaired, found.outliers)
        )
        probabilities = probabilities_of(found.scores, certainty)
        return Inference(probabilities, repaired, outliers, familiarity=familiarity)

    def _model(self) -> Model:
        picture = is_picture(self.image_shape_)
        alignment = self.parts_["templates"], self._recognisers[0]
        aligns, spatial = self.alignment and picture, self.spatial_prior and picture
        diagnose = Diagnoser(self._index, alignment if aligns else None, spatial, self._constants)
        return Model(diagnose, *self._recognisers, self._centre_labels, self.contest)
