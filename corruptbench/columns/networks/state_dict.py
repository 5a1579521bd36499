"""`weights:`, the parameters of a PyTorch network in a file of their own."""

import io
from collections.abc import Mapping
from typing import Any

from corruptbench.columns.networks.base import NetworkFile
from corruptbench.errors import InputError

_IN_CHECKPOINTS = ("state_dict", "model_state_dict", "model_state", "model", "net")
_WRAPPERS = ("module", "_orig_mod")  # in the names that DataParallel and torch.compile save


def load_state(module: Any, file: NetworkFile) -> None:
    """Every parameter must be there, since a missing one would stay random."""
    names = {_unwrapped(name): name for name in module.state_dict()}
    state = {names.get(_unwrapped(name), name): value for name, value in _read(file).items()}
    try:
        module.load_state_dict(state)
    except RuntimeError as error:
        cause = " ".join(str(error).split())
        raise InputError(f"{file.path} does not fit the network: {cause:.400}") from None


def _read(file: NetworkFile) -> Mapping[str, Any]:
    import safetensors.torch
    import torch

    try:
        if file.path.suffix == ".safetensors":
            return safetensors.torch.load(file.content)
        saved = torch.load(io.BytesIO(file.content), map_location="cpu", weights_only=True)
    except Exception:  # each library has its own for a damaged file
        saved = None
    if not isinstance(saved, Mapping):
        raise InputError(
            f"{file.path} is damaged, or holds more than tensors; save the weights with "
            "`torch.save(network.state_dict(), path)` or as .safetensors"
        )
    return next((saved[k] for k in _IN_CHECKPOINTS if isinstance(saved.get(k), Mapping)), saved)


def _unwrapped(name: str) -> str:
    while name.partition(".")[0] in _WRAPPERS:
        name = name.partition(".")[2]
    return name
