"""The config that `evaluate` runs, drafted from what the models and the images say."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median_low
from typing import Any

import numpy as np
import yaml

from corruptbench.columns.input import Input
from corruptbench.config.candidates import Candidate
from corruptbench.config.document import Text, from_values, typed
from corruptbench.config.kinds import build_dataset, under
from corruptbench.datasets.files import Files
from corruptbench.errors import InputError
from corruptbench.io.resizing import Size
from corruptbench.repairs import PRETRAINED, REPAIRS

PLACE = "evaluate"
REPAIRED = ", repaired"  # after a model's label
_THUMBNAIL = (8, 8)  # so that no size is refused before one is chosen
_SAMPLED_IMAGES = 16
_LARGEST_KEPT_SIDE = 512
_IMAGENET = Input(256, (224, 224))
_PATH_KEYS = ("test", "path", "name", "classes", "weights", "repair")
_KEYWORDS = {"classes": ("imagenet", "sorted", "indices"), "repair": tuple(REPAIRS)}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Options:
    """As the command line names them."""

    suite: Any = None
    stored: Sequence[Path] = ()
    budget: int | str = 3000
    classes: Any = None
    mean: Any = None
    std: Any = None
    repair: bool = False  # whether to add each model again, behind the pretrained repairer
    label_classes: Any = None  # what labels from Python say of `classes`, where nothing else does


def draft(
    models: Mapping[str, Candidate], dataset: dict[str, Any], options: Options
) -> dict[str, Any]:
    """`dataset` has the settings that the user gave, which stand. All is in Python's own values."""
    _require_scaling(models, options)
    source, sizes, has_colour = _look(dataset)
    dataset = {"kind": "files", **dataset}
    # Grey images are damaged as grey, and a column that takes colour has them repeated.
    dataset.setdefault("colour", has_colour)
    steps = _geometry(sizes, [model.takes for model in models.values()])
    if source.resize or source.crop:
        steps = Input(source.resize, source.preprocessing.crop)
    else:
        dataset |= _keys_of(steps)
    height, width, _ = steps.shape_after((*max(sizes, key=min), 1))
    shape = height, width, 3 if dataset["colour"] else 1
    suite = options.suite or _suite_for(*shape)
    how = "".join(f", {key} {size}" for key, size in _keys_of(steps).items())
    name = suite.get("kind") if isinstance(suite, dict) else suite
    log.info("%s on images of %d×%d%s", name, height, width, how)
    stored = {
        label: {"kind": "stored", "path": str(path)}
        for label, path in labelled(options.stored, taken=["clean"]).items()
    }
    columns = {
        label: _column(model, shape, bool(steps.crop), options) for label, model in models.items()
    }
    if options.repair:
        columns |= {label + REPAIRED: c | {"repair": PRETRAINED} for label, c in columns.items()}
    return {
        "name": PLACE,
        "title": f"{' and '.join(models)} under {name}",
        "dataset": dataset,
        "suite": suite,
        **({"corruptions": stored} if stored else {}),
        "budget": options.budget,
        "methods": columns,
    }


def labelled(named: Sequence[Any], taken: Sequence[str] = ()) -> dict[str, Any]:
    """Each under its file's name; or, where that would not tell them apart, as it was typed."""
    short = [Path(name).resolve().name if Path(name).exists() else str(name) for name in named]
    result: dict[str, Any] = {}
    for name, label in zip(named, short, strict=True):
        label = label if short.count(label) == 1 else str(name)
        while label in result or label in taken:
            label += " again"
        result[label] = name
    return result


def as_yaml(tree: dict[str, Any], folder: Path) -> str:
    """The config, to be kept in `folder`, from which its paths then start."""

    def moved(node: Any, key: str = "") -> Any:
        if isinstance(node, dict):
            return {name: moved(value, name) for name, value in node.items()}
        if not isinstance(node, Text):
            return node
        module, colon, function = node.rpartition(":")
        local = Path(module.partition(".")[0] if "/" not in module else module)
        if key == "model" and colon and (local.is_dir() or local.with_suffix(".py").is_file()):
            place = Path(module)
            return f"{relative(place.parent)}/{place.name}:{function}".removeprefix("./")
        is_keyword = node in _KEYWORDS.get(key, ())
        path = Path(node).expanduser()
        return relative(path) if key in _PATH_KEYS and path.exists() and not is_keyword else node

    def relative(path: Path) -> str:
        return Path(os.path.relpath(path.parent.resolve() / path.name, folder.resolve())).as_posix()

    values = typed({key: moved(value) for key, value in tree.items()})
    body = yaml.safe_dump(values, sort_keys=False, allow_unicode=True, default_flow_style=None)
    return f"# Written by `corruptbench evaluate`. `corruptbench run` repeats it.\n{body}"


