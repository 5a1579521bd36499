"""The public benchmarks: which corruptions each has, and how its summaries group them."""

from typing import Any, NamedTuple


class Suite(NamedTuple):
    scored: dict[str, str]  # each corruption's family, in the benchmark's order
    tuning: dict[str, str]  # these count in no summary, and come only by name
    severities: tuple[int, ...]  # none where each corruption has a single one
    settings: dict[str, Any]  # what the released files have beyond each kind's defaults

    @property
    def families(self) -> dict[str, str]:
        """The family of every corruption, scored or not."""
        return self.scored | self.tuning


def _by_name(**families: str) -> dict[str, str]:
    return {name: family for family, names in families.items() for name in names.split()}


_HENDRYCKS = Suite(
    _by_name(
        noise="gaussian_noise shot_noise impulse_noise",
        blur="defocus_blur glass_blur motion_blur zoom_blur",
        weather="snow frost fog brightness",
        digital="contrast elastic_transform pixelate jpeg_compression",
    ),
    _by_name(noise="speckle_noise", blur="gaussian_blur", weather="spatter", digital="saturate"),
    (1, 2, 3, 4, 5),
    {},
)

# Mu & Gilmer (2019) name no families; these are ours.
_MNIST_C = Suite(
    _by_name(
        noise="shot_noise impulse_noise",
        blur="glass_blur motion_blur",
        geometry="shear scale rotate translate",
        tone="brightness stripe fog",
        occlusion="spatter dotted_line zigzag",
        edges="canny_edges",
    ),
    {},
    (),
    {},
)

SUITES = {
    "cifar10-c": _HENDRYCKS,
    "imagenet-c": _HENDRYCKS._replace(settings={"jpeg": True}),
    "mnist-c": _MNIST_C,
}
