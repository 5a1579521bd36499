"""The damaged test sets as PNG and `.npz` files, for other tools."""

import csv
import io
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO

import numpy as np

from corruptbench.corruptions.base import Damaged
from corruptbench.engine.disk import announce_disk
from corruptbench.engine.rows import BoundRow, ReadBlock
from corruptbench.engine.stages import Stages
from corruptbench.formats.image.file import FILE_SCALE, as_png
from corruptbench.images import Array, squeezed
from corruptbench.io.atomic import replacing, write_whole
from corruptbench.io.exports import record_export
from corruptbench.report.escape import for_csv, for_file_name

_BYTES_A_VALUE = 5  # a PNG and a float


def export(stages: Stages, folder: Path) -> None:
    """A folder for each draw of each row that was computed, and `index.csv` to list them."""
    plan = stages.plan
    values = sum(int(np.prod(plan.bound(row).clean.pixels.shape)) for row, _ in plan.draws())
    announce_disk("the export", values * _BYTES_A_VALUE, folder)
    index: dict[str, tuple[str, int]] = {}
    for row, number in plan.draws():
        if not stages.failures.keys().isdisjoint(plan.bound(row).blocks(number)):
            continue
        name = for_file_name(row.label) + (f"_draw{number + 1}" if number else "")
        while name in index:
            name += "_"
        _write_set(folder / name, plan.bound(row), number, stages.outputs.block)
        index[name] = row.label, number + 1
    lines = [(name, *about) for name, about in index.items()]
    _write_csv(folder / "index.csv", ("folder", "corruption", "draw"), lines)
    exported = {label for label, _ in index.values()}
    recipes = {r.label: plan.bound(r).recipe for r in plan.config.rows if r.label in exported}
    record_export(folder, plan.data.test.classes.tolist(), recipes)


def _write_set(folder: Path, row: BoundRow, number: int, read_block: ReadBlock) -> None:
    data, clean = row.data, row.clean
    settings, digits = data.file_settings, len(str(len(data.test) - 1))
    names = [f"{position:0{digits}}.png" for position in row.positions]
    labels, masks = clean.classes[clean.labels], []

    def pixels() -> Iterator[Array]:
        """One pass over the row, which writes its pictures on the way."""
        for rows in row.chunks:
            damaged: Damaged = row.piece(number, rows, read_block).read()
            images = data.scale.denormalise(squeezed(damaged.images))
            for index, image, mask in zip(rows, images, damaged.mask, strict=True):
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
    text = io.StringIO()
    rows = ([for_csv(str(cell)) for cell in line] for line in [header, *lines])
    csv.writer(text, lineterminator="\n").writerows(rows)
    write_whole(path, text.getvalue().encode())
