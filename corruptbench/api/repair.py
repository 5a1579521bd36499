"""Repairing the user's image files with a saved model. Each keeps its name, size and depth."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import starmap, zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np

from corruptbench.api.inputs import Target, below_common_folder, claim_all, files_of, is_folder
from corruptbench.columns.base import Chunk
from corruptbench.errors import InputError
from corruptbench.executors.local import usable_cores
from corruptbench.formats.image.file import as_png
from corruptbench.formats.rewriting.editing import Editable, open_editable
from corruptbench.images import BLACK, FILE_SCALE, WHITE, Array, PixelScale
from corruptbench.methods.repair.tiles import RepairImages, RepairTiles, tiled
from corruptbench.repairs.blind import PretrainedRepair
from corruptbench.store.model_file import ClassifierFile, read_model


class Job(NamedTuple):
    source: Path
    repaired: Target
    damage: Target | None


class FileRepair(NamedTuple):
    repair: RepairTiles
    channels: int | None  # None where it takes either

    @classmethod
    def of(cls, model: Path | None) -> "FileRepair":
        """With no model file, the pretrained repairer."""
        saved = read_model(model) if model else None
        if repair := saved.repair if saved else PretrainedRepair():
            return cls(repair.open_tiled(usable_cores()), repair.channels)
        assert model and isinstance(saved, ClassifierFile)
        return cls(tiled(_by_classifier(model, saved)), saved.column.domain.channels)

    def perform(self, job: Job, scale: PixelScale | None) -> str | None:
        """Write the job's files, or else give the cause."""
        try:
            if is_folder(job.source):
                raise InputError("the folder holds no image files")
            file = open_editable(job.source, scale)
            damage = np.empty(file.shape[:2] if job.damage else (0, 0), np.uint8)
            job.repaired.write(file.with_tiles(self._tiles(file, damage)))
            if job.damage is not None:
                job.damage.write(as_png(damage))
        except (OSError, ValueError, MemoryError) as error:
            return f"{job.source}: {str(error).removeprefix(f'{job.source}: ')}"
        return None

    def _tiles(self, file: Editable, damage: Array) -> Iterator[tuple[slice, slice, Array]]:
        """The repaired tiles. Each one's map of the damage goes into `damage` on the way."""
        height, width, stored = file.shape
        channels = self.channels or stored
        if channels == 1 and file.is_colour:
            raise InputError("it is in colour, but the model knows grey images")

        def read(rows: slice, columns: slice) -> Array:
            """A grey picture has as many equal channels as the model takes."""
            region = file.read(rows, columns)[None]
            return region if stored == channels else region[..., :1].repeat(channels, axis=3)

        for rows, columns, repaired, found in self.repair(read, height, width):
            if damage.size:
                damage[rows, columns] = np.rint(FILE_SCALE.high * found[0].clip(0, 1))
            yield rows, columns, repaired[0]


def plan_jobs(
    model: Path | None, paths: Sequence[Path], out: Path, maps: Path | None, overwrite: bool
) -> list[Job]:
    """One for each file. If any would replace a file that it may not, all are refused."""
    files = files_of(paths, [out, maps] if maps else [out])
    named = zip(below_common_folder(paths, files), files, strict=True)
    once = {(str(name), os.path.realpath(file)): file for name, file in named}
    names, inputs = [name for name, _ in once], [*filter(None, [model]), *paths, *files]
    repairs = claim_all(out, names, inputs, overwrite)
    damage = claim_all(maps, [f"{n}.damage.png" for n in names], inputs, overwrite) if maps else []
    places = Counter(os.path.realpath(target.path) for target in repairs + damage)
    if twice := [place for place, count in places.items() if count > 1]:
        raise InputError(f"two files would be written to {twice[0]}")
    return list(starmap(Job, zip_longest(once.values(), repairs, damage)))


def _by_classifier(path: Path, saved: ClassifierFile) -> RepairImages:
    """Robust and VB repair an image as one of their classes, so only at their own size."""
    if not (column := saved.column.open()).restores:
        raise InputError(
            f"{path} holds a method that does not repair images; "
            "`corruptbench train-repairer` writes a model that does"
        )
    instead = "`corruptbench classify --restored DIR`"
    if saved.files.normalise:
        raise InputError(f"{path} normalises each image, which changes its greys; use {instead}")

    def repair(images: Array) -> tuple[Array, Array]:
        if cause := saved.column.wrong_size((images.shape[1], images.shape[2])):
            raise InputError(f"{cause}; {instead} can resize it")
        answer, _ = column.answer(Chunk.of(saved.levels.normalise(images).clip(BLACK, WHITE)))
        assert answer.restored is not None
        repaired = saved.levels.denormalise(answer.restored)
        return repaired, np.abs(repaired - images).mean(axis=3) / (WHITE - BLACK)

    return repair
