"""Plug-in corruptions for photographs. They share no code with the repairer's training."""

import io
import string
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

from corruptbench.images import Array

Damaged = tuple[Array, Array | None]


def _blobs(shape: tuple[int, ...], grain: float, cover: float, rng: np.random.Generator) -> Array:
    field = ndimage.gaussian_filter(rng.normal(size=shape), grain)
    return field > np.quantile(field, 1 - cover)


def _painted(images: Array, mask: Array, paint: Array) -> Damaged:
    return np.where(mask[..., None], paint, images), mask[None]


@dataclass
class Mud:
    """Brown splashes a few pixels across, a little uneven in colour."""

    cover: float = 1 / 3

    def __call__(self, images: Array, rng: np.random.Generator) -> Damaged:
        shape = images.shape[1:3]
        colour = np.array([-0.3, -0.5, -0.75]) + rng.uniform(-0.2, 0.2)
        uneven = 0.3 * ndimage.gaussian_filter(rng.normal(size=shape), 2)[..., None]
        return _painted(images, _blobs(shape, 3, self.cover, rng), colour + uneven)


@dataclass
class Text:
    """Lines of smooth-edged letters in one colour, over about a third of the image."""

    def __call__(self, images: Array, rng: np.random.Generator) -> Damaged:
        page, size = Image.new("L", images.shape[2:0:-1]), int(rng.integers(16, 28))
        font, draw = ImageFont.load_default(size), ImageDraw.Draw(page)
        for top in range(-int(rng.integers(size)), page.height, round(1.15 * size)):
            line = "".join(rng.choice(list(string.ascii_letters + " " * 8), 60))
            draw.text((0, top), line, 255, font, stroke_width=0.4)
        ink = np.asarray(page)[..., None] / 255
        return images + ink * (rng.uniform(-1, 1, 3) - images), ink[None, ..., 0] > 0.5


@dataclass
class Fence:
    """Two sets of wires at right angles, in one colour."""

    cover: float = 1 / 3

    def __call__(self, images: Array, rng: np.random.Generator) -> Damaged:
        rows, columns = np.indices(images.shape[1:3])
        turned = (columns + 1j * rows) * np.exp(1j * rng.uniform(0, np.pi)) / rng.uniform(14, 30)
        wire = 1 - (1 - self.cover) ** 0.5
        mask = (turned.real % 1 < wire) | (turned.imag % 1 < wire)
        return _painted(images, mask, rng.uniform(-1, 1) + rng.normal(0, 0.1, 3))


@dataclass
class Saved:
    """One of the above in a JPEG file, as a user's photographs mostly are."""

    occluder: str
    quality: int

    def __call__(self, images: Array, rng: np.random.Generator) -> Damaged:
        covered, mask = {"mud": Mud(), "text": Text(), "fence": Fence()}[self.occluder](images, rng)
        levels, file = np.rint(127.5 * (covered[0].clip(-1, 1) + 1)), io.BytesIO()
        Image.fromarray(levels.astype(np.uint8)).save(file, "JPEG", quality=self.quality)
        return np.asarray(Image.open(file))[None] / 127.5 - 1, mask


@dataclass
class Large:
    """A square or blobs over 40 to 60%, in a plain colour or cut from a photograph in `folder`."""

    shape: str = "block"
    photographs: str | None = None  # an .npy of (n, height, width, 3) bytes, in `depends`

    def __call__(self, images: Array, rng: np.random.Generator) -> Damaged:
        size, cover = images.shape[1:3], rng.uniform(0.4, 0.6)
        if self.shape == "block":
            mask, sides = np.zeros(size, bool), (np.array(size) * cover**0.5).astype(int)
            top, left = rng.integers(size - sides + 1)
            mask[top : top + sides[0], left : left + sides[1]] = True
        else:
            mask = _blobs(size, rng.uniform(10, 24), cover, rng)
        if self.photographs is None:
            return _painted(images, mask, rng.uniform(-1, 1, 3))
        others = np.load(self.photographs, mmap_mode="r")
        return _painted(images, mask, rng.choice(others) / 127.5 - 1)


@dataclass
class CameraNoise:
    """About 33 dB: shot and read noise in linear light, which neighbours and channels share."""

    def __call__(self, images: Array, rng: np.random.Generator) -> Damaged:
        light = ((images[0] + 1) / 2) ** 2.2
        white = rng.normal(size=light.shape) + 0.6 * rng.normal(size=(*light.shape[:2], 1))
        grain = ndimage.gaussian_filter(white, (0.7, 0.7, 0))
        noisy = light + grain / grain.std() * np.sqrt(0.0019 * light + 4e-6)
        return 2 * noisy.clip(0, 1)[None] ** (1 / 2.2) - 1, None
