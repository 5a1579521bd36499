"""ImageNet-C: each operation's arguments at severities 1 to 5, and the released files' JPEG."""

from dataclasses import dataclass, field

import numpy as np

from corruptbench.corruptions.base import Damaged
from corruptbench.corruptions.hendrycks import blur, digital, graded, noise, tone, weather
from corruptbench.images import Array

_STORED_QUALITY = 85


@dataclass(frozen=True)
class ImageNetC(graded.Graded):
    # Whether the same draw then passes through a JPEG, as the released files did.
    jpeg: bool = field(default=False, metadata={"seeds": False})

    suite = "imagenet-c"
    frost_scale = 1.0

    def draw(self, image: Array, rng: np.random.Generator) -> Damaged:
        damaged, mask = super().draw(image, rng)
        if self.jpeg:
            damaged = digital.jpeg_compression(damaged, _STORED_QUALITY)
        return Damaged(damaged, mask)


_kind = ImageNetC.of
_FOG_GRID = 256
_ELASTIC_UNIT = 244 / 224  # the benchmark's lengths are shares of 244, on images of 224

gaussian_noise = _kind(noise.gaussian_noise, 0.08, 0.12, 0.18, 0.26, 0.38)
shot_noise = _kind(noise.shot_noise, 60, 25, 12, 5, 3)
impulse_noise = _kind(noise.impulse_noise, 0.03, 0.06, 0.09, 0.17, 0.27)
speckle_noise = _kind(noise.speckle_noise, 0.15, 0.2, 0.35, 0.45, 0.6)

defocus_blur = _kind(blur.defocus_blur, (3, 0.1), (4, 0.5), (6, 0.5), (8, 0.5), (10, 0.5))
glass_blur = _kind(blur.glass_blur, (0.7, 1, 2), (0.9, 2, 1), (1, 2, 3), (1.1, 3, 2), (1.5, 4, 2))
motion_blur = _kind(blur.motion_blur, (10, 3), (15, 5), (15, 8), (15, 12), (20, 15))
zoom_blur = _kind(blur.zoom_blur, (12, 0.01), (16, 0.01), (11, 0.02), (13, 0.02), (11, 0.03))
gaussian_blur = _kind(blur.gaussian_blur, 1, 2, 3, 4, 6)

snow = _kind(
    weather.snow,
    ((0.1, 0.3), 3, 0.5, (10, 4), 0.8),
    ((0.2, 0.3), 2, 0.5, (12, 4), 0.7),
    ((0.55, 0.3), 4, 0.9, (12, 8), 0.7),
    ((0.55, 0.3), 4.5, 0.85, (12, 8), 0.65),
    ((0.55, 0.3), 2.5, 0.85, (12, 12), 0.55),
)
frost = _kind(graded.frost, (1, 0.4), (0.8, 0.6), (0.7, 0.7), (0.65, 0.7), (0.6, 0.75))
fog = _kind(
    weather.fog,
    *((*row, _FOG_GRID) for row in [(1.5, 2), (2, 2), (2.5, 1.7), (2.5, 1.5), (3, 1.4)]),
)
spatter = _kind(
    weather.spatter,
    ("water", (0.65, 0.3), 4, 0.69, 0.6),
    ("water", (0.65, 0.3), 3, 0.68, 0.6),
    ("water", (0.65, 0.3), 2, 0.68, 0.5),
    ("mud", (0.65, 0.3), 1, 0.65, 1.5),
    ("mud", (0.67, 0.4), 1, 0.65, 1.5),
)

brightness = _kind(tone.brightness, 0.1, 0.2, 0.3, 0.4, 0.5)
contrast = _kind(tone.contrast, 0.4, 0.3, 0.2, 0.1, 0.05)
saturate = _kind(tone.saturate, (0.3, 0), (0.1, 0), (2, 0), (5, 0.1), (20, 0.2))

_ELASTIC = [
    (2, 0.7, 0.1),
    (2, 0.08, 0.2),
    (0.05, 0.01, 0.02),
    (0.07, 0.01, 0.02),
    (0.12, 0.01, 0.02),
]
elastic_transform = _kind(
    digital.elastic_transform,
    *(tuple(_ELASTIC_UNIT * length for length in row) for row in _ELASTIC),
)
pixelate = _kind(digital.pixelate, 0.6, 0.5, 0.4, 0.3, 0.25)
jpeg_compression = _kind(digital.jpeg_compression, 25, 18, 15, 10, 7)
