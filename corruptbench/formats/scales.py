"""Which values stand for black and white, where a file does not say."""

import numpy as np

from corruptbench.formats.image.file import FILE_SCALE
from corruptbench.images import Array, Pixels, PixelScale, chunks

_USUAL = (PixelScale(0.0, 1.0), PixelScale(-1.0, 1.0), FILE_SCALE, PixelScale(0.0, 65535.0))
_OVERSHOOT = 0.05  # of the pixels' own range, as interpolation or rounding leaves it


def usual_scale(found: PixelScale) -> PixelScale | None:
    """The narrowest of 0..1, -1..1, 0..255 and 0..65535 that holds the range `found`."""
    margin = _OVERSHOOT * span(found)
    low, high = found.low + margin, found.high - margin
    return next((usual for usual in _USUAL if usual.low <= low and high <= usual.high), None)


def file_scale_for(trained: PixelScale) -> PixelScale:
    """Pixels from 20 to 230 are taken to lie on 0 to 255, but 0 to 16 is its own scale."""
    for usual in _USUAL:
        holds = usual.low <= trained.low and trained.high <= usual.high
        if holds and 4 * span(trained) >= span(usual):
            return usual
    return trained


def span(scale: PixelScale) -> float:
    return scale.high - scale.low


def range_of(values: Array) -> PixelScale:
    """The least and the greatest value that is not NaN."""
    return PixelScale(float(np.fmin.reduce(values, None)), float(np.fmax.reduce(values, None)))


def sample_of(pixels: Pixels) -> Array:
    """A chunk's worth of images, spread evenly over the set."""
    count = len(next(chunks(pixels.shape)))
    return pixels.take(np.arange(count) * pixels.shape[0] // count).read()


def scales_differ(train: Array, test: Array) -> bool:
    """Whether the test pixels are plainly too wide or too narrow for the training ones."""
    trained, tested = range_of(train), range_of(test)
    reach = span(trained) / 2
    if _share_outside(test, trained.low - reach, trained.high + reach) > 0.01:
        return True
    if span(tested) < span(trained) / 10:
        return True
    # 0..1 against -1..1: half the span, and much of the training data is out of its reach.
    return span(tested) < 0.6 * span(trained) and _share_outside(train, *tested) > 0.25


def _share_outside(pixels: Array, low: float, high: float) -> float:
    return (np.count_nonzero(pixels < low) + np.count_nonzero(pixels > high)) / pixels.size
