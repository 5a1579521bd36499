"""`weights:`, the parameters of a PyTorch network in a file of their own."""

import hashlib
import io
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from corruptbench.columns.networks.base import read_bytes
from corruptbench.errors import InputError

_IN_CHECKPOINTS = ("state_dict", "model_state_dict", "model_state", "model", "net")
_WRAPPERS = ("module", "_orig_mod")  # in the names that DataParallel and torch.compile save


@dataclass(frozen=True)
class StateDict:
    digest: str
    path: Path = field(compare=False)
    content: bytes = field(compare=False, repr=False)

    @classmethod
    def read(cls, path: Path) -> Self:
        content = read_bytes(path)
        return cls(hashlib.sha256(content).hexdigest(), path, content)

    def load_into(self, module: Any) -> None:
        """Every parameter must be there, since a missing one would stay random."""
        names = {_unwrapped(name): name for name in module.state_dict()}
        state = {names.get(_unwrapped(name), name): value for name, value in self._state().items()}
        try:
            module.load_state_dict(state)
        except RuntimeError as error:
            cause = " ".join(str(error).split())
            raise InputError(f"{self.path} does not fit the network: {cause:.400}") from None

    def _state(self) -> Mapping[str, Any]:
        import safetensors.torch
        import torch

        try:
            if self.path.suffix == ".safetensors":
                return safetensors.torch.load(self.content)
            saved = torch.load(io.BytesIO(self.content), map_location="cpu", weights_only=True)
        except Exception:  # each library has its own for a damaged file
            saved = None
        if not isinstance(saved, Mapping):
            raise InputError(
                f"{self.path} is damaged, or holds more than tensors; save the weights with "
                "`torch.save(network.state_dict(), path)` or as .safetensors"
            )
        return next((saved[k] for k in _IN_CHECKPOINTS if isinstance(saved.get(k), Mapping)), saved)


def _unwrapped(name: str) -> str:
    while name.partition(".")[0] in _WRAPPERS:
        name = name.partition(".")[2]
    return name
