"""ResNet-20 for CIFAR-10 (He et al., 2016), as trained by Yerlan Idelbayev (BSD licence)."""

import io
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from corruptbench.columns.input import Input
from corruptbench.columns.networks.base import Forward, Network, NetworkSettings
from corruptbench.columns.networks.class_names import ClassNames
from corruptbench.columns.networks.sanity import IMAGENET
from corruptbench.columns.networks.torch_module import chosen_device
from corruptbench.images import Array, Domain
from corruptbench.io.atomic import file_digest
from corruptbench.io.downloads import Fetch, RemoteFile
from corruptbench.plugins.extras import require_extra

_CHECKPOINT = RemoteFile(
    "resnet20",
    "resnet20-12fca82f.th",
    "12fca82f0bebc4135bf1f32f6e3710e61d5108578464b84fd6d7f5c1b04036c8",
    (
        "https://raw.githubusercontent.com/akamaster/pytorch_resnet_cifar10/"
        "d5489e8995e81e91ce6b1d69dcc98ad579b0b153/pretrained_models/resnet20-12fca82f.th",
    ),
    file_digest,
    is_dataset=False,
)
_CLASSES = "airplane automobile bird cat deer dog frog horse ship truck"


@dataclass(frozen=True, kw_only=True)
class ResNet20(NetworkSettings):
    """A frozen ResNet-20 for CIFAR-10, fetched and verified as a data set is."""

    remote_files = (_CHECKPOINT,)

    def stated_input(self, data: Domain) -> Input:
        return Input(32, (32, 32), 3)

    def prepare(self, domain: Domain, fetch: Fetch) -> Network:
        require_extra("torch", "torch")
        weights = _Checkpoint(fetch(_CHECKPOINT).read_bytes())
        classes = ClassNames.stated(self.classes, domain, _CLASSES.split())
        return Network(weights, classes, self.device, IMAGENET)


@dataclass(frozen=True)
class _Checkpoint:
    content: bytes = field(compare=False, repr=False)

    def load(self, device: str) -> Forward:
        import torch
        from torch.nn import functional
        from torch.nn.utils import fuse_conv_bn_weights

        device = chosen_device(device)
        saved = torch.load(io.BytesIO(self.content), map_location=device, weights_only=True)
        state = {name.removeprefix("module."): value for name, value in saved["state_dict"].items()}

        def folded(name: str) -> tuple[Any, Any]:
            """A convolution with the batch normalisation after it."""
            norm = name.replace("conv", "bn")
            mean, variance, gain, bias = (
                state[f"{norm}.{key}"] for key in ("running_mean", "running_var", "weight", "bias")
            )
            kernel = state[f"{name}.weight"]
            kernel, bias = fuse_conv_bn_weights(kernel, None, mean, variance, 1e-5, gain, bias)
            return kernel.contiguous(memory_format=torch.channels_last), bias

        stem = folded("conv1")
        blocks = [
            [folded(f"layer{stage}.{block}.conv{number}") for number in (1, 2)]
            for stage, block in product((1, 2, 3), range(3))
        ]

        @torch.inference_mode()
        def logits(batch: Array) -> Array:
            x = torch.from_numpy(batch).to(device, memory_format=torch.channels_last)
            x = functional.conv2d(x, *stem, padding=1).relu_()
            for first, second in blocks:
                # A block that widens halves the image; its shortcut skips pixels and pads channels.
                added = len(first[1]) - x.shape[1]
                stride = 2 if added else 1
                y = functional.conv2d(x, *first, stride=stride, padding=1).relu_()
                y = functional.conv2d(y, *second, padding=1)
                y[:, added // 2 : added // 2 + x.shape[1]] += x[:, :, ::stride, ::stride]
                x = y.relu_()
            found = functional.linear(x.mean((2, 3)), state["linear.weight"], state["linear.bias"])
            return found.cpu().numpy()

        return Forward(logits, device)
