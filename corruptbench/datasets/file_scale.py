"""The black and white of the user's own images, and the checks that need their pixels."""

import logging
import math
from dataclasses import replace

import numpy as np

from corruptbench.datasets.stored_scale import check_stated_scale
from corruptbench.errors import InputError
from corruptbench.formats.base import Raw
from corruptbench.formats.scales import range_of, sample_of, scales_differ, span, usual_scale
from corruptbench.images import Array, InMemory, PixelScale, chunks, flatten

_MOST_KEPT_VALUES = 1 << 26
_DIMMEST_SHARE = 1 / 8  # of a scale, below which it is probably the wrong one
_ADVICE = "state it as `scale: [BLACK, WHITE]`"

log = logging.getLogger(__name__)


def kept_if_small(raw: Raw) -> Raw:
    """For a set that must be read through anyway, so that it is not decoded twice."""
    is_small = math.prod(raw.pixels.shape) <= _MOST_KEPT_VALUES
    return replace(raw, pixels=InMemory(raw.pixels.read())) if is_small else raw


def black_and_white(train: Raw | None, test: Raw, stated: PixelScale | None) -> PixelScale:
    """The scale that the numbers were saved on, so that a frozen network sees true brightness."""
    first = train or test
    trains_in_grey = train is not None and train.pixels.shape[3] == 1
    if train is not None:
        _check_values(test, trains=False)
    if first.type_scale is None or trains_in_grey:
        found = _checked_range(first, trains=train is not None)
    else:
        found = range_of(sample_of(first.pixels))
    if trains_in_grey and found.low == found.high:
        raise InputError(f"{first.path}: the images are blank: every pixel is {found.low:g}")
    if stated is not None:
        for raw in filter(None, (train, test)):
            check_stated_scale(raw, stated)
        _report_clipping(first, found, stated)
        return stated
    scale = first.type_scale or usual_scale(found)
    is_dark = scale is None or found.high - scale.low < _DIMMEST_SHARE * span(scale)
    if is_dark and trains_in_grey and not first.from_image_files:
        log.info(
            "%s: black is taken as %g and white as %g; or else %s", first.path, *found, _ADVICE
        )
        return found  # such as 0 to 16, or standard scores
    if scale is None:
        cause = f"the pixels ({found.low:g} to {found.high:g}) are on no usual scale"
        raise InputError(f"{first.path}: {cause}; {_ADVICE}")
    if is_dark:
        cause = (
            f"the images are nearly black: white is {scale.high:g}, and they reach {found.high:g}"
        )
        log.warning("%s: %s; if that is not their scale, %s", first.path, cause, _ADVICE)
    return scale


def check_same_scale(train: Raw, test: Raw, by_type: bool) -> None:
    if by_type and train.type_scale and test.type_scale:
        return
    trained, tested = _looked_at(train), _looked_at(test)
    if scales_differ(trained, tested):
        ranges = ["{:g} to {:g}".format(*range_of(values)) for values in (tested, trained)]
        raise InputError(
            f"{test.path}: the test pixels ({ranges[0]}) are on another scale than the training "
            f"ones ({ranges[1]}). Save both alike or, if they do share a scale, {_ADVICE}"
        )


def _looked_at(raw: Raw) -> Array:
    return raw.pixels.read() if isinstance(raw.pixels, InMemory) else sample_of(raw.pixels)


def _check_values(raw: Raw, trains: bool) -> None:
    """Bytes cannot be amiss, and an image file is checked as it is decoded."""
    if raw.type_scale is None:
        _checked_range(raw, trains)


def _checked_range(raw: Raw, trains: bool) -> PixelScale:
    ends: list[float] = []
    for rows in chunks(raw.pixels.shape):
        values = flatten(raw.pixels.take(rows).read())
        if values.dtype.kind == "f":
            _refuse(raw, rows[np.isinf(values).any(axis=1)], "a pixel is infinite")
            missing = rows[np.isnan(values).any(axis=1) & trains]
            _refuse(raw, missing, "a training image has missing (NaN) pixels")
        ends += range_of(values)
    if np.isnan(ends).all():
        raise InputError(f"{raw.path}: every pixel is missing (NaN)")
    return range_of(np.array(ends))


def _refuse(raw: Raw, rows: Array, cause: str) -> None:
    if len(rows):
        raise InputError(f"{raw.place(rows[0])}: {cause}")


def _report_clipping(raw: Raw, found: PixelScale, stated: PixelScale) -> None:
    if found.low < stated.low or found.high > stated.high:
        log.warning("%s: pixels beyond `scale` are clipped (%g to %g)", raw.path, *found)
