"""The damaged test sets as PNG and `.npz` files, for other tools."""

import os
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO

import numpy as np

from corruptbench.config.inputs import inputs_of
from corruptbench.config.schema import Row
from corruptbench.engine.disk import announce_disk
from corruptbench.engine.plan import Plan
from corruptbench.engine.rows import BoundRow
from corruptbench.engine.stages import Stages
from corruptbench.formats.exported import export_files
from corruptbench.formats.image.file import as_png
from corruptbench.images import FILE_SCALE, Array, squeezed
from corruptbench.io.atomic import replacing, write_whole
from corruptbench.io.destination import OutputFolder, require_writable
from corruptbench.io.exports import record_export
from corruptbench.report.text.escape import csv_text, for_csv, for_file_name

_BYTES_A_VALUE = 5  # a PNG and a float


def claim_export(path: Path, plan: Plan, overwrite: bool) -> OutputFolder:
    """The export's folder. It is refused now, before the work, if a file would be lost."""
    folder = OutputFolder(path, "export", inputs_of(plan.config), overwrite, export_files(path))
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
        _write_csv(new / "index.csv", ("folder", "corruption", "draw"), index)
    exported = {label for _, label, _ in index}
    recipes = {r.label: plan.bound(r).recipe for r in plan.config.rows if r.label in exported}
    record_export(folder.path, plan.data.test.classes.tolist(), recipes)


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
    settings, names = data.file_settings, _image_names(row)
    labels, masks = clean.classes[clean.labels], []

    def pixels() -> Iterator[Array]:
        """One pass over the row, which writes its pictures on the way."""
        for indices in row.chunks:
            damaged = row.source(number, indices).read()
            images = data.scale.denormalise(squeezed(damaged.images))
            for index, image, mask in zip(indices, images, damaged.mask, strict=True):
                write_whole(folder / "images" / names[index], as_png(settings.to_file(image)))
                write_whole(folder / "masks" / names[index], as_png(mask * FILE_SCALE.high))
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
    lines = [(f"images/{n}", label, f"masks/{n}") for n, label in zip(names, labels, strict=True)]
    _write_csv(folder / "labels.csv", ("path", "label", "mask"), lines)


def _write_array(stream: IO[bytes], count: int, chunks: Iterable[Array]) -> None:
    """As `numpy.save` would, but a chunk at a time."""
    for index, chunk in enumerate(map(np.ascontiguousarray, chunks)):
        if index == 0:
            header = np.lib.format.header_data_from_array_1_0(chunk)
            np.lib.format.write_array_header_1_0(
                stream, header | {"shape": (count, *chunk.shape[1:])}
            )
        stream.write(chunk.tobytes())


def _write_csv(path: Path, header: Sequence[str], lines: Iterable[Sequence[object]]) -> None:
    rows = ([for_csv(str(cell)) for cell in line] for line in [header, *lines])
    write_whole(path, csv_text(rows).encode())
