"""An image classifier from the Hugging Face hub or a local folder, with its own preprocessing."""

import hashlib
import json
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from corruptbench.columns.networks.base import (
    Forward,
    Network,
    NetworkSettings,
    read_bytes,
)
from corruptbench.columns.networks.class_names import ClassNames
from corruptbench.columns.networks.sanity import Scaling
from corruptbench.columns.networks.torch_module import forward_of
from corruptbench.errors import InputError
from corruptbench.images import Array, Domain
from corruptbench.io.downloads import Fetch
from corruptbench.plugins.extras import require_extra

# In order of preference. transformers reads the second with `weights_only`.
_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")
_SETTINGS = ("config.json", "*processor_config.json", "*.index.json")


@dataclass(frozen=True, kw_only=True)
class HuggingFace(NetworkSettings):
    """A frozen image classifier, by its `name` on the Hugging Face hub or its folder."""

    name: str

    def prepare(self, domain: Domain, fetch: Fetch) -> Network:
        require_extra("huggingface", "transformers", "torch")
        files = self._files()
        digests = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
        own = json.loads(files["config.json"]).get("id2label", {})
        classes = ClassNames.stated(self.classes, domain, [own[k] for k in sorted(own, key=int)])
        return Network(_Pretrained(digests, files), classes, self.device, Scaling())

    def _files(self) -> dict[str, bytes]:
        for weights in _WEIGHTS:
            folder = Path(self.name) if Path(self.name).is_dir() else self._download(weights)
            if any(folder.glob(weights)) and (folder / "config.json").is_file():
                paths = [path for names in (weights, *_SETTINGS) for path in folder.glob(names)]
                return {path.name: read_bytes(path) for path in paths}
        raise InputError(f"{self.name} has no config.json with {' or '.join(_WEIGHTS)} beside it")

    def _download(self, weights: str) -> Path:
        from huggingface_hub import snapshot_download

        try:
            return Path(snapshot_download(self.name, allow_patterns=[weights, *_SETTINGS]))
        except Exception as error:
            cause = str(error).strip().partition("\n")[0]
            raise InputError(f"{self.name} is no folder, and the hub gives none: {cause}") from None


@dataclass(frozen=True)
class _Pretrained:
    digests: dict[str, str]
    files: dict[str, bytes] = field(compare=False, repr=False)

    def load(self, device: str) -> Forward:
        import transformers
        from transformers.models.auto.image_processing_auto import AutoImageProcessor

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            for name, content in self.files.items():
                Path(folder, name).write_bytes(content)
            processor = AutoImageProcessor.from_pretrained(folder, trust_remote_code=False)
            model, loading = transformers.AutoModelForImageClassification.from_pretrained(
                folder, trust_remote_code=False, output_loading_info=True
            )
        if untrained := sorted(loading["missing_keys"]):
            raise InputError(f"it is not a trained image classifier: it has no {untrained[0]}")
        forward, preprocess = forward_of(model, device), _preprocessing(processor)
        return forward._replace(run=lambda batch: forward.run(preprocess(batch)))


def _preprocessing(processor: Any) -> Callable[[Array], Array]:
    """An image that has the model's size is normalised, and neither resized nor cropped again."""

    def process(pictures: list[Image.Image]) -> Array:
        return np.asarray(processor(pictures, return_tensors="np")["pixel_values"], np.float32)

    # Processors name their settings in many ways, so the size and the map of colours are measured.
    plain = process([Image.new("RGB", (64, 64), c) for c in ("black", "red", "lime", "blue")])
    height, width = plain.shape[2:]
    black, *primaries = plain[:, :, height // 2, width // 2]
    mixing = (np.array(primaries) - black).T

    def preprocess(batch: Array) -> Array:
        batch = np.broadcast_to(batch, (len(batch), 3, *batch.shape[2:]))
        if batch.shape[2:] == (height, width):
            mixed = mixing @ batch.reshape(len(batch), 3, -1) + black[:, None]
            return mixed.reshape(len(batch), -1, height, width)
        levels = np.rint(255 * batch.clip(0, 1)).astype(np.uint8).transpose(0, 2, 3, 1)
        return process([Image.fromarray(image) for image in levels])

    return preprocess
