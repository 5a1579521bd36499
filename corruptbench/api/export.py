"""The damaged test sets as PNG and `.npz` files, for other tools."""

import io
import os
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image

from corruptbench.config.inputs import inputs_of
from corruptbench.config.schema import Row
from corruptbench.datasets.base import Dataset
from corruptbench.engine.disk import announce_disk
from corruptbench.engine.plan import Plan
from corruptbench.engine.rows import BoundRow
from corruptbench.engine.stages import Stages
from corruptbench.formats.image.file import as_png
from corruptbench.images import FILE_SCALE, Array, squeezed
from corruptbench.io.atomic import replacing, write_whole
from corruptbench.io.destination import OutputFolder, require_writable
from corruptbench.io.exports import record_export
from corruptbench.report.text.escape import csv_text, for_csv, for_file_name

_BYTES_A_VALUE = 5  # a PNG and a float


def claim_export(path: Path, plan: Plan, overwrite: bool) -> OutputFolder:
    """The export's folder. It is refused now, before the work, if a file would be lost."""
    unlisted = [] if (path / ".corruptbench-export").exists() else list(_unedited(path, plan))
    folder = OutputFolder(path, "export", inputs_of(plan.config), overwrite, unlisted)
    folder.claim([path / "index.csv", *folder.earlier_files()])
    for name, (row, _) in _folder_names(plan).items():
        require_writable(path / name / "arrays.npz")
        if Path(os.path.realpath(path / name)).exists():
            names = _image_names(plan.bound(row))
            pictures = [f"{kind}/{each}" for kind in ("images", "masks") for each in names]
            folder.claim(path / name / file for file in ["arrays.npz", "labels.csv", *pictures])
    folder.protect(plan.image_files())
    return folder


def export(stages: Stages, folder: OutputFolder) -> None:
    """A folder for each draw of each row that was computed, and `index.csv` to list them."""
    plan, index = stages.plan, []
    values = sum(int(np.prod(plan.bound(row).clean.pixels.shape)) for row, _ in plan.draws())
    folder.remove_unfinished()
    announce_disk("the export", values * _BYTES_A_VALUE, folder.path)
    with folder.replaced() as new:
        for name, (row, number) in _folder_names(plan).items():
            if stages.can_draw(row):
                _write_set(new / name, plan.bound(row), number)
                index.append((name, row.label, number + 1))
        lines = ((name, for_csv(label), draw) for name, label, draw in index)
        write_whole(
            new / "index.csv", csv_text([("folder", "corruption", "draw"), *lines]).encode()
        )
    exported = {label for _, label, _ in index}
    recipes = {r.label: plan.bound(r).recipe for r in plan.config.rows if r.label in exported}
    record_export(folder.path, plan.data.test.classes.tolist(), recipes)


def _unedited(export: Path, plan: Plan) -> Iterator[Path]:
    """The files of an export without a list, as 0.1 wrote it, that agree with its own arrays."""
    with suppress(OSError, ValueError, LookupError, zipfile.BadZipFile):
        index = (export / "index.csv").read_text("utf-8")
        if not index.startswith("folder,corruption,draw\n"):
            return
        yield export / "index.csv"
        for folder in (export / name for name in re.findall(r"(?m)^([\w-]+),.*,\d+$", index)):
            listing = (folder / "labels.csv").read_bytes()
            names = re.findall(r"(?m)^images/(\d+\.png),", listing.decode())
            with np.load(folder / "arrays.npz") as arrays:
                if listing == _listing(names, arrays["labels"]):
                    yield from (folder / "labels.csv", folder / "arrays.npz")
                for name, image, mask in zip(names, arrays["images"], arrays["masks"], strict=True):
                    for path, png in _pictures(folder, name, image, mask, plan.data).items():
                        with suppress(OSError):
                            found, ours = (
                                np.asarray(Image.open(f)) for f in (path, io.BytesIO(png))
                            )
                            if np.array_equal(found, ours):
                                yield path


def _folder_names(plan: Plan) -> dict[str, tuple[Row, int]]:
    draws: dict[str, tuple[Row, int]] = {}
    for row, number in plan.draws():
        name = for_file_name(row.label) + (f"_draw{number + 1}" if number else "")
        while name in draws:
            name += "_"
        draws[name] = row, number
    return draws


def _image_names(row: BoundRow) -> list[str]:
    digits = len(str(len(row.data.test) - 1))
    return [f"{position:0{digits}}.png" for position in row.positions]


def _write_set(folder: Path, row: BoundRow, number: int) -> None:
    data, clean = row.data, row.clean
    names = _image_names(row)
    labels, masks = clean.classes[clean.labels], []

    def pixels() -> Iterator[Array]:
        """One pass over the row, which writes its pictures on the way."""
        for indices in row.chunks:
            damaged = row.source(number, indices).read()
            images = data.scale.denormalise(squeezed(damaged.images))
            for index, image, mask in zip(indices, images, damaged.mask, strict=True):
                for path, png in _pictures(folder, names[index], image, mask, data).items():
                    write_whole(path, png)
            masks.append(np.packbits(damaged.mask, axis=2))
            yield images

    with (
        replacing(folder / "arrays.npz") as temporary,
        zipfile.ZipFile(temporary, "w") as archive,
    ):
        unpacked = (np.unpackbits(m, axis=2, count=clean.shape[1]).view(bool) for m in masks)
        arrays: dict[str, Iterable[Array]] = {"images": pixels(), "masks": unpacked}
        arrays |= {"labels": [labels]} | ({"groups": [clean.groups]} if data.has_groups else {})
        for name, chunks in arrays.items():
            # The images stay uncompressed, so that a stored row can map them in place.
            archive.compression = zipfile.ZIP_STORED if name == "images" else zipfile.ZIP_DEFLATED
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                _write_array(member, len(clean), chunks)
    write_whole(folder / "labels.csv", _listing(names, labels))


def _pictures(
    folder: Path, name: str, image: Array, mask: Array, data: Dataset
) -> dict[Path, bytes]:
    return {
        folder / "images" / name: as_png(data.file_settings.to_file(image)),
        folder / "masks" / name: as_png(mask * FILE_SCALE.high),
    }


def _listing(names: Sequence[str], labels: Array) -> bytes:
    lines = (
        (f"images/{n}", for_csv(str(x)), f"masks/{n}") for n, x in zip(names, labels, strict=True)
    )
    return csv_text([("path", "label", "mask"), *lines]).encode()


def _write_array(stream: IO[bytes], count: int, chunks: Iterable[Array]) -> None:
    """As `numpy.save` would, but a chunk at a time."""
    for index, chunk in enumerate(map(np.ascontiguousarray, chunks)):
        if index == 0:
            header = np.lib.format.header_data_from_array_1_0(chunk)
            np.lib.format.write_array_header_1_0(
                stream, header | {"shape": (count, *chunk.shape[1:])}
            )
        stream.write(chunk.tobytes())
