"""The clean side of an example: a crop of a training image, at some size, or a drawing."""

from collections.abc import Mapping

import cv2
import numpy as np
from PIL import Image

from corruptbench.images import Array
from corruptbench.methods.repair.damage import as_stored, covers, one_of
from corruptbench.methods.repair.damage.fields import field, log_uniform

_FILTERS = Image.Resampling.BILINEAR, Image.Resampling.BICUBIC, Image.Resampling.LANCZOS


def crop(image: Array, side: int, zoom: float, rng: np.random.Generator) -> Array:
    """A square of the image, from −1 to 1, once that is `zoom` times as large: RGB from 0 to 1."""
    span = min(round(side / zoom), *image.shape[:2])
    top, left = rng.integers(np.array(image.shape[:2]) - span + 1)
    square = image[top : top + span, left : left + span][:, :: rng.choice([-1, 1])]
    levels = np.rint(127.5 * (square.clip(-1, 1) + 1)).astype(np.uint8)
    picture = Image.fromarray(np.broadcast_to(levels, (span, span, 3)))
    picture = picture.resize((side, side), _FILTERS[rng.integers(len(_FILTERS))])
    picture = picture.convert("L").convert("RGB") if rng.random() < 0.05 else picture
    return np.asarray(picture, np.float32) / 255


def framed(image: Array, rng: np.random.Generator) -> Array:
    """With plain borders, as padding and letterboxes give. They hide nothing."""
    widths = rng.integers(len(image) // 3, size=4) * (rng.random(4) < 0.5)
    top, bottom, left, right = widths.tolist()
    inner = image[top : len(image) - bottom, left : len(image) - right]
    grey = [float(rng.choice([0, 255, int(rng.integers(256))])) / 255] * 3
    return cv2.copyMakeBorder(inner, top, bottom, left, right, cv2.BORDER_CONSTANT, value=grey)


def drawing(
    side: int, shapes: Mapping[covers.Shape, int], rng: np.random.Generator, reach: float
) -> Array:
    """Marks on a plain ground, as on a page, a sign or a chart. They hide nothing either."""
    colour = rng.random(3) if rng.random() < 0.3 else np.full(3, rng.uniform(-0.3, 1.6))
    shading = (rng.random() < 0.5) * log_uniform(rng, 0.005, 0.08) * field((side, side, 1), rng, 2)
    ground = colour.clip(0, 1) + shading
    marked, _ = covers.painted(ground, one_of(shapes, rng)((side, side), rng, reach), rng)
    return as_stored(marked)
