"""ResNet-20 for CIFAR-10 (He et al., 2016), as trained by Yerlan Idelbayev (BSD licence)."""

import io
from copy import deepcopy
from dataclasses import dataclass, field

from corruptbench.columns.input import Input
from corruptbench.columns.networks.base import Forward, Network, NetworkSettings
from corruptbench.columns.networks.class_names import ClassNames
from corruptbench.columns.networks.sanity import IMAGENET
from corruptbench.columns.networks.torch_module import forward_of
from corruptbench.images import Domain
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
    """ResNet-20 for CIFAR-10, fetched and verified as a data set is."""

    remote_files = (_CHECKPOINT,)
    can_adapt = True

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

        from corruptbench.columns.networks.resnet20_module import ResNet20Module

        saved = torch.load(io.BytesIO(self.content), map_location="cpu", weights_only=True)
        module = ResNet20Module().eval().to(memory_format=torch.channels_last)
        module.load_state_dict(
            {k.removeprefix("module."): v for k, v in saved["state_dict"].items()}
        )
        folded = deepcopy(module).fold().to(memory_format=torch.channels_last)
        return forward_of(folded, device)._replace(adaptable=forward_of(module, device).adaptable)
