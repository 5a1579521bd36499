"""Arrays and torch Datasets as a file, which the one runner reads as it does any other."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from corruptbench.columns.networks.imagenet import are_wordnet_ids
from corruptbench.errors import InputError
from corruptbench.images import Array

_MOST_BYTES = 2 << 30

log = logging.getLogger(__name__)


class Stored(NamedTuple):
    path: Path
    classes: Any  # what the labels say of a network's outputs, as its setting `classes`
    is_rgb: bool


def store(data: Any, folder: Path, budget: int | str) -> Stored:
    """`data` is (images, labels), or has an (image, label) at each index."""
    item, count = _items(data)
    chosen = np.arange(count)
    if isinstance(budget, int) and count > budget and count * item(0)[0].nbytes > _MOST_BYTES:
        log.info("a budget of %d needs no more images, so they are drawn from %d", budget, count)
        chosen = np.sort(np.random.default_rng(0).choice(count, budget, replace=False))
    names = getattr(data, "classes", None)  # torchvision's, in the order of its labels
    if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
        names = None
    first, labels = item(int(chosen[0]))[0], []
    path, shape = folder / "images.npy", (len(chosen), *first.shape)
    stack = np.lib.format.open_memmap(path, "w+", first.dtype, shape)
    for place, index in enumerate(chosen.tolist()):
        image, label = item(index)
        if image.shape != first.shape:
            del stack
            path.unlink()
            return _as_pictures(item, chosen, names, folder)
        stack[place] = image
        labels.append(names[label] if names else label)
    np.save(folder / "labels.npy", np.array(labels))
    return Stored(path, _classes(names, labels), first.shape[2] == 3)


def _as_pictures(
    item: Callable[[int], tuple[Array, Any]], chosen: Array, names: list[str] | None, folder: Path
) -> Stored:
    """Images of several sizes, as files with a manifest."""
    lines, labels = ["path,label"], []
    for index in chosen.tolist():
        image, label = item(index)
        if image.dtype != np.uint8 and image.max() > 1.1:
            raise InputError("data: images of several sizes must be bytes, or floats from 0 to 1")
        levels = image if image.dtype == np.uint8 else np.rint(255 * image.clip(0, 1))
        picture = Image.fromarray(levels.astype(np.uint8).squeeze())
        picture.save(folder / f"{index}.png", compress_level=0)
        labels.append(names[label] if names else label)
        lines.append('{}.png,"{}"'.format(index, str(labels[-1]).replace('"', '""')))
    (folder / "images.csv").write_text("\n".join(lines), encoding="utf-8")
    return Stored(folder / "images.csv", _classes(names, labels), image.shape[2] == 3)


def _classes(names: list[str] | None, labels: list[Any]) -> Any:
    if names:  # WordNet ids speak for themselves, and may be a few of the network's
        return None if are_wordnet_ids(names) else names
    return "indices" if all(type(label) is int for label in labels) else None


def _items(data: Any) -> tuple[Callable[[int], tuple[Array, Any]], int]:
    is_pair = isinstance(data, tuple) and len(data) == 2
    if isinstance(data, np.ndarray) or not (is_pair or hasattr(data, "__getitem__")):
        raise InputError(
            "data: should be a path, (images, labels), or a Dataset of (image, label); of a "
            f"DataLoader, give its `dataset`. It is a {type(data).__name__}"
        )
    if is_pair and len(data[0]) != len(data[1]):
        raise InputError(f"data: {len(data[0]):,} images, but {len(data[1]):,} labels")
    if not (count := len(data[0] if is_pair else data)):
        raise InputError("data: it holds no images")
    labels = np.asarray(_on_cpu(data[1])) if is_pair else None

    def item(index: int) -> tuple[Array, Any]:
        found = data[index] if labels is None else (data[0][index], labels[index])
        if not isinstance(found, tuple | list) or len(found) < 2:
            raise InputError(f"data: an item should be (image, label), not {type(found).__name__}")
        if (label := np.asarray(_on_cpu(found[1]))).size != 1:
            raise InputError(f"data: a label should be one class, not of the shape {label.shape}")
        return _image(found[0]), label.item()

    return item, count


def _image(given: Any) -> Array:
    """(height, width, 1 or 3)."""
    if isinstance(given, Image.Image) and given.mode not in ("L", "RGB", "F", "I;16"):
        given = given.convert("RGB")
    image = np.asarray(_on_cpu(given))
    if image.ndim == 2:
        image = image[..., None]
    elif image.ndim == 3 and image.shape[0] in (1, 3) and image.shape[2] not in (1, 3):
        image = image.transpose(1, 2, 0)
    if image.ndim != 3 or image.shape[2] not in (1, 3) or image.dtype.kind not in "iuf":
        raise InputError(f"data: an image should be grey or RGB, not of the shape {image.shape}")
    if image.min() < -0.01:  # a bicubic resize overshoots a little
        raise InputError(
            f"data: an image has a pixel of {image.min():.3g}. Damage comes before normalising, so "
            "give the images from 0 to 1, and the normalisation as mean= and std="
        )
    return image


def _on_cpu(value: Any) -> Any:
    if hasattr(value, "detach"):
        return (value.float() if value.is_floating_point() else value).detach().cpu()
    return value
