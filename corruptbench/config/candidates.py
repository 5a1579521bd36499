"""The models that `evaluate` is given: each one's kind, and the input that it says it takes."""

import os
import re
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from corruptbench.columns.input import Input
from corruptbench.columns.live import live_signature
from corruptbench.columns.networks.base import Signature
from corruptbench.columns.networks.export_archive import export_signature
from corruptbench.columns.networks.huggingface import HuggingFace
from corruptbench.columns.networks.onnx_file import Onnx
from corruptbench.errors import InputError

_HDF5_MAGIC = b"\x89HDF"
_CHECKPOINTS = (".pt", ".pth", ".th", ".ckpt", ".bin", ".safetensors")
_FILE_SUFFIXES = (".onnx", ".pt2", ".h5", ".py", *_CHECKPOINTS)


class Candidate(NamedTuple):
    column: dict[str, Any]  # as a config says it; or with a live object as its `model`
    takes: Input  # as far as the model tells
    options: tuple[str, ...] = ("classes", "mean", "std")  # those of the command that it takes
    applies_it: bool = False  # whether the kind resizes for itself
    needs_scaling: bool = False  # nothing in its file says what `mean` and `std` it expects


def candidate(model: Any) -> Candidate:
    """`model` may also be a column's settings, with any model as its `model`."""
    if isinstance(model, Mapping):
        settings = dict(model)
        if "kind" in settings or "model" not in settings:
            return Candidate(settings, Input(), (), applies_it=True)
        found = candidate(settings.pop("model"))
        return found._replace(column=found.column | settings)
    if isinstance(model, str | os.PathLike):
        return _named(os.fspath(model))
    if hasattr(model, "fit") and hasattr(model, "predict"):
        raise InputError(
            "`evaluate` trains nothing: give one of our classifiers as the file from "
            "`corruptbench.save`, and any other as a function from images to probabilities"
        )
    return Candidate({"model": model}, _input_of(live_signature(model)))


def _named(name: str) -> Candidate:
    path = Path(name).expanduser()
    if path.is_file():
        return _file(path)
    if not path.is_dir():
        if re.fullmatch(r".+:\w+", name):
            return Candidate({"kind": "torch", "model": name}, Input())
        if path.suffix.lower() in _FILE_SUFFIXES or not re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", name):
            raise InputError("no such file or folder")
    hub = HuggingFace(name=str(path) if path.is_dir() else name)
    return Candidate(
        {"kind": "huggingface", "name": hub.name}, hub.stated_input(), ("classes",), True
    )


def _file(path: Path) -> Candidate:
    with path.open("rb") as stream:
        is_ours = stream.read(len(_HDF5_MAGIC)) == _HDF5_MAGIC
    if is_ours:
        from corruptbench.store.model_file import read_classifier  # scikit-learn is slow to import

        saved = read_classifier(path)
        first, size = saved.from_files, saved.column.domain.shape
        own = saved.column.input
        takes_any = own.resize or own.crop or saved.column.kind.traits.takes_any_size
        takes = first if first.resize or first.crop else Input(None if takes_any else size)
        return Candidate({"kind": "saved", "path": str(path)}, takes, (), applies_it=True)
    signature = export_signature(path) if zipfile.is_zipfile(path) else None
    kind, suffix = "torch" if signature else "onnx", path.suffix.lower()
    if signature is None and suffix in (".pt2", ".py", *_CHECKPOINTS):
        raise InputError(
            "not a whole file from `torch.export.save`. For a checkpoint, TorchScript or code, "
            "write a function that returns the network, and give it as module:function"
        )
    signature = signature or Onnx(path=path).signature()
    column = {"kind": kind, "path": str(path)}
    if signature.takes_bytes:
        return Candidate(column, _input_of(signature), ("classes",))
    return Candidate(column, _input_of(signature), needs_scaling=True)


def _input_of(signature: Signature) -> Input:
    """A fixed size is met by the short side and a centre crop; 224, as on ImageNet, from 256."""
    channels: int | None
    match signature.shape[1:]:
        case (1 | 3 as channels, height, width) | (height, width, 1 | 3 as channels):
            pass
        case (height, width):
            channels = 1
        case (_,):
            return Input(channels=1)
        case (_, height, width):
            channels = None
        case _:
            return Input()
    if not (height and width):
        return Input(channels=channels)
    if height != width:
        return Input((height, width), channels=channels)
    return Input(256 if height == 224 else height, (height, width), channels)