def _require_scaling(models: Mapping[str, Candidate], options: Options) -> None:
    for label, model in models.items():
        given = {"mean": options.mean, "std": options.std} | model.column
        if model.needs_scaling and None in (given["mean"], given["std"]):
            raise InputError(
                f"{label}: its file does not say how its input is normalised, so give --mean and "
                "--std (in Python, mean= and std=), as in its training. For ImageNet's, --mean "
                "imagenet --std imagenet; for pixels from 0 to 1, --mean 0 --std 1; for 0 to 255, "
                "--mean 0 --std 0.00392157"
            )
    is_given = options.mean is not None or options.std is not None
    if is_given and not any("mean" in model.options for model in models.values()):
        log.warning("--mean and --std are not used: %s states its own", " and ".join(models))


def _look(dataset: dict[str, Any]) -> tuple[Files, frozenset[Size], bool]:
    """The data set as it is given, its images' sizes, and whether they have colour."""
    with under("dataset"):
        _, source = build_dataset(from_values({"kind": "files", **dataset}, PLACE, Path()))
    if not isinstance(source, Files):
        raise InputError("`evaluate` reads your own files; for a named data set, write a config")
    (*_, test), _ = replace(source, resize=_THUMBNAIL, crop=None, colour=True).read()
    sample = test.pixels.take(np.arange(len(test))[:: 1 + len(test) // _SAMPLED_IMAGES]).read()
    return source, test.sizes, bool(np.ptp(sample, axis=3).any())


def _geometry(sizes: frozenset[Size], inputs: Sequence[Input]) -> Input:
    """The largest model's resize and crop. Images are not enlarged before they are damaged."""
    typical = median_low(size[0] for size in sizes), median_low(size[1] for size in sizes)
    stated = {
        steps: steps.shape_after((*typical, 1))[:2]
        for steps in (Input(given.resize, given.crop) for given in inputs)
        if steps != Input()
    }
    if stated:
        steps = max(stated, key=lambda steps: np.prod(stated[steps]))
        is_small = all(np.less_equal(typical, stated[steps]))
        return Input() if len(sizes) == 1 and is_small else steps
    if len(sizes) == 1 and max(typical) <= _LARGEST_KEPT_SIDE:
        return Input()
    side = min(typical)
    return _IMAGENET if side >= 224 else Input(side, (side, side))


def _suite_for(height: int, width: int, channels: int) -> str:
    if channels == 1 and max(height, width) <= 32:
        return "mnist-c"
    return "cifar10-c" if min(height, width) <= 64 else "imagenet-c"


def _column(
    model: Candidate, shape: tuple[int, int, int], is_cropped: bool, options: Options
) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    height, width, channels = model.takes.shape_after(shape)
    is_sized = "resize" in model.column or "crop" in model.column or not model.options
    if (height, width) != shape[:2] and not is_sized and (is_cropped or not model.applies_it):
        is_square = height == width  # so it is scaled whole, and not cropped a second time
        settings |= _keys_of(
            Input(height, (height, width)) if is_square else Input((height, width))
        )
    if channels != shape[2] and not model.applies_it:
        settings["colour"] = channels == 3
    # A hub model has names of its own.
    is_named = model.applies_it and options.label_classes != "indices"
    classes = options.classes or (None if is_named else options.label_classes)
    given = {"classes": classes, "mean": options.mean, "std": options.std}
    settings |= {key: given[key] for key in model.options}
    drafted = {key: value for key, value in settings.items() if value is not None}
    return model.column | {key: value for key, value in drafted.items() if key not in model.column}


def _keys_of(steps: Input) -> dict[str, Any]:
    sizes = {"resize": steps.resize, "crop": steps.crop}
    return {key: np.asarray(size).tolist() for key, size in sizes.items() if size}
