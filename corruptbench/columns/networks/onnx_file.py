"""A network in an ONNX file, run by onnxruntime."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path

from corruptbench.columns.networks.base import Forward, Network, NormalisingSettings
from corruptbench.errors import InputError
from corruptbench.images import Domain
from corruptbench.io.downloads import Fetch
from corruptbench.plugins.extras import require_extra

_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"


@dataclass(frozen=True, kw_only=True)
class Onnx(NormalisingSettings):
    """A frozen network in an ONNX file."""

    path: Path

    def prepare(self, domain: Domain, fetch: Fetch) -> Network:
        require_extra("onnx", "onnxruntime", "onnx")
        import onnx

        try:  # gathers the weights that an exporter put in a file beside it
            content = onnx.load(self.path, format="protobuf").SerializeToString()
        except OSError as error:
            raise InputError(f"{error.filename or self.path}: {error.strerror or error}") from None
        except Exception as error:
            raise InputError(f"{self.path}: not a whole ONNX network ({error})") from None
        return self.network(_Graph(hashlib.sha256(content).hexdigest(), content), domain)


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
        session = onnxruntime.InferenceSession(self.content, options, [*providers, _CPU])
        image, *others = session.get_inputs()
        if others or image.type != "tensor(float)":
            found = ", ".join(f"{given.name} ({given.type})" for given in (image, *others))
            raise InputError(f"the network must take one float32 input, but it takes {found}")
        output = [session.get_outputs()[0].name]
        return Forward(
            lambda batch: session.run(output, {image.name: batch})[0],
            "cpu" if session.get_providers()[0] == _CPU else "cuda" + colon + number,
            tuple(size if isinstance(size, int) and size > 0 else None for size in image.shape)
            or (None,) * 4,
        )
