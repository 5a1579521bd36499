"""`corruptbench.corrupt`: a table's row, drawn on the caller's own array."""

import json
import operator
import secrets
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from corruptbench.config.corruptions import build_corruption
from corruptbench.config.document import from_values
from corruptbench.corruptions.base import Corruption
from corruptbench.corruptions.drawing import Draw
from corruptbench.corruptions.forking import make_opencv_safe_to_fork
from corruptbench.errors import InputError
from corruptbench.images import Array
from corruptbench.io.arrays import as_batch, scale_of
from corruptbench.io.downloads import Downloader, RemoteFile
from corruptbench.settings import SettingError

make_opencv_safe_to_fork()


def corrupt(
    images: Any,
    kind: str,
    *,
    seed: int | np.random.Generator | None = None,
    scale: tuple[float, float] | None = None,
    **settings: Any,
) -> Array:
    """A damaged copy of `images`, of the same shape and dtype.

    `images` are (n, height, width) or (n, height, width, channels), as uint8 or as floats from 0
    to 1, unless `scale=(black, white)` says otherwise. `kind` and `settings` are as in a config:
    `corrupt(images, "cifar10-c/fog", severity=3)`.

    The same `seed` gives the same pixels: those of a table's row with that seed, if `images` are
    its test set. Without a seed, every call draws afresh.
    """
    if not isinstance(kind, str):
        raise SettingError(("kind",), f"should be a name such as 'cifar10-c/fog', not {kind!r}")
    corruption = prepared(as_spec({"kind": kind, **settings}), Path.cwd())
    given = as_batch(images)
    draw = Draw(_whole_number(seed), "test", 0)
    return corruption(given, draw.rng_for(corruption), scale_of(given, scale)).images


def as_spec(settings: dict[str, Any]) -> str:
    return json.dumps(settings, default=_plain)


@lru_cache(maxsize=1024)
def prepared(spec: str, folder: Path) -> Corruption:
    """Checked and fetched once, since a data loader calls for every image."""
    corruption, _ = build_corruption(from_values(json.loads(spec), "corrupt", folder))
    return corruption.prepare(_fetch)


def _fetch(file: RemoteFile) -> Path:
    from corruptbench.store.cache import Cache  # slow to import, and few kinds need it

    return Downloader(Cache.default().downloads).fetch(file)


def _plain(setting: Any) -> Any:
    if not hasattr(setting, "tolist"):  # as NumPy's and PyTorch's numbers have
        raise InputError(f"a setting must be a number, text, a list or a mapping, not {setting!r}")
    return setting.tolist()


def _whole_number(seed: Any) -> int:
    if seed is None:
        return secrets.randbits(63)
    if isinstance(seed, np.random.Generator):
        return int(seed.integers(2**63))
    try:
        return operator.index(seed)
    except TypeError:
        raise InputError(
            f"seed should be a whole number, a Generator or None, not {seed!r}"
        ) from None
