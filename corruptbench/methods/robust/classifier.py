"""The blind classifier: trained on clean images, and never told what damaged the others."""

from dataclasses import dataclass
from typing import ClassVar

from corruptbench.images import Array
from corruptbench.methods.base import Inference, RestoringClassifier
from corruptbench.methods.part import Part
from corruptbench.methods.robust.inference import Model, infer
from corruptbench.methods.robust.parts import ExemplarsPart, RecogniserPart, TemplatesPart
from corruptbench.methods.robust.plane import is_picture
from corruptbench.methods.robust.search import ExemplarIndex

_SHIFTS = frozenset({"shift", "affine", "mnist-c/translate"})
_OTHER_AFFINE_MAPS = {"rotate", "scale", "mnist-c/rotate", "mnist-c/scale", "mnist-c/shear"}


@dataclass(eq=False, repr=False, kw_only=True)
class RobustClassifier(RestoringClassifier):
    """Infers what damaged each image, repairs it from exemplars, and classifies the repair.

    Nothing needs tuning. Each switch removes one part of the model, to show what it is worth.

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

    batch_pixels: ClassVar[int] = 1 << 15

    def parts(self) -> dict[str, Part]:
        return {
            "exemplars": ExemplarsPart(self.warps),
            "recogniser": RecogniserPart(self.edges, self.warps),
            "templates": TemplatesPart(),
        }

    def anticipates(self) -> frozenset[str]:
        if self.warps:
            return _SHIFTS | _OTHER_AFFINE_MAPS
        return _SHIFTS if self.alignment else frozenset()

    def _prepare(self) -> None:
        self._index = ExemplarIndex.of(self.parts_["exemplars"])

    def _infer(self, images: Array, groups: Array | None, restore: bool) -> Inference:
        picture = is_picture(images.shape)
        templates = self.parts_["templates"] if self.alignment and picture else None
        spatial = self.spatial_prior and picture
        model = Model(self._index, self.parts_["recogniser"], templates, spatial, self.contest)
        return Inference(*infer(model, images))
