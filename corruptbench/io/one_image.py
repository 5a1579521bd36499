"""Editing one Pillow image, array or tensor, and giving it back in the form that it came in."""

import sys
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from PIL import Image

from corruptbench.errors import InputError
from corruptbench.images import Array
from corruptbench.io.arrays import as_array, is_tensor

# Takes (height, width, 1 or 3) pixels, and their black and white if the image's mode says them.
Edit: TypeAlias = Callable[[Array, tuple[float, float] | None], Array]

_EDITED_AS = {"1": "L", "La": "LA", "RGBa": "RGBA", "PA": "RGBA"}
_MOST_CHANNELS = 4


def edit(image: Any, change: Edit) -> Any:
    """Alpha, the last of two or four channels, stays as it is."""
    if isinstance(image, Image.Image):
        return _edit_pillow(image, change)
    if is_tensor(image):
        edited = _edit_array(as_array(image), change, prefers_channels_first=True)
        native = sys.modules["torch"].from_numpy(edited)
        return native.to(image.device, image.dtype).as_subclass(type(image))
    if isinstance(image, np.ndarray):
        return _edit_array(image, change)
    raise InputError(f"expected a Pillow image, an array or a tensor, not a {type(image).__name__}")


def _edit_array(
    image: Array,
    change: Edit,
    prefers_channels_first: bool = False,
    scale: tuple[float, float] | None = None,
) -> Array:
    if image.ndim == 2:
        return _edit_array(image[..., None], change, False, scale)[..., 0]
    if image.ndim != 3 or not image.size or min(image.shape[::2]) > _MOST_CHANNELS:
        raise InputError(
            "expected one image, as (height, width) or with up to 4 channels first or last, "
            f"not {image.shape}; for a batch, use `corruptbench.corrupt`"
        )
    first, last = (size <= _MOST_CHANNELS for size in image.shape[::2])
    if first and (prefers_channels_first or not last):
        edited = _edit_array(image.transpose(1, 2, 0), change, False, scale)
        return np.ascontiguousarray(edited.transpose(2, 0, 1))
    if image.shape[2] in (1, 3):
        return change(image, scale)
    return np.concatenate([change(image[..., :-1], scale), image[..., -1:]], axis=2)


def _edit_pillow(image: Image.Image, change: Edit) -> Image.Image:
    mode = _EDITED_AS.get(image.mode, image.mode)
    if mode == "P":
        mode = "RGBA" if image.has_transparency_data else "RGB"
    elif mode not in ("LA", "RGBA") and len(image.getbands()) > 1:
        mode = "RGB"
    pixels = np.asarray(image if mode == image.mode else image.convert(mode))
    scale = (0, 65535) if mode.startswith("I;16") else None
    result = Image.frombytes(mode, image.size, _edit_array(pixels, change, False, scale).tobytes())
    if image.mode == "P":
        return result.quantize()  # the old palette lacks the damage's colours
    if image.mode == "PA":
        indexed = result.convert("RGB").quantize()
        indexed.putalpha(result.getchannel("A"))
        return indexed
    result = result if mode == image.mode else result.convert(image.mode, dither=Image.Dither.NONE)
    result.info = image.info.copy()
    return result
