"""Labelling the user's own image files with a saved model, a batch at a time."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from corruptbench.api.inputs import Input, Target, follow, gather, is_folder, repairs_folder
from corruptbench.columns.base import Chunk
from corruptbench.columns.fitted import OpenColumn
from corruptbench.errors import InputError
from corruptbench.formats.image.file import as_png, read_picture
from corruptbench.formats.preprocessing import is_colour
from corruptbench.images import BLACK, FILE_SCALE, WHITE, Array, grey
from corruptbench.io.resizing import resized
from corruptbench.report.text.escape import for_csv
from corruptbench.store.model_file import ClassifierFile, read_classifier

# A pixel counts as damaged if its repair moves it by over a quarter of black to white.
_MATERIAL_CHANGE = (WHITE - BLACK) / 4
_BATCH_IMAGES, _BATCH_VALUES = 512, 1 << 22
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


class _Read(NamedTuple):
    item: Input
    image: Array = np.empty(0)  # (height, width, channels), as the data set would hold it
    is_deep: bool = False  # its file has more than 8 bits a pixel
    error: str = ""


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
    saved = read_classifier(model_path)
    column = saved.column.open()
    if restored is not None and not column.restores:
        raise InputError(f"--restored: {model_path} holds a method that does not repair images")
    if reject is not None and not column.model.can_reject:
        raise InputError(
            f"--reject: the probabilities of {model_path} stay near 1 on noise and blanks, so no "
            "threshold would catch them; save a model of the kind `robust`, `photo` or `svm`"
        )
    folder = repairs_folder(restored, [model_path], overwrite) if restored else None
    named = [gather(paths, restored, model_path, overwrite)] if paths else []
    answers = chain.from_iterable(
        map(_Classifier(saved, column, resize).answers, chain(named, follow(lines, folder)))
    )
    return answers if reject is None else (answer.unless_doubtful(reject) for answer in answers)


@dataclass(frozen=True)
class _Classifier:
    saved: ClassifierFile
    column: OpenColumn
    stretch: bool

    def answers(self, items: Sequence[Input]) -> Iterator[Answer]:
        for shape, run in groupby(map(self._read, items), lambda read: read.image.shape):
            if not all(shape):
                yield from (Answer(str(read.item.path), error=read.error) for read in run)
                continue
            size = int(np.clip(_BATCH_VALUES // np.prod(shape), 1, _BATCH_IMAGES))
            while batch := list(islice(run, size)):
                yield from self._answer_batch(batch)

    def _answer_batch(self, batch: Sequence[_Read]) -> Iterator[Answer]:
        images = np.stack([read.image for read in batch])
        found, _ = self.column.answer(Chunk.of(images))
        before = self.column.restored_frame.give(images)
        errors = (
            np.zeros(len(batch)) if found.error_probability is None else found.error_probability
        )
        for index, (item, _, is_deep, _) in enumerate(batch):
            label = str(self.saved.column.domain.classes[found.labels[index]])
            answer = Answer(str(item.path), label, f"{1 - errors[index]:.4f}")
            if found.familiarity is not None:
                answer = answer._replace(familiarity=f"{found.familiarity[index]:.4f}")
            if found.restored is not None:
                changed = ~(np.abs(found.restored[index] - before[index]) <= _MATERIAL_CHANGE)
                answer = answer._replace(damaged=f"{changed.mean():.3f}")
                if item.restored is not None:
                    pixels = FILE_SCALE.denormalise(
                        self.saved.levels.denormalise(found.restored[index])
                    )
                    content = as_png(
                        pixels if is_colour(before[index], 0.02) else grey(pixels), is_deep
                    )
                    answer = answer._replace(error=_write(item.restored, content))
            yield answer

    def _read(self, item: Input) -> _Read:
        try:
            if item.refusal or is_folder(item.path):
                raise InputError(item.refusal or "the folder holds no image files")
            return _Read(item, *self._as_in_data_set(item.path))
        except InputError as error:
            return _Read(item, error=str(error).removeprefix(f"{item.path}: "))

    def _as_in_data_set(self, path: Path) -> tuple[Array, bool]:
        column, (file_scale, steps, normalise) = self.saved.column, self.saved.files
        picture = read_picture(path, steps.colour)
        if not column.takes_nan and np.isnan(picture.pixels).any():
            raise InputError("it has missing (NaN) pixels, which the model cannot take")
        size = steps.size_after(picture.pixels.shape[:2], path)
        pixels = steps.resize_and_crop(picture.pixels)
        if cause := column.wrong_size(size, column.input):
            if not self.stretch:
                raise InputError(f"{cause}; --resize stretches it")
            pixels = resized(pixels, column.domain.shape)
        image = FILE_SCALE.normalise(pixels.astype(np.float32))
        # Such as 12 bits in a 16-bit file. An 8-bit file has one scale, and may simply be dark.
        if (
            picture.is_deep
            and not normalise
            and column.domain.scale.is_foreign(file_scale.denormalise(image))
        ):
            raise InputError("its pixels are on another scale than the training images'")
        return self.saved.from_files.at_any_size().give(image[None])[0], picture.is_deep


def _write(target: Target, content: bytes) -> str:
    """Why the repair could not be written, if so. That costs its own row alone."""
    try:
        target.write(content)
    except InputError as error:
        return str(error)
    except OSError as error:
        return f"its repair cannot be written to {target.path}: {error.strerror}"
    return ""
