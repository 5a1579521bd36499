"""Labelling the user's own image files with a saved model, a batch at a time."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from corruptbench.atomic import write_whole
from corruptbench.errors import InputError
from corruptbench.formats.image_file import Grey, as_png, read_grey, resized
from corruptbench.images import BLACK, WHITE
from corruptbench.pipeline.inputs import Input, gather
from corruptbench.report.escape import for_csv
from corruptbench.store.model_file import Saved, read_model

# A pixel counts as damaged if its repair moves it by over a quarter of black to white.
_MATERIAL_CHANGE = (WHITE - BLACK) / 4
_BATCH_IMAGES = 512
_BATCH_PIXELS = 1 << 22


class Answer(NamedTuple):
    """One row of the output. The fields are its columns."""

    path: str
    label: str = ""
    probability: str = ""
    damaged: str = ""
    error: str = ""

    def cells(self) -> list[str]:
        return [for_csv(text.encode(errors="backslashreplace").decode()) for text in self]


def classify(
    model_path: Path, paths: Sequence[Path], restored: Path | None, resize: bool
) -> Iterator[Answer]:
    """An answer for each image, in order. Bad arguments raise here, before any is given."""
    model, intake = read_model(model_path)
    if restored is not None and not model.restores:
        raise InputError(f"--restored: {model_path} holds a method that does not repair images")
    saved = Saved(model, intake._replace(resize=resize or intake.resize))
    inputs = gather(paths, restored)
    size = min(_BATCH_IMAGES, max(1, _BATCH_PIXELS // model.n_features_in_))
    batches = (inputs[start : start + size] for start in range(0, len(inputs), size))
    return (answer for batch in batches for answer in _answers(saved, batch))


def _answers(saved: Saved, batch: Sequence[Input]) -> list[Answer]:
    model, intake = saved
    answers, readable = {}, {}
    for row, item in enumerate(batch):
        try:
            readable[row] = _read(saved, item.path)
        except InputError as error:
            answers[row] = Answer(str(item.path), error=str(error).removeprefix(f"{item.path}: "))
    pixels = np.array([grey.pixels.ravel() for grey in readable.values()], dtype=np.float32)
    images = model.scale_.normalise(intake.from_file(pixels.reshape(-1, *model.image_shape_)))
    images = np.clip(images, BLACK, WHITE)
    probabilities, repairs, *_ = model.infer(images, restore=model.restores)
    for index, (row, grey) in enumerate(readable.items()):
        path, target = batch[row]
        best, damaged = probabilities[index].argmax(), ""
        if repairs is not None:
            changed = ~(np.abs(repairs[index] - images[index]) <= _MATERIAL_CHANGE)
            damaged = f"{changed.mean():.3f}"
            if target is not None:
                repair = intake.to_file(model.scale_.denormalise(repairs[index]))
                write_whole(target, as_png(repair.reshape(grey.pixels.shape), grey.is_deep))
        probability = f"{probabilities[index, best]:.4f}"
        answers[row] = Answer(str(path), str(model.classes_[best]), probability, damaged)
    return [answers[row] for row in range(len(batch))]


def _read(saved: Saved, path: Path) -> Grey:
    if path.is_dir():
        raise InputError("the folder holds no image files")
    grey, shape = read_grey(path), saved.model.image_shape_
    if np.isinf(grey.pixels).any() or (np.isnan(grey.pixels).any() and not saved.model.takes_nan):
        raise InputError("it has missing (NaN) or infinite pixels, which the model cannot take")
    # Such as 12 bits in a 16-bit file. An 8-bit file has one scale, and may simply be dark.
    if grey.is_deep and saved.model.scale_.is_foreign(saved.intake.from_file(grey.pixels)):
        raise InputError("its pixels are on another scale than the training images'")
    # A model that was fitted on flat rows knows their length alone.
    if shape in (grey.pixels.shape, (1, grey.pixels.size)):
        return grey
    if not saved.intake.resize:
        raise InputError(
            "the image is {}×{} but the model knows {}×{}; --resize stretches it".format(
                *grey.pixels.shape, *shape
            )
        )
    return grey._replace(pixels=resized(grey.pixels, shape))
