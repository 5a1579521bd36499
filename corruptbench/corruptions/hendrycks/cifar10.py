"""CIFAR-10-C: each operation's arguments at severities 1 to 5."""

from corruptbench.corruptions.hendrycks import blur, digital, graded, noise, tone, weather


class Cifar10C(graded.Graded):
    suite = "cifar10-c"
    frost_scale = 0.2


_kind = Cifar10C.of
_FOG_GRID = 32

gaussian_noise = _kind(noise.gaussian_noise, 0.04, 0.06, 0.08, 0.09, 0.10)
shot_noise = _kind(noise.shot_noise, 500, 250, 100, 75, 50)
impulse_noise = _kind(noise.impulse_noise, 0.01, 0.02, 0.03, 0.05, 0.07)
speckle_noise = _kind(noise.speckle_noise, 0.06, 0.1, 0.12, 0.16, 0.2)

defocus_blur = _kind(blur.defocus_blur, (0.3, 0.4), (0.4, 0.5), (0.5, 0.6), (1, 0.2), (1.5, 0.1))
glass_blur = _kind(
    blur.glass_blur, (0.05, 1, 1), (0.25, 1, 1), (0.4, 1, 1), (0.25, 1, 2), (0.4, 1, 2)
)
motion_blur = _kind(blur.motion_blur, (6, 1), (6, 1.5), (6, 2), (8, 2), (9, 2.5))
zoom_blur = _kind(blur.zoom_blur, (7, 0.01), (12, 0.01), (16, 0.01), (21, 0.01), (26, 0.01))
gaussian_blur = _kind(blur.gaussian_blur, 0.4, 0.6, 0.7, 0.8, 1)

snow = _kind(
    weather.snow,
    ((0.1, 0.2), 1, 0.6, (8, 3), 0.95),
    ((0.1, 0.2), 1, 0.5, (10, 4), 0.9),
    ((0.15, 0.3), 1.75, 0.55, (10, 4), 0.9),
    ((0.25, 0.3), 2.25, 0.6, (12, 6), 0.85),
    ((0.3, 0.3), 1.25, 0.65, (14, 12), 0.8),
)
frost = _kind(graded.frost, (1, 0.2), (1, 0.3), (0.9, 0.4), (0.85, 0.4), (0.75, 0.45))
fog = _kind(
    weather.fog,
    *((*row, _FOG_GRID) for row in [(0.2, 3), (0.5, 3), (0.75, 2.5), (1, 2), (1.5, 1.75)]),
)
spatter = _kind(
    weather.spatter,
    ("water", (0.62, 0.1), 0.7, 0.7, 0.5),
    ("water", (0.65, 0.1), 0.8, 0.7, 0.5),
    ("water", (0.65, 0.3), 1, 0.69, 0.5),
    ("mud", (0.65, 0.1), 0.7, 0.69, 0.6),
    ("mud", (0.65, 0.1), 0.5, 0.68, 0.6),
)

brightness = _kind(tone.brightness, 0.05, 0.1, 0.15, 0.2, 0.3)
contrast = _kind(tone.contrast, 0.75, 0.5, 0.4, 0.3, 0.15)
saturate = _kind(tone.saturate, (0.3, 0), (0.1, 0), (1.5, 0), (2, 0.1), (2.5, 0.2))

elastic_transform = _kind(
    digital.elastic_transform,
    (0, 0, 0.08),
    (0.05, 0.2, 0.07),
    (0.08, 0.06, 0.06),
    (0.1, 0.04, 0.05),
    (0.1, 0.03, 0.03),
)
pixelate = _kind(digital.pixelate, 0.95, 0.9, 0.85, 0.75, 0.65)
jpeg_compression = _kind(digital.jpeg_compression, 80, 65, 58, 50, 40)
