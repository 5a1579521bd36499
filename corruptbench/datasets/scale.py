"""The black and white of the user's images: of a data set, and of a stored row.

A stated `scale` counts, then the type's, then the narrowest usual one that holds the pixels.
Whichever it is, the pixels must not plainly contradict it.
"""

import logging

import numpy as np

from corruptbench.datasets.base import Dataset
from corruptbench.errors import InputError
from corruptbench.formats.base import Raw
from corruptbench.formats.scales import STATE_IT, UNIT_SCALES, usual_scale
from corruptbench.images import FILE_SCALE, Array, PixelScale, chunks, flatten

_DARK_SHARE = 1 / 8  # of a scale; a set that stays under it is probably on another

log = logging.getLogger(__name__)


def scale_of_set(train: Raw | None, test: Raw, stated: PixelScale | None) -> PixelScale:
    """The scale that the pixels were saved on, so that a frozen network sees true brightness."""
    first = train or test
    found = _checked_range(first, trains=train is not None)
    trains_in_grey = train is not None and train.pixels.shape[3] == 1
    if trains_in_grey and not found.span:
        raise InputError(f"{first.path}: the images are blank: every pixel is {found.low:g}")
    if train is not None and not test.has_file_scale:
        _checked_range(test)
    if stated is not None:
        for raw in filter(None, (train, test)):
            _require_stated(raw, stated)
        if found.low < stated.low or found.high > stated.high:
            log.warning("%s: pixels beyond `scale` are clipped (%s)", first.path, found)
        return stated
    scale = FILE_SCALE if first.has_file_scale else usual_scale(found)
    is_dark = scale is None or found.high - scale.low < _DARK_SHARE * scale.span
    # Such as 0 to 16, or standard scores.
    if is_dark and trains_in_grey and not first.files and scale not in UNIT_SCALES:
        log.info("%s: the pixels are taken to run from %s; if not, %s", first.path, found, STATE_IT)
        scale = found
    elif scale is None:
        raise InputError(f"{first.path}: the pixels ({found}) are on no usual scale; {STATE_IT}")
    elif is_dark:
        cause = f"the images are nearly black: they reach {found.high:g} on a scale of {scale}"
        log.warning("%s: %s; if that is not their scale, %s", first.path, cause, STATE_IT)
    if train is not None and not (test.has_file_scale and scale == FILE_SCALE):
        _require_on(test, found, "the training images'")
    return scale


def scale_of_row(raw: Raw, data: Dataset, stated: PixelScale | None = None) -> PixelScale:
    """The row's own values for the test set's black and white."""
    if not raw.has_file_scale:
        _checked_range(raw)
    if stated is not None:
        _require_stated(raw, stated)
        return stated
    if raw.files or (raw.has_file_scale and _is_foreign(_sample(raw), data.scale)):
        return scale_of_image_files(data)
    _require_on(raw, data.scale, "the test set's")
    return data.scale


def scale_of_image_files(data: Dataset) -> PixelScale:
    """The test set's black and white, on the 0 to 255 of an image file."""
    return PixelScale(*data.file_settings.to_file(np.array(data.scale)).tolist())


def _require_on(raw: Raw, scale: PixelScale, whose: str) -> None:
    if scale.span and _is_foreign(values := _sample(raw), scale):
        raise InputError(
            f"{raw.path}: the pixels ({PixelScale.range_of(values)}) are on another scale than "
            f"{whose} ({scale}); save them alike, or {STATE_IT}"
        )


def _require_stated(raw: Raw, stated: PixelScale) -> None:
    values, is_past_type = _sample(raw), raw.has_file_scale and stated.high > 2 * FILE_SCALE.high
    if is_past_type or _is_foreign(values, stated, sliver=1 / 40):  # they may really be dark
        hint = "; for files of 8 bits it counts from 0 to 255" if raw.files else ""
        raise InputError(
            f"{raw.path}: the pixels run from {PixelScale.range_of(values)}, which contradicts "
            f"their `scale` of {stated}; correct it or leave it out{hint}"
        )


def _is_foreign(values: Array, scale: PixelScale, **options: float) -> bool:
    """A whole set also shows it if it fills 0..1 or -1..1, and `scale` is plainly not that one."""
    found = PixelScale.range_of(values)
    own, other = (
        next((unit for unit in UNIT_SCALES if unit.low <= low and high <= unit.high), None)
        for low, high in (found, scale)
    )
    is_near = abs(found.low - scale.low) + abs(found.high - scale.high) < scale.span / 3
    fills_own = own is not None and (found.span > 0.8 * own.span or found.low < -0.5)
    return (fills_own and own != other and not is_near) or scale.is_foreign(values, **options)


def _sample(raw: Raw) -> Array:
    """A chunk's worth of images, spread evenly over the set."""
    count = len(next(chunks(raw.pixels.shape)))
    return raw.pixels.take(np.arange(count) * len(raw) // count).read()


def _checked_range(raw: Raw, trains: bool = False) -> PixelScale:
    """Of every pixel; but a sample does for bytes and image files that are only tested on."""
    if raw.has_file_scale and not trains:
        return PixelScale.range_of(_sample(raw))
    ends: list[float] = []
    for indices in chunks(raw.pixels.shape):
        values = flatten(raw.pixels.take(indices).read())
        for is_bad, cause in (
            (np.isinf(values), "a pixel is infinite"),
            (np.isnan(values) & trains, "a training image has missing (NaN) pixels"),
        ):
            if is_bad.any():
                raise InputError(f"{raw.place(indices[is_bad.any(axis=1)][0])}: {cause}")
        ends += PixelScale.range_of(values)
    if np.isnan(ends).all():
        raise InputError(f"{raw.path}: every pixel is missing (NaN)")
    return PixelScale.range_of(np.array(ends))
