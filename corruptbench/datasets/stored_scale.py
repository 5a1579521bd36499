"""Whether a stored row is on the test set's scale.

Damage moves pixels too: noise that was not clipped passes white, and a dark row never nears it.
So only a range that no damage explains is refused.
"""

import numpy as np

from corruptbench.datasets.base import Dataset
from corruptbench.errors import InputError
from corruptbench.formats.base import Raw
from corruptbench.formats.image.file import FILE_SCALE
from corruptbench.formats.scales import range_of, sample_of
from corruptbench.images import Array, PixelScale, chunks, flatten

# Pixels lie too far outside if this share of them is this many spans beyond black or white.
_TOO_FAR = ((0.25, 0.5), (0.01, 3.0))
_NARROWEST = 1 / 40  # of the span; an image's standard scores cover about 1/50 of 0 to 255
_UNIT_SCALES = (PixelScale(0.0, 1.0), PixelScale(-1.0, 1.0))


def scale_of_row(raw: Raw, data: Dataset) -> PixelScale:
    """The row's own values for the test set's black and white."""
    if raw.from_image_files:
        return scale_of_pictures(data)
    scale, n = data.scale, len(raw)
    lows, highs, outside = np.empty(n), np.empty(n), np.zeros(len(_TOO_FAR))
    for rows in chunks(raw.pixels.shape):
        values = flatten(raw.pixels.take(rows).read())
        lows[rows], highs[rows] = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
        outside += [np.count_nonzero(_beyond(values, scale, spans)) for _, spans in _TOO_FAR]
    if len(infinite := np.flatnonzero(np.isinf(lows) | np.isinf(highs))):
        raise InputError(f"{raw.place(infinite[0])}: a pixel is infinite")
    if np.isnan(lows).all():
        raise InputError(f"{raw.path}: every pixel is missing (NaN)")
    found = PixelScale(float(np.nanmin(lows)), float(np.nanmax(highs)))
    is_wide = (outside / np.prod(raw.pixels.shape) > [share for share, _ in _TOO_FAR]).any()
    if is_wide and raw.type_scale == FILE_SCALE:  # bytes state their own scale
        return scale_of_pictures(data)
    if is_wide or _is_narrow(found, scale) or _is_other_unit_scale(found, scale):
        row = int(np.argmax(_beyond(lows, scale, 0.5) | _beyond(highs, scale, 0.5)))
        raise InputError(
            f"{raw.place(row)}: the pixels run from {lows[row]:g} to {highs[row]:g}, and the "
            f"file's from {found.low:g} to {found.high:g}, but the test set's scale is "
            f"{scale.low:g} to {scale.high:g}. Save them on that scale, or state the row's own "
            "as `scale: [BLACK, WHITE]`"
        )
    return scale


def check_stated_scale(raw: Raw, stated: PixelScale) -> None:
    """Refuse a `scale` that the pixels plainly contradict."""
    values = sample_of(raw.pixels)
    found = range_of(values)
    is_wide = any(_beyond(values, stated, spans).mean() > share for share, spans in _TOO_FAR)
    is_sliver = _is_narrow(found, stated) and abs(found.low) < found.high - found.low + 1
    if is_wide or is_sliver or _is_other_unit_scale(found, stated):
        hint = "; for image files it counts from 0 to 255" * raw.from_image_files
        raise InputError(
            f"{raw.path}: the pixels run from {found.low:g} to {found.high:g}, which contradicts "
            f"their `scale` of {stated.low:g} to {stated.high:g}; correct it or leave it out{hint}"
        )


def scale_of_pictures(data: Dataset) -> PixelScale:
    """The test set's black and white, in the 0 to 255 of an image file."""
    return PixelScale(*data.file_settings.to_file(np.array(data.scale)).tolist())


def _beyond(values: Array, scale: PixelScale, spans: float) -> Array:
    margin = spans * (scale.high - scale.low)
    return (values < scale.low - margin) | (values > scale.high + margin)


def _is_narrow(found: PixelScale, scale: PixelScale) -> bool:
    return 0 < found.high - found.low < _NARROWEST * (scale.high - scale.low)


def _is_other_unit_scale(found: PixelScale, scale: PixelScale) -> bool:
    """Whether the row all but fills 0 to 1, or -1 to 1, and the test set is on another scale."""
    own, tests = (
        next((unit for unit in _UNIT_SCALES if unit.low <= low and high <= unit.high), None)
        for low, high in (found, scale)
    )
    is_like = (
        abs(found.low - scale.low) + abs(found.high - scale.high) < (scale.high - scale.low) / 3
    )
    if own is None or own == tests or is_like:
        return False
    is_signed = found.low < -0.5 and scale == _UNIT_SCALES[0]
    return is_signed or found.high - found.low > 0.8 * (own.high - own.low)
