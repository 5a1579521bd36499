"""A network in an ONNX file, run by onnxruntime."""

from dataclasses import dataclass
from pathlib import Path

from corruptbench.columns.networks.base import (
    Forward,
    Network,
    NetworkFile,
    NormalisingSettings,
    Signature,
)
from corruptbench.errors import InputError
from corruptbench.images import Array, Domain
from corruptbench.io.downloads import Fetch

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
        return self.network(self._graph(), domain)

    def signature(self) -> Signature:
        return self._graph().load("cpu").signature

    def _graph(self) -> "_Graph":
        file = NetworkFile.read(self.path)
        # `onnx` takes a second to import, and most files need nothing of it.
        if b"location" in file.content or not file.content.startswith(_VERSION_FIELD):
            try:
                file = NetworkFile.read(self.path, _with_external_weights(self.path, file.content))
            except Exception as error:
                raise InputError(f"{self.path}: not a whole ONNX network ({error})") from None
        return _Graph(file)


def _with_external_weights(path: Path, content: bytes) -> bytes:
    """Read from the files beside it. `onnx.load` refuses links, as a hub's cache has them."""
    import onnx
    from onnx.external_data_helper import ExternalDataInfo, uses_external_data

    model = onnx.load_from_string(content)
    for tensor in filter(uses_external_data, model.graph.initializer):
        place = ExternalDataInfo(tensor)
        if Path(place.location).is_absolute() or ".." in Path(place.location).parts:
            raise ValueError(f"its weights {place.location!r} lie outside its folder")
        folder = path.parent if (path.parent / place.location).exists() else path.resolve().parent
        with (folder / place.location).open("rb") as stream:
            stream.seek(place.offset or 0)
            tensor.raw_data = stream.read(place.length or -1)
        tensor.ClearField("external_data")
        tensor.ClearField("data_location")
    onnx.load_external_data_for_model(model, str(path.parent))  # those of constants and subgraphs
    return bytes(model.SerializeToString())


@dataclass(frozen=True)
class _Graph:
    file: NetworkFile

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
            session = onnxruntime.InferenceSession(self.file.content, options, [*providers, _CPU])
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

        shape = tuple(size if isinstance(size, int) and size > 0 else None for size in image.shape)
        used = "cpu" if session.get_providers()[0] == _CPU else "cuda" + colon + number
        return Forward(run, used, Signature(shape or Signature().shape, dtype == "uint8"))
