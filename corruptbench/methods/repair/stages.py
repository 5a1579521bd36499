"""A training is a list of stages, each of one network. These are the lists."""

from dataclasses import dataclass

from corruptbench.methods.repair.damage import FAMILIES, Family

NAMED_STEPS = {"quick": 1000, "full": 8000}

_USER_PIXELS = 32 * 32**2  # so that a step takes the same time for images of any size


@dataclass(frozen=True)
class Stage:
    finds: bool  # True to train the finder, and False the restorer
    steps: int
    crop: int  # the largest side
    pixels: int  # in a step
    pace: float  # of the full learning rates
    share_covered: float  # of the examples, which have overwritten pixels
    share_changed: float  # of the others, which are not clean
    families: tuple[Family, ...] = FAMILIES
    text_and_grids: bool = True
    share_decoys: float = 0.0  # of the scenes, which are clean but look painted on
    feature_weight: float = 0.0  # of the loss on a pretrained network's features


def _without(left_out: Family | None) -> tuple[Family, ...]:
    return tuple(family for family in FAMILIES if family != left_out)


# Finder or restorer, steps, crop, pixels, pace, share covered, share changed.
PRETRAINING = (
    Stage(False, 9000, 64, 12 * 64**2, 0.33, 0, 0.92, _without("occlusion")),
    Stage(True, 2000, 96, 6 * 96**2, 0.7, 0.6, 0.5, text_and_grids=False),
    Stage(True, 4000, 128, 4 * 128**2, 0.5, 0.55, 0.5),
    Stage(False, 3000, 96, 8 * 96**2, 0.2, 0.1, 0.88, feature_weight=2.0),
    Stage(True, 1000, 128, 4 * 128**2, 0.3, 0.42, 0.3, share_decoys=0.5),
    Stage(False, 12000, 96, 8 * 96**2, 0.28, 0.12, 0.9, feature_weight=3.5),
    Stage(False, 1250, 160, 4 * 160**2, 0.08, 0.06, 0.75, feature_weight=0.8),
)


def user_stages(steps: int, leave_out: Family | None) -> tuple[Stage, ...]:
    """From the shipped weights; or, to leave a family out, from nothing and at a higher pace."""
    families, pixels = _without(leave_out), _USER_PIXELS
    pace = 0.22 if leave_out is None else min(600 / steps, 1) ** 0.4
    return (
        Stage(True, -(-steps // 5), 96, pixels, pace, 0.5, 0.5, families, share_decoys=0.3),
        Stage(False, steps, 96, pixels, pace, 0.1, 0.87, families),
    )
