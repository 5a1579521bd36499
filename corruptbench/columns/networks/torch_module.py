"""A PyTorch module: built by the user's function, or read from a `torch.export` file."""

import hashlib
import io
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from corruptbench.columns.networks.base import (
    Forward,
    Network,
    NormalisingSettings,
    Weights,
    read_bytes,
)
from corruptbench.columns.networks.export_archive import refuse_code
from corruptbench.columns.networks.state_dict import StateDict
from corruptbench.errors import InputError
from corruptbench.images import Array, Domain
from corruptbench.io.downloads import Fetch
from corruptbench.plugins.extras import require_extra
from corruptbench.plugins.plugin import Plugin
from corruptbench.settings import SettingError


@dataclass(frozen=True, kw_only=True)
class Torch(NormalisingSettings):
    """A frozen PyTorch network: `model` names a function that builds it, or `path` its export."""

    model: Any = None  # `module:function` in a config, which finds it as a `Plugin`
    path: Path | None = None
    weights: Path | None = None  # a state dict to load into it

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.model is None) == (self.path is None):
            raise SettingError(
                (), "give either `model: module:function` or the `path` of an export"
            )

    def prepare(self, domain: Domain, fetch: Fetch) -> Network:
        require_extra("torch", "torch")
        weights: Weights
        state = StateDict.read(self.weights) if self.weights else None
        if self.path is None:
            weights = _Built(self.model, state)
        else:
            content = read_bytes(self.path)
            weights = _Exported(hashlib.sha256(content).hexdigest(), state, self.path, content)
        return self.network(weights, domain)


@dataclass(frozen=True)
class _Built:
    plugin: Plugin
    state: StateDict | None

    def load(self, device: str) -> Forward:
        import torch

        with self.plugin.imported() as build:
            torch.manual_seed(0)  # every worker must build the same network
            module = build(**self.plugin.settings)
            if not isinstance(module, torch.nn.Module):
                found = type(module).__name__
                raise InputError(f"{self.plugin.target} gave a {found}, not a torch.nn.Module")
            if self.state:
                self.state.load_into(module)
            with suppress(NotImplementedError):  # from an export, which keeps its mode
                module.eval()
            return forward_of(module, device, self.plugin.imported)


@dataclass(frozen=True)
class _Exported:
    digest: str
    state: StateDict | None
    path: Path = field(compare=False)
    content: bytes = field(compare=False, repr=False)

    def load(self, device: str) -> Forward:
        import torch
        from torch.export.passes import move_to_device_pass

        refuse_code(self.path, self.content)
        program = torch.export.load(io.BytesIO(self.content))
        program = move_to_device_pass(program, chosen_device(device))
        # Its guards are Python text from the file.
        module = program.module(check_guards=False)
        if self.state:
            self.state.load_into(module)
        return forward_of(module, device)


def chosen_device(device: str) -> str:
    import torch

    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    if device == "auto":
        return next((kind for kind in present if present[kind]), "cpu")
    if not present.get(device.partition(":")[0], True):
        raise InputError(f"PyTorch finds no device {device} here")
    return device


def forward_of(
    module: Any, device: str, context: Callable[[], AbstractContextManager[Any]] = nullcontext
) -> Forward:
    """The module runs in evaluation mode, and has its own mode back after each batch."""
    import torch

    device = chosen_device(device)
    training = [part for part in module.to(device).modules() if getattr(part, "training", False)]
    example = _exported_input(module)
    floats = (p.dtype for p in module.parameters() if p.is_floating_point())
    dtype = next(floats, torch.float32) if example is None else example.dtype

    def run(batch: Array) -> Any:
        try:
            for part in training:  # `eval` would stop at an exported part
                part.training = False
            with context(), torch.inference_mode():
                return module(torch.from_numpy(batch).to(device, dtype))
        finally:
            for part in training:
                part.training = True

    if example is None:
        return Forward(run, device)
    takes = tuple(size if isinstance(size, int) else None for size in example.shape)
    return Forward(run, device, takes, dtype == torch.uint8)


def _exported_input(module: Any) -> Any:
    """The example that a module was exported with, which has its shape and type; or None."""
    import torch

    graphs = [part.graph for part in module.modules() if isinstance(part, torch.fx.GraphModule)]
    if any(_is_training(node) for graph in graphs for node in graph.nodes):
        raise InputError("it was exported in training mode; call `.eval()` first")
    if not isinstance(module, torch.fx.GraphModule):
        return None
    inputs = [node.meta.get("val") for node in module.graph.find_nodes(op="placeholder")]
    if len(examples := [value for value in inputs if isinstance(value, torch.Tensor)]) > 1:
        raise InputError(f"the network must take one input, not {len(examples)}")
    return examples[0] if examples else None


def _is_training(node: Any) -> bool:
    """Dropout and batch normalisation keep, as an argument, the mode that they were traced in."""
    schema = getattr(node.target, "_schema", None)
    names = [argument.name for argument in schema.arguments] if schema else []
    given = dict(zip(names, node.args, strict=False)) | node.kwargs
    # A normalisation without running statistics, such as instance norm, has one mode only.
    has_modes = any(given.get(name) for name in ("running_mean", "p", "dropout", "noise", "lower"))
    return has_modes and any(given.get(name) for name in ("train", "training", "use_input_stats"))
