"""The table's rows: ways to damage images, each with its true mask where it has one."""

from corruptbench.corruptions.suites import SUITES

_SUITE_MODULES = {
    "cifar10-c": "corruptions.hendrycks.cifar10",
    "imagenet-c": "corruptions.hendrycks.imagenet",
    "mnist-c": "corruptions.mnist_c.kinds",
}

CORRUPTIONS = {
    "none": "corruptions.base:Clean",
    "compose": "corruptions.base:Compose",
    "impulse": "corruptions.noise:Impulse",
    "random-impulse": "corruptions.noise:RandomImpulse",
    "random-pixels": "corruptions.noise:RandomPixels",
    "gaussian": "corruptions.noise:Gaussian",
    "block": "corruptions.occlusion:Block",
    "mesh": "corruptions.occlusion:Mesh",
    "blocks": "corruptions.occlusion:Blocks",
    "patch": "corruptions.occlusion:Patch",
    "baboon": "corruptions.baboon:Baboon",
    "stripes": "corruptions.lines:Stripes",
    "dead-rows": "corruptions.lines:DeadRows",
    "scribbles": "corruptions.lines:Scribbles",
    "blur": "corruptions.camera:Blur",
    "brightness": "corruptions.camera:Brightness",
    "contrast": "corruptions.camera:Contrast",
    "shift": "corruptions.camera:Shift",
    "rotate": "corruptions.warps:Rotate",
    "scale": "corruptions.warps:Scale",
    "affine": "corruptions.warps:Affine",
    **{
        f"{suite}/{name}": f"{module}:{name}"
        for suite, module in _SUITE_MODULES.items()
        for name in SUITES[suite].families
    },
}

_KINDS = {f"corruptbench.{home}": kind for kind, home in CORRUPTIONS.items()}


def kind_of(corruption: object) -> str | None:
    """The name under which `CORRUPTIONS` lists its class, if it does."""
    return _KINDS.get(f"{type(corruption).__module__}:{type(corruption).__name__}")
