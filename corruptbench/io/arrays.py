"""The arrays that callers hand to `corrupt` and to a `Repairer`: their shape and their scale."""

from typing import Any

import numpy as np

from corruptbench.errors import InputError
from corruptbench.images import Array, PixelScale

_SHAPES = "(n, height, width) or (n, height, width, channels) with 1 or 3 channels"
_OVERSHOOT = 0.3  # of the scale, on either side: more than a sharp resize gives


def check_shape(shape: tuple[int, ...]) -> None:
    if len(shape) == 2 or (len(shape) == 3 and shape[2] in (1, 3, 4)):
        advice = "; for a single image, pass image[None]"
    elif len(shape) == 4 and shape[3] not in (1, 3) and shape[1] in (1, 3):
        advice = "; the channels seem to come first, so pass images.transpose(0, 2, 3, 1)"
    elif len(shape) not in (3, 4) or shape[3:] not in [(), (1,), (3,)] or 0 in shape[1:]:
        advice = ""
    else:
        return
    raise InputError(f"images should be {_SHAPES}, not {shape}{advice}")


def scale_of(images: Array, given: tuple[float, float] | None) -> PixelScale:
    if images.dtype.kind not in "uif":
        raise InputError(f"images should be integers or floats, not {images.dtype}")
    if given is not None:
        scale = _checked_scale(given, images.dtype)
    elif images.dtype == np.uint8:
        return PixelScale(0.0, 255.0)
    elif images.dtype.kind == "f":
        scale = PixelScale(0.0, 1.0)
    else:
        raise InputError(f"{images.dtype} images need scale=(black, white), such as scale=(0, 255)")
    if images.size:
        low, high = (
            float(ignoring_nan.reduce(images, None)) for ignoring_nan in (np.fmin, np.fmax)
        )
        slack = _OVERSHOOT * (scale.high - scale.low)
        if low < scale.low - slack or high > scale.high + slack:
            raise InputError(
                f"the pixels run from {low:g} to {high:g}, but black is taken as {scale.low:g} and "
                f"white as {scale.high:g}; state theirs, as in scale=(0, 255)"
            )
    return scale


def _checked_scale(given: Any, dtype: np.dtype[Any]) -> PixelScale:
    limits = np.finfo(dtype) if dtype.kind == "f" else np.iinfo(dtype)
    try:
        black, white = map(float, given)
    except (TypeError, ValueError):
        raise InputError(f"scale should be (black, white), not {given!r}") from None
    if not float(limits.min) <= black < white <= float(limits.max):
        raise InputError(f"scale should have black below white, both within {dtype}, not {given!r}")
    return PixelScale(black, white)
