"""MNIST-C: each operation's arguments at the one severity that the benchmark has."""

from dataclasses import dataclass

from corruptbench.corruptions.hendrycks import blur, noise
from corruptbench.corruptions.mnist_c import operations
from corruptbench.corruptions.public import PublicKind


@dataclass(frozen=True)
class MnistC(PublicKind):
    suite = "mnist-c"


_kind = MnistC.of

shot_noise = _kind(noise.shot_noise, 3)  # thirds of 255 are whole, so nothing is left to round
impulse_noise = _kind(noise.impulse_noise, 0.17)
glass_blur = _kind(operations.glass_blur, (0.7, 2))
motion_blur = _kind(blur.motion_blur, (10, 3))
shear = _kind(operations.shear, 0.4)
scale = _kind(operations.scale, 0.7)
rotate = _kind(operations.rotate, 0.4)
translate = _kind(operations.translate, 3)
brightness = _kind(operations.brightness, 0.5)
stripe = _kind(operations.stripe)
fog = _kind(operations.fog, (3, 1.4, 256))
spatter = _kind(operations.spatter, ((0.65, 0.3), 1, 0.65, 1.5))
dotted_line = _kind(operations.dotted_line)
zigzag = _kind(operations.zigzag)
canny_edges = _kind(operations.canny_edges, (1, 0.1, 0.2))
