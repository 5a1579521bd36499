"""A PyTorch module: built by the user's function, or read from a `torch.export` file."""

import io
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from corruptbench.columns.networks.base import (
    Adaptable,
    Forward,
    Network,
    NetworkFile,
    NormalisingSettings,
    Signature,
)
from corruptbench.columns.networks.export_archive import refuse_code
from corruptbench.columns.networks.state_dict import load_state
from corruptbench.errors import InputError
from corruptbench.images import Array, Domain
from corruptbench.io.downloads import Fetch
from corruptbench.plugins.extras import require_extra
from corruptbench.plugins.plugin import Plugin
from corruptbench.settings import SettingError

# In TorchScript: which argument says that it is training, and which it then needs to act on.
_TRACED_MODES = {
    "aten::dropout": (2, 1),
    "aten::feature_dropout": (2, 1),
    "aten::batch_norm": (5, 3),
}


@dataclass(frozen=True, kw_only=True)
class Torch(NormalisingSettings):
    """A PyTorch network: `model` names a function that builds it, or `path` its export."""

    model: Any = None  # `module:function` in a config, which finds it as a `Plugin`
    path: Path | None = None
    weights: Path | None = None  # a state dict to load into it

    can_adapt = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.model is None) == (self.path is None):
            raise SettingError(
                (), "give either `model: module:function` or the `path` of an export"
            )

    def prepare(self, domain: Domain, fetch: Fetch) -> Network:
        require_extra("torch", "torch")
        export, state = (NetworkFile.read(p) if p else None for p in (self.path, self.weights))
        return self.network(_Module(self.model, export, state), domain)


@dataclass(frozen=True)
class _Module:
    plugin: Plugin  # unless there is an export
    export: NetworkFile | None
    state: NetworkFile | None

    def load(self, device: str) -> Forward:
        import torch

        context: Any = nullcontext if self.export else self.plugin.imported
        with context() as build:
            torch.manual_seed(0)  # every worker must build the same network
            module = _opened(self.export, device) if self.export else build(**self.plugin.settings)
            if not isinstance(module, torch.nn.Module):
                found = type(module).__name__
                raise InputError(f"{self.plugin.target} gave a {found}, not a torch.nn.Module")
            if self.state:
                load_state(module, self.state)
            with suppress(NotImplementedError):  # from an export, which keeps its mode
                module.eval()
            return forward_of(module, device, context)


def _opened(export: NetworkFile, device: str) -> Any:
    import torch
    from torch.export.passes import move_to_device_pass

    refuse_code(export.path, export.content)
    program = torch.export.load(io.BytesIO(export.content))
    # Its guards are Python text from the file.
    return move_to_device_pass(program, chosen_device(device)).module(check_guards=False)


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
    if any(map(_was_traced_in_training, module.modules())):
        raise InputError("it was traced or exported in training mode; call `.eval()` first")
    # An export keeps the shape and the type of its example.
    nodes = module.graph.nodes if isinstance(module, torch.fx.GraphModule) else ()
    example = next((node.meta.get("val") for node in nodes if node.op == "placeholder"), None)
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

    forward = Forward(run, device, adaptable=Adaptable(module, dtype, context))
    if example is None:
        return forward
    takes = tuple(size if isinstance(size, int) else None for size in example.shape)
    return forward._replace(signature=Signature(takes, dtype == torch.uint8))


def _was_traced_in_training(module: Any) -> bool:
    import torch

    if isinstance(module, torch.fx.GraphModule):
        return any(map(_is_training, module.graph.nodes))
    if not isinstance(module, torch.jit.ScriptModule) or not module._c._has_method("forward"):
        return False
    graph = module.inlined_graph  # its nodes live only as long as it does
    return any(
        node.inputsAt(flag).toIValue() and node.inputsAt(state).type().kind() != "NoneType"
        for operator, (flag, state) in _TRACED_MODES.items()
        for node in graph.findAllNodes(operator)
    )


def _is_training(node: Any) -> bool:
    """Dropout and batch normalisation keep, as an argument, the mode that they were traced in."""
    schema = getattr(node.target, "_schema", None)
    names = [argument.name for argument in schema.arguments] if schema else []
    given = dict(zip(names, node.args, strict=False)) | node.kwargs
    # A normalisation without running statistics, such as instance norm, has one mode only.
    has_modes = any(given.get(name) for name in ("running_mean", "p", "dropout", "noise", "lower"))
    return has_modes and any(given.get(name) for name in ("train", "training", "use_input_stats"))
