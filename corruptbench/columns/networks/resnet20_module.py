"""ResNet-20's layers, under the names that its checkpoint has. Importing this imports torch."""

from typing import Any

from torch import nn
from torch.nn import functional


class _Block(nn.Module):
    def __init__(self, before: int, after: int) -> None:
        super().__init__()
        self.stride, self.added = after // before, after - before
        self.conv1 = nn.Conv2d(before, after, 3, self.stride, 1, bias=False)
        self.conv2 = nn.Conv2d(after, after, 3, 1, 1, bias=False)
        self.bn1, self.bn2 = nn.BatchNorm2d(after), nn.BatchNorm2d(after)

    def forward(self, maps: Any) -> Any:
        found = self.bn2(self.conv2(self.bn1(self.conv1(maps)).relu_()))
        if self.added:  # the shortcut skips pixels, and pads the channels with zeros
            maps = functional.pad(maps[:, :, ::2, ::2], (0, 0, 0, 0, *[self.added // 2] * 2))
        return found.add_(maps).relu_()


class ResNet20Module(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(3, 16, 3, 1, 1, bias=False), nn.BatchNorm2d(16)
        self.layer1, self.layer2, self.layer3 = (
            nn.Sequential(_Block(before, after), _Block(after, after), _Block(after, after))
            for before, after in ((16, 16), (16, 32), (32, 64))
        )
        self.linear = nn.Linear(64, 10)

    def forward(self, images: Any) -> Any:
        maps = self.bn1(self.conv1(images)).relu_()
        return self.linear(self.layer3(self.layer2(self.layer1(maps))).mean((2, 3)))

    def fold(self) -> "ResNet20Module":
        """Merge each batch normalisation into its convolution, for a frozen network's speed."""
        for part in list(self.modules()):
            for name in [name for name, _ in part.named_children() if name.startswith("bn")]:
                conv = name.replace("bn", "conv")
                setattr(
                    part, conv, nn.utils.fuse_conv_bn_eval(*map(part.get_submodule, (conv, name)))
                )
                setattr(part, name, nn.Identity())
        return self
