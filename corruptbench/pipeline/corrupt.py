"""`corruptbench.corrupt`: a table's row, drawn on the caller's own array."""

import dataclasses
import json
import operator
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from corruptbench.corruptions import CORRUPTIONS
from corruptbench.corruptions.base import Compose, Corruption
from corruptbench.corruptions.drawing import Draw, damage
from corruptbench.corruptions.forking import make_opencv_safe_to_fork
from corruptbench.corruptions.plugin import PluginCorruption
from corruptbench.corruptions.public import EIGHT_BIT, PublicKind
from corruptbench.downloads import Downloader, RemoteFile
from corruptbench.errors import InputError
from corruptbench.images import BLACK, WHITE, Array, PixelScale, chunks
from corruptbench.plugin import Plugin
from corruptbench.settings import SettingError, load_kind, validate

_SHAPES = "(n, height, width) or (n, height, width, channels) with 1 or 3 channels"
_OVERSHOOT = 0.3  # of the scale, on either side: more than a sharp resize gives

make_opencv_safe_to_fork()


def corrupt(
    images: ArrayLike,
    kind: str,
    *,
    seed: int = 0,
    scale: tuple[float, float] | None = None,
    **settings: Any,
) -> Array:
    """A damaged copy of `images`, of the same shape and dtype.

    `images` are (n, height, width) or (n, height, width, channels), as uint8 or as floats from 0
    to 1, unless `scale=(black, white)` says otherwise. `kind` and `settings` are as in a config:
    `corrupt(images, "cifar10-c/fog", severity=3)`.

    The same `seed` gives the same pixels: those of a table's row with that seed, if `images` are
    its test set. So in a training loop, give each call a seed of its own.
    """
    corruption = _prepared(kind, json.dumps(settings, default=_plain))
    given = np.asarray(images)
    _check_shape(given.shape)
    stated, draw = _scale_of(given, scale), Draw(_whole_number(seed), "test", 0)
    if not len(given):
        return given.copy()
    if isinstance(corruption, PublicKind):
        positions = np.arange(len(given))
        return corruption.on_scale(stated, positions, given, draw.stream(corruption)).images

    stack = given if given.ndim == 4 else given[..., None]
    result = np.empty(stack.shape, stack.dtype)
    at_once = stack.shape[3] == 1 and not corruption.by_image  # as in a table
    for rows in [np.arange(len(stack))] if at_once else chunks(stack.shape):
        part = stack[rows[0] : rows[-1] + 1]
        clean = np.clip(stated.normalise(part.astype(np.float64)), BLACK, WHITE).astype(np.float32)
        damaged = damage(corruption, clean, rows, draw).images
        values = stated.denormalise(damaged.astype(np.float64))
        values = values if stack.dtype.kind == "f" else np.rint(values)
        result[rows] = np.where(damaged == clean, part, values)
    return result.reshape(given.shape)


@lru_cache(maxsize=1024)
def _prepared(kind: str, settings: str) -> Corruption:
    """Checked and fetched once, since a data loader calls for every image."""
    return _build(kind, json.loads(settings)).prepare(_fetch)


def _build(kind: object, settings: dict[str, Any]) -> Corruption:
    if not isinstance(kind, str):
        raise SettingError(("kind",), f"should be a name such as 'cifar10-c/fog', not {kind!r}")
    if ":" in kind:
        depends = settings.pop("depends", [])
        return PluginCorruption(Plugin.find(kind, settings, Path.cwd(), depends))
    if kind not in CORRUPTIONS and (full := [k for k in CORRUPTIONS if k.endswith(f"/{kind}")]):
        raise SettingError(("kind",), f"{kind!r} needs its suite, as in {' or '.join(full)}")
    kind_class = load_kind(CORRUPTIONS, kind)
    if settings and not dataclasses.fields(kind_class):
        raise SettingError((next(iter(settings)),), f"{kind} takes no settings")
    corruption = kind_class(**validate(kind_class, settings))
    if not isinstance(corruption, Compose):
        return corruption
    steps = [dict(s) if isinstance(s, Mapping) else {"kind": s} for s in corruption.steps]
    return Compose(tuple(_build(step.pop("kind", None), step) for step in steps))


def _fetch(file: RemoteFile) -> Path:
    from corruptbench.store.cache import Cache  # slow to import, and few kinds need it

    return Downloader(Cache.default().downloads).fetch(file)


def _plain(setting: Any) -> Any:
    if not hasattr(setting, "tolist"):  # as NumPy's and PyTorch's numbers have
        raise InputError(f"a setting must be a number, text, a list or a mapping, not {setting!r}")
    return setting.tolist()


def _whole_number(seed: Any) -> int:
    try:
        return operator.index(seed)
    except TypeError:
        raise InputError(f"seed should be a whole number, not {seed!r}") from None


def _check_shape(shape: tuple[int, ...]) -> None:
    if len(shape) == 2 or (len(shape) == 3 and shape[2] in (1, 3, 4)):
        advice = "; for a single image, pass image[None]"
    elif len(shape) == 4 and shape[3] not in (1, 3) and shape[1] in (1, 3):
        advice = "; the channels seem to come first, so pass images.transpose(0, 2, 3, 1)"
    elif len(shape) not in (3, 4) or shape[3:] not in [(), (1,), (3,)] or 0 in shape[1:]:
        advice = ""
    else:
        return
    raise InputError(f"images should be {_SHAPES}, not {shape}{advice}")


def _scale_of(images: Array, given: tuple[float, float] | None) -> PixelScale:
    if images.dtype.kind not in "uif":
        raise InputError(f"images should be integers or floats, not {images.dtype}")
    if given is not None:
        scale = _checked_scale(given, images.dtype)
    elif images.dtype == np.uint8:
        return EIGHT_BIT
    elif images.dtype.kind == "f":
        scale = PixelScale(0.0, 1.0)
    else:
        raise InputError(f"{images.dtype} images need scale=(black, white), such as scale=(0, 255)")
    if images.size:
        low, high = (
            float(ignoring_nan.reduce(images, None)) for ignoring_nan in (np.fmin, np.fmax)
        )
        slack = _OVERSHOOT * (scale.high - scale.low)
        if low < scale.low - slack or high > scale.high + slack:
            raise InputError(
                f"the pixels run from {low:g} to {high:g}, but black is taken as {scale.low:g} and "
                f"white as {scale.high:g}; state theirs, as in scale=(0, 255)"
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
