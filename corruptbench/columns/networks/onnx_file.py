"""A network in an ONNX file, run by onnxruntime."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from corruptbench.columns.networks.base import Forward, Network, NormalisingSettings, read_bytes
from corruptbench.errors import InputError
from corruptbench.images import Array, Domain
from corruptbench.io.downloads import Fetch
from corruptbench.plugins.extras import require_extra

_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
_VERSION_FIELD = b"\x08"  # with which every ONNX file begins
_INPUT_TYPES = {
    "tensor(float)": "float32",
    "tensor(float16)": "float16",
    "tensor(double)": "float64",
    "tensor(uint8)": "uint8",
}


@dataclass(frozen=True, kw_only=True)
class Onnx(NormalisingSettings):
    """A frozen network in an ONNX file."""

    path: Path

    def prepare(self, domain: Domain, fetch: Fetch) -> Network:
        require_extra("onnx", "onnxruntime", "onnx")
        content = read_bytes(self.path)
        try:
            # `onnx` takes a second to import, and most files need nothing of it.
            if b"location" in content or not content.startswith(_VERSION_FIELD):
                content = _with_external_weights(self.path, content)
        except OSError as error:
            raise InputError(f"{error.filename or self.path}: {error.strerror or error}") from None
        except Exception as error:
            raise InputError(f"{self.path}: not a whole ONNX network ({error})") from None
        return self.network(_Graph(hashlib.sha256(content).hexdigest(), content), domain)


def _with_external_weights(path: Path, content: bytes) -> bytes:
    """Read from the files beside it. `onnx.load` refuses links, as a hub's cache has them."""
    import onnx
    from onnx.external_data_helper import ExternalDataInfo, uses_external_data

    def tensors(message: Any) -> Iterator[Any]:
        if isinstance(message, onnx.TensorProto):
            yield message
            return
        for description, value in message.ListFields():
            if description.message_type is not None:
                for child in [value] if hasattr(value, "ListFields") else value:
                    yield from tensors(child)

    model = onnx.load_from_string(content)
    for tensor in filter(uses_external_data, tensors(model)):
        place = ExternalDataInfo(tensor)
        if Path(place.location).is_absolute() or ".." in Path(place.location).parts:
            raise ValueError(f"its weights {place.location!r} lie outside its folder")
        folder = path.parent if (path.parent / place.location).exists() else path.resolve().parent
        with (folder / place.location).open("rb") as stream:
            stream.seek(place.offset or 0)
            tensor.raw_data = stream.read(place.length or -1)
        if len(tensor.raw_data) < (place.length or 0):
            raise ValueError(f"{place.location} is cut short")
        tensor.ClearField("external_data")
        tensor.ClearField("data_location")
    return bytes(model.SerializeToString())


@dataclass(frozen=True)
class _Graph:
    digest: str
    content: bytes = field(compare=False, repr=False)

    def load(self, device: str) -> Forward:
        import onnxruntime

        has_cuda = _CUDA in onnxruntime.get_available_providers()
        kind, colon, number = device.partition(":")
        if kind == "mps" or (kind == "cuda" and not has_cuda):
            raise InputError(f"this onnxruntime has no device {device}; onnxruntime-gpu has cuda")
        providers = [(_CUDA, {"device_id": int(number or 0)})] * (has_cuda and kind != "cpu")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4  # its errors come as exceptions too
        try:
            session = onnxruntime.InferenceSession(self.content, options, [*providers, _CPU])
        except Exception as error:
            raise InputError(f"not a whole ONNX network that onnxruntime runs ({error})") from None
        image, *others = session.get_inputs()
        if others or image.type not in _INPUT_TYPES:
            found = ", ".join(f"{given.name} ({given.type})" for given in (image, *others))
            raise InputError(
                f"the network must take one input, of floats or uint8, but it takes {found}"
            )
        names, dtype = [output.name for output in session.get_outputs()], _INPUT_TYPES[image.type]

        def run(batch: Array) -> dict[str, Array]:
            outputs = session.run(names, {image.name: batch.astype(dtype, copy=False)})
            return dict(zip(names, outputs, strict=True))

        return Forward(
            run,
            "cpu" if session.get_providers()[0] == _CPU else "cuda" + colon + number,
            tuple(size if isinstance(size, int) and size > 0 else None for size in image.shape)
            or (None,) * 4,
            dtype == "uint8",
        )
