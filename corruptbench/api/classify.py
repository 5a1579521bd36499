"""Labelling the user's own image files with a saved model, a batch at a time."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from corruptbench.api.inputs import Input, Target, follow, gather, is_folder, repairs_folder
from corruptbench.errors import InputError
from corruptbench.formats.image.file import as_png, read_picture
from corruptbench.formats.preprocessing import Preprocessing, is_colour
from corruptbench.images import BLACK, WHITE, Array, grey, squeezed
from corruptbench.io.normalising import normalise_each
from corruptbench.repairs.base import RepairImages
from corruptbench.report.text.escape import for_csv
from corruptbench.store.model_file import Saved, read_model

# A pixel counts as damaged if its repair moves it by over a quarter of black to white.
_MATERIAL_CHANGE = (WHITE - BLACK) / 4
_BATCH_IMAGES = 512
_BATCH_PIXELS = 1 << 22
_LEAST_FAMILIARITY = 0.5  # under it, an image is like no class


class Answer(NamedTuple):
    """One row of the output. The fields are its columns."""

    path: str
    label: str = ""
    probability: str = ""
    damaged: str = ""
    error: str = ""
    familiarity: str = ""

    def cells(self) -> list[str]:
        return [for_csv(text.encode(errors="backslashreplace").decode()) for text in self]

    def unless_doubtful(self, least_probability: float) -> "Answer":
        """The figures are compared as they are printed, so that a row explains itself."""
        improbable = float(self.probability or 1) < least_probability
        unfamiliar = float(self.familiarity or 1) < _LEAST_FAMILIARITY
        return self._replace(label="") if improbable or unfamiliar else self


class _Prepared(NamedTuple):
    image: Array  # (height, width, channels), as the training images were
    is_deep: bool  # its file has more than 8 bits a pixel


def classify(
    model_path: Path,
    paths: Sequence[Path],
    restored: Path | None,
    resize: bool,
    reject: float | None = None,
    lines: Iterable[bytes] = (),
    overwrite: bool = False,
) -> Iterator[Answer]:
    """An answer for each image, in order: those of `paths`, then those that `lines` name.

    No line is read before the last is answered. Bad arguments raise here, before any answer.
    """
    saved = read_model(model_path)
    repair = saved.repair.open() if saved.repair else None
    if restored is not None and not (repair or saved.model.restores):
        raise InputError(f"--restored: {model_path} holds a method that does not repair images")
    if reject is not None and not saved.model.can_reject():
        raise InputError(
            f"--reject: the probabilities of {model_path} stay near 1 on noise and blanks, so no "
            "threshold would catch them; train and save a model of the kind `robust` or `svm`"
        )
    folder = repairs_folder(restored, [model_path], overwrite) if restored else None
    named = [gather(paths, restored, model_path, overwrite)] if paths else []
    groups = chain(named, follow(lines, folder))
    size = min(_BATCH_IMAGES, max(1, _BATCH_PIXELS // saved.model.n_features_in_))
    batches = (group[at : at + size] for group in groups for at in range(0, len(group), size))
    answers = (answer for batch in batches for answer in _answers(saved, repair, batch, resize))
    return answers if reject is None else (answer.unless_doubtful(reject) for answer in answers)


def _answers(
    saved: Saved, repair: RepairImages | None, batch: Sequence[Input], stretch: bool
) -> list[Answer]:
    model, settings, _ = saved
    answers, readable = {}, {}
    for row, item in enumerate(batch):
        try:
            if item.refusal:
                raise InputError(item.refusal)
            readable[row] = _prepared(saved, item.path, stretch)
        except InputError as error:
            answers[row] = Answer(str(item.path), error=str(error).removeprefix(f"{item.path}: "))
    if not readable:
        return list(answers.values())
    # A model that was fitted on flat rows takes files of any shape with that many pixels.
    shaped = [each.image.reshape(*model.image_shape_, -1) for each in readable.values()]
    given = np.array(shaped, dtype=np.float32)
    repairs = repair(given)[0] if repair else None
    images = given if repairs is None else repairs
    images = images if model.channels_ > 1 else grey(images)
    images = squeezed(images.reshape(-1, *model.image_shape_, model.channels_))
    restores = model.restores and not repair
    found = model.infer(images, restore=restores)
    familiarities = found.familiarity
    if found.restored is not None and restores:
        repairs = found.restored.reshape(given.shape)
    probabilities = found.probabilities
    for index, (row, prepared) in enumerate(readable.items()):
        path, target, _ = batch[row]
        best, damaged, unwritten = probabilities[index].argmax(), "", ""
        if repairs is not None:
            changed = ~(np.abs(repairs[index] - given[index]) <= _MATERIAL_CHANGE)
            damaged = f"{changed.mean():.3f}"
            if target is not None:
                pixels = settings.to_file(model.scale_.denormalise(repairs[index]))
                pixels = pixels.reshape(prepared.image.shape)
                picture = pixels if is_colour(prepared.image) else grey(pixels)
                unwritten = _write(target, as_png(picture, prepared.is_deep))
        label, probability = str(model.classes_[best]), f"{probabilities[index, best]:.4f}"
        familiarity = "" if familiarities is None else f"{familiarities[index]:.4f}"
        answers[row] = Answer(str(path), label, probability, damaged, unwritten, familiarity)
    return [answers[row] for row in range(len(batch))]


def _write(target: Target, content: bytes) -> str:
    """Why the repair could not be written, if so. That costs its own row alone."""
    try:
        target.write(content)
    except InputError as error:
        return str(error)
    except OSError as error:
        return f"its repair cannot be written to {target.path}: {error.strerror}"
    return ""


def _prepared(saved: Saved, path: Path, stretch: bool) -> _Prepared:
    """The steps of training, in their order: resize and crop, scale, normalise, turn grey."""
    model, settings, repair = saved
    if is_folder(path):
        raise InputError("the folder holds no image files")
    picture = read_picture(path, settings.preprocessing.colour or model.channels_ > 1)
    if np.isnan(picture.pixels).any() and (repair or not model.takes_nan):
        raise InputError("it has missing (NaN) pixels, which the model cannot take")
    pixels = _sized(path, picture.pixels, settings.preprocessing, model.image_shape_, stretch)
    values = settings.from_file(pixels.astype(np.float32))
    if settings.normalise is not None:
        image = normalise_each(values[None], settings.normalise)[0]
    # Such as 12 bits in a 16-bit file. An 8-bit file has one scale, and may simply be dark.
    elif picture.is_deep and model.scale_.is_foreign(values):
        raise InputError("its pixels are on another scale than the training images'")
    else:
        image = np.clip(model.scale_.normalise(values), BLACK, WHITE)
    keeps_colour = repair or model.channels_ > 1  # a repair comes before any turn to grey
    return _Prepared(image if keeps_colour else grey(image)[..., None], picture.is_deep)


def _sized(
    path: Path, pixels: Array, steps: Preprocessing, known: tuple[int, int], stretch: bool
) -> Array:
    height, width = steps.size_after(pixels.shape[:2], path)
    pixels = steps.resize_and_crop(pixels)
    # A model that was fitted on flat rows knows their length alone.
    if known in ((height, width), (1, height * width)):
        return pixels
    if not stretch:
        sizes = "{}×{} but the model knows {}×{}".format(height, width, *known)
        raise InputError(f"the image is {sizes}; --resize stretches it")
    return Preprocessing(resize=known).resize_and_crop(pixels)
