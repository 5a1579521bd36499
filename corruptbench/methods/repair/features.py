"""A loss on what a small pretrained network sees. Only the shipped weights' training uses it."""

import torch
from torch.nn import functional

from corruptbench.plugins.extras import require_extra

_BACKBONE = "timm/resnet18.a1_in1k"  # Apache 2.0
_MEAN, _STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class FeatureLoss:
    """The relative distance between images' features, after ResNet-18's last two parts.

    They are averaged over neighbours, which asks for the right texture but not for its place.
    """

    def __init__(self) -> None:
        require_extra("huggingface", "huggingface_hub", "safetensors")
        from huggingface_hub import hf_hub_download
        from safetensors.torch import load_file

        self._stored = load_file(hf_hub_download(_BACKBONE, "model.safetensors"))
        self._folded: dict[str, tuple[torch.Tensor, torch.Tensor]] = {}

    def __call__(self, repaired: torch.Tensor, clean: torch.Tensor) -> torch.Tensor:
        pairs = zip(self._features(repaired), self._features(clean), strict=True)
        distances = [
            (found - wanted).square().mean((1, 2, 3)) / (wanted.var((0, 2, 3)).mean() + 1e-4)
            for found, wanted in pairs
        ]
        return (torch.stack(distances) + 1e-4).sqrt().mean()

    def _features(self, images: torch.Tensor) -> list[torch.Tensor]:
        mean, std = (torch.tensor(values).view(3, 1, 1) for values in (_MEAN, _STD))
        maps = self._layer("conv1", "bn1", ((images + 1) / 2 - mean) / std, 2).relu()
        maps, found = functional.max_pool2d(maps, 3, 2, 1), []
        for part in "layer1", "layer2", "layer3", "layer4":
            for block in f"{part}.0", f"{part}.1":
                halves = f"{block}.downsample.0.weight" in self._stored
                hidden = self._layer(f"{block}.conv1", f"{block}.bn1", maps, 1 + halves).relu()
                if halves:
                    maps = self._layer(f"{block}.downsample.0", f"{block}.downsample.1", maps, 2)
                maps = (maps + self._layer(f"{block}.conv2", f"{block}.bn2", hidden, 1)).relu()
            found.append(maps)
        return [functional.avg_pool2d(f, 3, 1, 1, False, False).float() for f in found[2:]]

    def _layer(self, conv: str, norm: str, maps: torch.Tensor, stride: int) -> torch.Tensor:
        if conv not in self._folded:
            names = "running_mean", "running_var", "weight", "bias"
            mean, variance, scale, shift = (self._stored[f"{norm}.{name}"] for name in names)
            kernel, bias = torch.nn.utils.fuse_conv_bn_weights(
                self._stored[f"{conv}.weight"], None, mean, variance, 1e-5, scale, shift
            )
            kernel = kernel.detach().contiguous(memory_format=torch.channels_last)
            self._folded[conv] = kernel, bias.detach()
        kernel, bias = self._folded[conv]
        return functional.conv2d(maps, kernel, bias, stride, kernel.shape[-1] // 2)
