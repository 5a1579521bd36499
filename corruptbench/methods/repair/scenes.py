"""The clean side of an example: a crop of a training image, at some size, or a drawing."""

from collections.abc import Mapping

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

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


def burnt(image: Array, rng: np.random.Generator) -> Array:
    """With its brightest parts blown to a flat white, or its darkest crushed, behind hard edges."""
    is_dark = rng.random() < 0.25
    image = 1 - image if is_dark else image
    least = image.min(axis=2, keepdims=True)
    level, softness = np.quantile(least, rng.uniform(0.45, 0.95)), log_uniform(rng, 0.03, 0.5)
    white = 1 - (rng.random() < 0.4) * rng.uniform(0, 0.1, 3)
    lit = image * (1 / max(level, 0.3)) ** rng.random()
    found = lit + ((least - level) / softness + 1).clip(0, 1) ** 2 * (white - lit)
    return as_stored(1 - found if is_dark else found)


def page(side: int, rng: np.random.Generator) -> Array:
    """Print on plain paper or a screen."""
    paper, ink = (
        (255, 0)
        if rng.random() < 0.5
        else rng.permutation([rng.integers(90), rng.integers(170, 256)])
    )
    tints = rng.integers(-50, 50, (2, 3)) * (rng.random((2, 1)) < 0.25)
    paper, ink = (tuple(c) for c in (np.array([[paper], [ink]]) + tints).clip(0, 255).tolist())
    sheet, size = Image.new("RGB", (side, side), paper), round(log_uniform(rng, 8, 36))
    draw, font, letters = ImageDraw.Draw(sheet), ImageFont.load_default(size), list(covers.LETTERS)
    first, bold = int(rng.integers(-size, side // 3)), int(size > 18 and rng.random() < 0.3)
    for top in range(first, side, round(size * rng.uniform(1.05, 2.5))):
        line = "".join(rng.choice(letters, rng.integers(3, 40)))
        draw.text((int(rng.integers(-9, 12)), top), line, ink, font, stroke_width=bold)
    return np.asarray(sheet, np.float32) / 255


def drawing(
    side: int, shapes: Mapping[covers.Shape, int], rng: np.random.Generator, reach: float
) -> Array:
    """Marks on a plain ground, as on a page, a sign or a chart. They hide nothing either."""
    colour = rng.random(3) if rng.random() < 0.3 else np.full(3, rng.uniform(-0.3, 1.6))
    shading = (rng.random() < 0.5) * log_uniform(rng, 0.005, 0.08) * field((side, side, 1), rng, 2)
    ground = colour.clip(0, 1) + shading
    marked, _ = covers.painted(ground, one_of(shapes, rng)((side, side), rng, reach), rng)
    return as_stored(marked)
