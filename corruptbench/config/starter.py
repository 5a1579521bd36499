"""A first config for the user's data, with comments that say what to change."""

import hashlib
import json
import os
import re
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path

from corruptbench.columns.networks.imagenet import are_wordnet_ids
from corruptbench.config.document import MOST_BYTES
from corruptbench.config.survey import Survey, survey
from corruptbench.formats.names import entries
from corruptbench.io.atomic import write_whole
from corruptbench.io.destination import claim_file

# Label, kind, what it is, and the most training images and pixels an image for a quick first run.
_METHODS = (
    ("Nearest", "nearest-neighbour", "the closest training image", 100_000, 512 * 512),
    ("SVM", "svm", "a Gaussian-kernel SVM, with no model of damage", 10_000, 64 * 64),
    ("GMM", "gmm", "a mixture model of clean images", 100_000, 64 * 64),
    ("VB", "vb", "the same mixture, and it infers which pixels to trust", 100_000, 64 * 64),
    ("Robust", "robust", "infers the kind of damage as well", 20_000, 64 * 64),
)
_MOST_SVM_CLASSES = 100  # it trains a machine for each pair
_FOR_PHOTOGRAPHS = (
    "  Photo: {kind: photo}  # repairs fine damage, and outvotes what hides the object",
    "  Probe: {kind: probe}  # its rival: a linear probe on the same pretrained backbone",
    "  # Robust: {kind: robust, resize: 40}  # needs no backbone, but only for aligned images",
)

_TEMPLATE = """\
# Found {training:,} training and {test:,} test images in {classes:,} classes.
# `corruptbench list` shows every kind of corruption and method, with its settings.
seed: 0
repeats: 1  # independent draws of each corruption

dataset:  # paths are relative to this file
  kind: files
{dataset}

corruptions:  # the table's rows: test images are damaged, training images never
  clean: {{kind: none}}
  impulse: {{kind: impulse, rate: 0.3}}  # this share of the pixels turns black or white
  block: {{kind: block, cover: 0.25}}  # a grey band covers this share of the image
  # noise: {{kind: gaussian, sigma: 0.5}}  # black to white is a distance of 2

methods:  # the table's columns
{methods}
  # Forest: {{kind: "sklearn.ensemble:RandomForestClassifier"}}  # any module:Class
"""

_FEWEST_IMAGENET_CLASSES = 20  # fewer, such as Imagenette's ten, may well be meant for training
_IMAGENET_TEMPLATE = """\
# Found {classes:,} of ImageNet's classes, so these images test a trained network.
# `corruptbench evaluate MODEL FOLDER` does the same without a config.
dataset: {{kind: files, test: {path}, colour: true, resize: 256, crop: 224}}
suite: imagenet-c
budget: 3000  # damaged images in all; `all` takes every image in every row

methods:
  ResNet-50: {{kind: huggingface, name: microsoft/resnet-50}}
  # Mine: {{kind: onnx, path: net.onnx, mean: imagenet, std: imagenet}}
"""


def write_starter(
    data: Path, target: Path | None, overrides: Sequence[str], overwrite: bool = False
) -> Path:
    """Write a config for `data`; by default in the current folder, and named after it."""
    if target is None:
        name = data.resolve().name.partition(".")[0]
        target = Path(re.sub(r"\W+", "-", name).strip("-") or "images").with_suffix(".yaml")
    folders = [entry.name for entry in entries(data) if entry.is_dir()] if data.is_dir() else []
    if len(folders) >= _FEWEST_IMAGENET_CLASSES and are_wordnet_ids(folders) and not overrides:
        path = Path(os.path.relpath(data.resolve(), target.parent.resolve())).as_posix()
        text = _IMAGENET_TEMPLATE.format(
            classes=len(folders), path=json.dumps(path, ensure_ascii=False)
        )
    else:
        found = survey(data, overrides)
        text = _TEMPLATE.format(
            training=found.training_images,
            test=found.test_images,
            classes=found.classes,
            dataset="\n".join(_dataset_lines(found, target.parent)),
            methods="\n".join(_method_lines(found)),
        )
    content = text.encode(errors="backslashreplace")
    claim_file(target, lambda path: _is_unedited(path, content), [data], overwrite)
    write_whole(target, _first_line(content) + content)
    return target


def _first_line(rest: bytes) -> bytes:
    """It holds a digest of the rest, so that `init` replaces a config only until it is edited."""
    return f"# Written by `corruptbench init` ({hashlib.sha256(rest).hexdigest()[:8]}).\n".encode()


def _is_unedited(path: Path, new: bytes) -> bool:
    """Release 0.1 wrote no such line, so its config must equal the `new` one."""
    with path.open("rb") as stream:
        first, rest = stream.readline(100), stream.read(MOST_BYTES)
    return first == _first_line(rest) or first + rest == new


def _dataset_lines(found: Survey, folder: Path) -> list[str]:
    source, lines = found.source, []
    sizes = "{}×{}".format(*min(found.sizes)) if len(found.sizes) == 1 else "of several sizes"
    comments = {
        "test_share": "of each class, drawn with the seed below",
        "resize": f"[height, width], or one number for the short side; the images are {sizes}",
        "colour": "for networks, Photo and Robust; the grey methods get grey",
    }
    for field in fields(source):
        value = getattr(source, field.name)
        if value is None or (field.name == "colour" and not value):
            continue
        if source.path is None and field.name in ("test_share", "seed"):
            continue
        if isinstance(value, Path):
            value = Path(os.path.relpath(value.resolve(), folder.resolve())).as_posix()
        comment = f"  # {comments[field.name]}" if field.name in comments else ""
        lines.append(f"  {field.name}: {json.dumps(value, ensure_ascii=False)}{comment}")
    if source.resize is None:
        lines.append(f"  # resize: {list(found.shape)}  # {comments['resize']}")
    return lines


def _method_lines(found: Survey) -> list[str]:
    if found.has_photographs:
        return list(_FOR_PHOTOGRAPHS)
    lines: list[str] = []
    pixels = found.shape[0] * found.shape[1]
    for label, kind, about, most_images, most_pixels in _METHODS:
        fits = found.training_images <= most_images and pixels <= most_pixels
        fits = fits and (kind != "svm" or found.classes <= _MOST_SVM_CLASSES)
        if fits or not lines:
            lines.append(f"  {label}: {{kind: {kind}}}  # {about}")
        else:
            lines.append(f"  # {label}: {{kind: {kind}}}  # slow on data of this size")
    return lines
