"""The formats that Pillow reads and writes without loss of depth."""

import io
from typing import Any

import numpy as np
from PIL import Image

from corruptbench.formats.image.metadata import parted
from corruptbench.formats.rewriting.base import Samples, scale_of, with_key
from corruptbench.images import Array, squeezed

# A lossy format is written as finely as it goes: its own losses may be what was repaired.
_OPTIONS: dict[str, dict[str, Any]] = {
    "JPEG": {"quality": 100, "subsampling": 0},
    "WEBP": {"lossless": True, "exact": True},
    "TIFF": {"compression": "tiff_adobe_deflate"},
}
_PALETTE_SIZES = 2, 4, 16, 256


def pillow_samples(image: Image.Image, content: bytes) -> Samples:
    """A colour space other than grey, RGB or a palette becomes RGB."""
    kind = "JPEG" if image.format == "MPO" else str(image.format)
    if kind == "PPM" and image.mode == "RGB" and _is_deep_ppm(content):
        raise NotImplementedError("a colour PPM of 16 bits; save it as PNG or TIFF")
    options = _OPTIONS.get(kind, {}) | ({} if kind == "PNG" else _notes(image, content))
    if image.mode not in ("1", "L", "LA", "I", "F", "P", "RGB", "RGBA"):
        options.pop("icc_profile", None)
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    is_grey = image.mode not in ("P", "RGB", "RGBA")
    plain = image if image.mode in ("I", "F") else image.convert("L" if is_grey else "RGB")
    before = np.atleast_3d(np.asarray(plain, dtype=np.uint16 if image.mode == "I" else None))

    def encode(colours: Array) -> bytes:
        buffer = io.BytesIO()
        _in_mode_of(image, colours, before).save(buffer, kind, **options)
        return buffer.getvalue()

    return Samples(before, scale_of(before.dtype), encode)


def _is_deep_ppm(content: bytes) -> bool:
    arguments = Image.open(io.BytesIO(content)).tile[0].args
    return isinstance(arguments, tuple) and int(arguments[-1]) > 255


def _notes(image: Image.Image, content: bytes) -> dict[str, Any]:
    """The metadata, which the image that was decoded has been parted from."""
    try:
        whole = Image.open(io.BytesIO(content)).info
    except Exception:  # a fault in it costs only itself
        whole = image.info | parted(content).notes
    names = ["icc_profile", "dpi", "comment"]
    if image.format != "TIFF":  # which Pillow sets upright as it reads
        names += ["exif", "xmp"]
    return {name: whole[name] for name in names if whole.get(name)}


def _in_mode_of(original: Image.Image, colours: Array, before: Array) -> Image.Image:
    if original.mode == "P":
        return _with_palette(original, colours)
    key = original.info.get("transparency")
    image = Image.fromarray(squeezed(with_key(colours, before, key)))
    if original.mode == "1":
        image = image.convert("1", dither=Image.Dither.NONE)
    elif "A" in original.mode:
        image.putalpha(original.getchannel("A"))
    if key is not None:
        image.info["transparency"] = key
    return image


def _with_palette(original: Image.Image, colours: Array) -> Image.Image:
    """A new palette of as many bits. Pixels that are not opaque keep their colour."""
    before = np.asarray(original.convert("RGBA"))
    clear = before[..., 3] < 255
    kept, kept_indices = np.unique(before[clear], axis=0, return_inverse=True)
    size = next(n for n in _PALETTE_SIZES if n >= len(original.getpalette() or ()) // 3)
    indices, palette = np.zeros(clear.shape, np.uint8), np.zeros((size, 3), np.uint8)
    indices[clear], palette[: len(kept)] = kept_indices.ravel(), kept[:, :3]
    if not clear.all():
        opaque = Image.fromarray(colours[~clear][None]).quantize(size - len(kept))
        chosen = np.reshape(opaque.getpalette() or (), (-1, 3))[: size - len(kept)]
        indices[~clear] = len(kept) + np.asarray(opaque)[0]
        palette[len(kept) : len(kept) + len(chosen)] = chosen
    image = Image.fromarray(indices)
    image.putpalette(palette.tobytes())
    if len(kept):
        alphas = kept[:, 3].tobytes()
        image.info["transparency"] = 0 if alphas == b"\0" else alphas
    return image
