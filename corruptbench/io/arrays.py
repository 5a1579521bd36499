"""The arrays that callers hand to `corrupt` and to a `Repairer`: their shape and their scale."""

import sys
from typing import Any

import numpy as np
from PIL import Image

from corruptbench.errors import InputError
from corruptbench.images import Array, PixelScale

_SHAPES = "(n, height, width) or (n, height, width, channels) with 1 or 3 channels"


def as_batch(images: Any) -> Array:
    """An array, a tensor or a list of images as (n, height, width) or (n, height, width, channels).

    A shape that could mean something else is refused.
    """
    if isinstance(images, Image.Image):
        raise InputError("images should be a list or an array; for a single image, pass [image]")
    if not isinstance(images, list | tuple):
        batch = as_array(images)
        if batch.ndim == 3 and len(batch) == 3 and batch.shape[2] > 4:
            raise InputError(
                f"{batch.shape} could be one colour image with its channels first, or three grey "
                f"ones; pass {_reordering(images, '1, 2, 0')}[None] for the one, "
                "or images[..., None] for the three"
            )
        _check_shape(batch.shape, _reordering(images, "0, 2, 3, 1"))
        return batch
    arrays = [as_array(image) for image in images]
    if len(kinds := {f"{array.shape} {array.dtype}" for array in arrays}) > 1:
        raise InputError(
            f"the images differ in size or type, such as {' and '.join(sorted(kinds)[:2])}; "
            "give each kind in a call of its own"
        )
    batch = np.array(arrays)
    _check_shape(batch.shape, "np.stack(images).transpose(0, 2, 3, 1)")
    return batch


def as_array(values: Any) -> Array:
    """A Pillow image gives its greys or its RGB colours, never its palette's indices."""
    if isinstance(values, Image.Image):
        return np.asarray(_in_plain_mode(values))
    if is_tensor(values):
        is_bfloat16 = values.dtype == sys.modules["torch"].bfloat16  # which NumPy lacks
        values = (values.float() if is_bfloat16 else values).numpy(force=True)
    return np.asarray(values)


def is_tensor(values: Any) -> bool:
    return "torch" in sys.modules and isinstance(values, sys.modules["torch"].Tensor)


def _in_plain_mode(image: Image.Image) -> Image.Image:
    if image.mode == "P":
        return image.convert("RGBA").convert("RGB")  # Pillow warns if it drops transparency at once
    if image.getbands()[-1] in ("A", "a"):
        raise InputError(f"an image of mode {image.mode} has alpha; pass image.convert('RGB')")
    if image.mode == "1":
        return image.convert("L")
    return image.convert("RGB") if image.mode != "RGB" and len(image.getbands()) > 1 else image


def _reordering(images: Any, axes: str) -> str:
    return f"images.{'permute' if is_tensor(images) else 'transpose'}({axes})"


def _check_shape(shape: tuple[int, ...], to_channels_last: str) -> None:
    if len(shape) == 2 or (len(shape) == 3 and 1 <= shape[2] <= 4):
        advice = "; for a single image, pass image[None]"
    elif len(shape) == 4 and shape[3] not in (1, 3) and shape[1] in (1, 3):
        advice = f"; the channels seem to come first, so pass {to_channels_last}"
    elif len(shape) not in (3, 4) or shape[3:] not in [(), (1,), (3,)] or 0 in shape[1:]:
        advice = ""
    else:
        return
    raise InputError(f"images should be {_SHAPES}, not {shape}{advice}")


def scale_of(images: Array, given: tuple[float, float] | None) -> PixelScale:
    if images.dtype.kind not in "uif":
        raise InputError(f"images should be integers or floats, not {images.dtype}")
    if given is not None:
        scale = _checked_scale(given, images.dtype)
    elif images.dtype == np.uint8 or images.dtype.kind == "f":
        scale = PixelScale.of_type(images.dtype)
    else:
        raise InputError(f"{images.dtype} images need scale=(black, white), such as scale=(0, 255)")
    if images.size and scale.is_exceeded_by(found := PixelScale.range_of(images)):
        raise InputError(
            f"the pixels run from {found}, but black is taken as {scale.low:g} and white as "
            f"{scale.high:g}; state theirs, as in scale=(0, 255)"
        )
    return scale


def _checked_scale(given: Any, dtype: np.dtype[Any]) -> PixelScale:
    limits = np.finfo(dtype) if dtype.kind == "f" else np.iinfo(dtype)
    try:
        black, white = map(float, given)
    except (TypeError, ValueError):
        raise InputError(f"scale should be (black, white), not {given!r}") from None
    if not float(limits.min) <= black < white <= float(limits.max):
        raise InputError(f"scale should have black below white, both within {dtype}, not {given!r}")
    return PixelScale(black, white)
