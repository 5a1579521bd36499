"""Wright et al.'s occlusion of faces by an unrelated picture (TPAMI 2009, section 4.4)."""

import math
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from PIL import Image

from corruptbench.corruptions.base import ByImage, Damaged
from corruptbench.corruptions.image_rng import ImageRng
from corruptbench.images import Array, PixelScale
from corruptbench.io.atomic import file_digest
from corruptbench.io.downloads import Fetch, RemoteFile
from corruptbench.settings import Fraction

_MANDRILL = RemoteFile(
    "yaleb",
    "baboon.tif",
    "54dea0f325de48f04f68bac8efb3cc37c6ca73303495b381b18b36bb86523c52",
    (
        "https://raw.githubusercontent.com/mequanwei/FR_algorithms/"
        "2f8c078186676a91645d03a01ed9fadfe2b37af8/RSC/baboon.tif",
    ),
    digest=file_digest,
    is_dataset=False,
)


@dataclass(frozen=True)
class Baboon(ByImage):
    """A grey square picture of a baboon, `cover` of the area, at a random place (Wright et al.)."""

    cover: Fraction = 0.3

    rng_name = "baboon"
    family = "occlusion"
    picture: ClassVar[Array]  # uint8, once prepared
    square: ClassVar[Array]  # the picture as it is pasted, while drawing

    @property
    def remote_files(self) -> tuple[RemoteFile, ...]:
        return (_MANDRILL,)

    def prepare(self, fetch: Fetch) -> Self:
        with Image.open(fetch(_MANDRILL)) as picture:
            return self.carrying(picture=np.asarray(picture.convert("L")))

    def apply(self, images: Array, rng: ImageRng) -> Damaged:
        height, width = images.shape[1:3]
        side = min(int(math.sqrt(height * width * self.cover)), height, width)
        square = np.empty((0, 0))
        if side:
            resized = Image.fromarray(self.picture).resize((side, side), Image.Resampling.BICUBIC)
            square = PixelScale(0, 255).normalise(np.asarray(resized))
        return self.carrying(square=square).draw_each(images, rng)

    def draw(self, image: Array, rng: np.random.Generator) -> Damaged:
        side = len(self.square)
        top, left = (rng.integers(size - side + 1) for size in image.shape[:2])
        place = np.s_[top : top + side, left : left + side]
        damaged, mask = image.copy(), np.zeros(image.shape[:2], dtype=bool)
        damaged[place], mask[place] = self.square[..., None], True
        return Damaged(damaged, mask)
