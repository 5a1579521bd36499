"""A frozen vision transformer, which turns a photograph into tokens."""

import hashlib
import inspect
import json
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from corruptbench.errors import InputError
from corruptbench.images import BLACK, WHITE, Array
from corruptbench.io.atomic import file_digest
from corruptbench.io.resizing import resized
from corruptbench.plugins.hub import model_files

DEFAULT_BACKBONE = "facebook/dinov2-small"

_REVISIONS = {DEFAULT_BACKBONE: "ed25f3a31f01632728cabb09d1542f84ab7b0056"}
_SIDE = 224


class Tokens(NamedTuple):
    whole: Array  # (n, width): the class token
    patches: Array  # (n, rows, columns, width)


@dataclass(frozen=True)
class Backbone:
    """It counts in a cache key by its files' digest, wherever they lie."""

    digest: str
    name: str = field(compare=False)  # on the hub, perhaps with `@revision`; or a folder

    @classmethod
    def named(cls, name: str) -> Self:
        stamps = tuple((path, path.stat().st_mtime_ns) for path in _files(name))
        return cls(_digest(stamps), name)

    @property
    def stamp(self) -> Array:
        """The digest, as a part stores it."""
        return np.frombuffer(bytes.fromhex(self.digest), np.uint8)

    def require(self, stamp: Array) -> None:
        if not np.array_equal(stamp, Backbone.named(self.name).stamp):
            raise InputError(
                f"the backbone {self.name} is not the one that the model was trained on (SHA-256 "
                f"{bytes(stamp).hex()[:12]}); put that one back, or train the model again"
            )

    def tokens(self, images: list[Array]) -> Tokens:
        """Of (height, width, 1 or 3) images from −1 to 1. Each is stretched to a square."""
        return _loaded(self).tokens(images)


class _Transformer:
    def __init__(self, backbone: Backbone) -> None:
        import transformers

        backbone.require(backbone.stamp)  # a worker may have other files under that name
        folder = _files(backbone.name)[0].parent
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            model, loading = transformers.AutoModel.from_pretrained(
                folder, trust_remote_code=False, output_loading_info=True
            )
        except Exception as error:  # each file format has its own
            cause = str(error).strip().partition("\n")[0]
            raise InputError(f"the backbone in {folder} cannot be read: {cause}") from None
        self._model = getattr(model, "vision_model", model).float().eval()  # CLIP has two halves
        config, processor = self._model.config, folder / "preprocessor_config.json"
        if not isinstance(patch := getattr(config, "patch_size", None), int) or "depths" in vars(
            config
        ):
            raise InputError(
                f"{backbone.name} is not a plain vision transformer, such as DINOv2 or ViT"
            )
        if untrained := sorted(key for key in loading["missing_keys"] if "pooler" not in key):
            raise InputError(f"{backbone.name} is not whole: it has no {untrained[0]}")
        if not processor.is_file():
            raise InputError(
                f"{backbone.name} has no {processor.name}, to say how pixels are scaled"
            )
        settings = json.loads(processor.read_bytes())
        is_normalised = settings.get("do_normalize", True)
        self._mean, self._std = (
            np.float32(settings.get(f"image_{key}", 0.5) if is_normalised else plain)
            for key, plain in (("mean", 0), ("std", 1))
        )
        self._grid = round(_SIDE / patch)
        self._size = (self._grid * patch,) * 2
        takes = inspect.signature(self._model.forward).parameters
        self._options = (
            {"interpolate_pos_encoding": True} if "interpolate_pos_encoding" in takes else {}
        )

    def tokens(self, images: list[Array]) -> Tokens:
        import torch

        squares = [np.broadcast_to(resized(x, self._size), (*self._size, 3)) for x in images]
        pixels = (
            (np.array(squares, np.float32) - BLACK) / (WHITE - BLACK) - self._mean
        ) / self._std
        with torch.inference_mode():
            batch = torch.from_numpy(pixels).permute(0, 3, 1, 2)
            found = self._model(pixel_values=batch, **self._options).last_hidden_state.numpy()
        patches = found[:, -(self._grid**2) :]  # after the class token and any registers
        whole = found[:, 0] if found.shape[1] > self._grid**2 else patches.mean(axis=1)
        return Tokens(whole, patches.reshape(len(found), self._grid, self._grid, -1))


_loaded = lru_cache(maxsize=1)(_Transformer)


def _files(name: str) -> list[Path]:
    try:
        return model_files(name) if Path(name).is_dir() else _from_hub(name)
    except InputError as error:
        raise InputError(f"the model's backbone cannot be had: {error}") from None


@cache
def _from_hub(name: str) -> list[Path]:
    repository, _, revision = name.partition("@")
    return model_files(repository, revision or _REVISIONS.get(repository))


@cache
def _digest(stamps: tuple[tuple[Path, int], ...]) -> str:
    return hashlib.sha256("".join(file_digest(path) for path, _ in stamps).encode()).hexdigest()
