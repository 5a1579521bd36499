"""The formats that Pillow reads and writes without loss of depth."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image

from corruptbench.formats.image.file import PillowFile
from corruptbench.formats.rewriting.base import Samples, with_key
from corruptbench.images import Array, PixelScale, squeezed

# A lossy format is written as finely as it goes: its own losses may be what was repaired.
_OPTIONS: dict[str, dict[str, Any]] = {
    "JPEG": {"quality": 100, "subsampling": 0},
    "WEBP": {"lossless": True, "exact": True},
    "TIFF": {"compression": "tiff_adobe_deflate"},
}
_PALETTE_SIZES = 2, 4, 16, 256


def samples_of(file: PillowFile) -> Samples:
    if file.format == "PPM" and file.image.mode == "RGB":
        arguments = file.image.tile[0].args
        if isinstance(arguments, tuple) and int(arguments[-1]) > 255:
            raise NotImplementedError("a colour PPM of 16 bits; save it as PNG or TIFF")
    try:
        metadata = Image.open(io.BytesIO(file.content)).info
    except Exception:  # a fault in it costs only itself
        metadata = file.image.info | file.metadata
    return image_samples(file.loaded(), metadata, ("icc_profile", "dpi", "comment", "exif", "xmp"))


def image_samples(image: Image.Image, metadata: dict[Any, Any], kept: Sequence[str]) -> Samples:
    """A colour space other than grey, RGB or a palette becomes RGB."""
    kind = "JPEG" if image.format == "MPO" else str(image.format)
    options = _OPTIONS.get(kind, {}) | {name: metadata[name] for name in kept if metadata.get(name)}
    if image.mode not in ("1", "L", "LA", "I", "F", "P", "RGB", "RGBA"):
        options.pop("icc_profile", None)
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    # `encode` keeps only what it needs of the image, which may be large.
    mode, key = image.mode, image.info.get("transparency")
    paletted = image if mode == "P" else None
    alpha = image.getchannel("A") if "A" in mode else None
    plain = {"1": "L", "LA": "L", "P": "RGB", "RGBA": "RGB"}.get(mode)
    values = np.asarray(image.convert(plain) if plain else image, "u2" if mode == "I" else None)
    before = np.atleast_3d(values)

    def encode(colours: Array) -> bytes:
        if paletted:
            new = _with_palette(paletted, colours)
        else:
            new = Image.fromarray(squeezed(with_key(colours, before, key)))
            new = new.convert("1", dither=Image.Dither.NONE) if mode == "1" else new
            new.info |= {} if key is None else {"transparency": key}
        if alpha:
            new.putalpha(alpha)
        new.save(buffer := io.BytesIO(), kind, **options)
        return buffer.getvalue()

    return Samples(before, PixelScale.of_type(before.dtype), encode)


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
