"""An image classifier from the Hugging Face hub or a local folder, with its own preprocessing."""

import json
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from corruptbench.columns.input import Input
from corruptbench.columns.networks.base import Forward, Network, NetworkFile, NetworkSettings
from corruptbench.columns.networks.class_names import ClassNames
from corruptbench.columns.networks.sanity import Scaling
from corruptbench.columns.networks.torch_module import forward_of
from corruptbench.errors import InputError
from corruptbench.images import Array, Domain
from corruptbench.io.downloads import Fetch
from corruptbench.plugins.hub import model_files


@dataclass(frozen=True, kw_only=True)
class HuggingFace(NetworkSettings):
    """An image classifier, by its `name` on the Hugging Face hub or its folder."""

    name: str

    can_adapt = True

    def stated_input(self, data: Domain | None = None) -> Input:
        """From its processor's settings: transformers itself takes seconds to import."""
        own = self._json("preprocessor_config.json")
        size = _size(own.get("size", 224))
        crop = _size(own.get("crop_size")) if own.get("do_center_crop", True) else None
        if isinstance(size, int) and "crop_pct" in own and size < 384:  # ConvNeXt's rule
            size, crop = int(size / own["crop_pct"]), crop or size
        elif isinstance(size, int) and not crop:
            size = size, size
        crop = (crop, crop) if isinstance(crop, int) else crop
        size = size if own.get("do_resize", True) else None
        return Input(size, crop, 3, "bicubic" if own.get("resample") == 3 else "bilinear")

    def prepare(self, domain: Domain, fetch: Fetch) -> Network:
        own = self._json("config.json").get("id2label", {})
        classes = ClassNames.stated(self.classes, domain, [own[k] for k in sorted(own, key=int)])
        return Network(_Pretrained(self._files), classes, self.device, Scaling())

    def _json(self, name: str) -> Any:
        try:
            return json.loads(self._files[name].content) if name in self._files else {}
        except ValueError as error:
            raise InputError(f"{self._files[name].path}: not whole JSON ({error})") from None

    @cached_property
    def _files(self) -> dict[str, NetworkFile]:
        return {path.name: NetworkFile.read(path) for path in model_files(self.name)}


def _size(stated: Any) -> Any:
    """A short side, or a height and a width."""
    if isinstance(stated, dict):
        return stated.get("shortest_edge") or (stated["height"], stated["width"])
    return tuple(stated) if isinstance(stated, list) else stated


@dataclass(frozen=True)
class _Pretrained:
    files: dict[str, NetworkFile]

    def load(self, device: str) -> Forward:
        import transformers
        from transformers.models.auto.image_processing_auto import AutoImageProcessor

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            for name, file in self.files.items():
                Path(folder, name).write_bytes(file.content)
            processor = AutoImageProcessor.from_pretrained(folder, trust_remote_code=False)
            model, loading = transformers.AutoModelForImageClassification.from_pretrained(
                folder, trust_remote_code=False, output_loading_info=True
            )
        if untrained := sorted(loading["missing_keys"]):
            raise InputError(f"it is not a trained image classifier: it has no {untrained[0]}")
        # Processors normalise in many ways, so the map of colours is measured. None is given the
        # images themselves, since it would resize and crop them again.
        plain = [Image.new("RGB", (64, 64), colour) for colour in ("black", "red", "lime", "blue")]
        seen = np.asarray(processor(plain, return_tensors="np")["pixel_values"], np.float32)
        black, *primaries = seen[:, :, seen.shape[2] // 2, seen.shape[3] // 2]
        mixing, forward = (np.array(primaries) - black).T, forward_of(model, device)

        def run(batch: Array) -> Any:
            mixed = mixing @ batch.reshape(len(batch), 3, -1) + black[:, None]
            return forward.run(mixed.reshape(len(batch), -1, *batch.shape[2:]))

        assert forward.adaptable
        adaptable = forward.adaptable._replace(colours=(mixing, black))
        return forward._replace(run=run, adaptable=adaptable)
