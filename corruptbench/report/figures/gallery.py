"""The figures that show images. Their names start with `images-`, so one rule can hide them."""

from collections.abc import Iterator, Sequence

import numpy as np

from corruptbench.config.schema import Row
from corruptbench.images import Array
from corruptbench.report.figures.canvas import Drawing
from corruptbench.report.figures.sheet import Block, sheet, size_for
from corruptbench.report.figures.tiles import framed, image_tile, mask_tile, score_levels
from corruptbench.report.results import Results
from corruptbench.report.text.escape import for_file_name

_MOST_CLASSES, _MOST_IMAGES = 25, 25  # across one sheet
_RESTORATION_TILES = 500


def gallery(results: Results) -> list[Drawing]:
    if not results.config.illustration.images:
        return []
    answered = [*restoration(results), *samples(results)] if results.predictions else []
    return [*answered, *class_pictures(results)]


def samples(results: Results) -> Iterator[Drawing]:
    """A block for each row, with a column for each class. With one class, a line for each row."""
    rows, test, wanted = results.illustrated_rows(), results.data.test, results.config.illustration
    classes = np.unique(test.labels)[: min(wanted.classes, _MOST_CLASSES)]
    each = min(wanted.images, _MOST_IMAGES)
    depth = min(each, int(np.bincount(test.labels)[classes].max()))
    size = size_for(test.shape, len(rows) * len(classes) * depth)

    def lines(row: Row) -> list[list[Array | None]]:
        images = results.rows[row.label]
        members = [np.flatnonzero(images.clean.labels == label)[:depth] for label in classes]
        wanted = np.concatenate(members)
        damaged: list[Array] = list(images.damaged(wanted).images) if len(wanted) else []
        tiles = {i: image_tile(image, size) for i, image in zip(wanted, damaged, strict=True)}
        return [
            [tiles[m[line]] if line < len(m) else None for m in members] for line in range(depth)
        ]

    names = test.classes[classes].tolist()
    if len(classes) == 1:
        across = [[line[0] for line in lines(row)] for row in rows]
        blocks, labels = [Block(f"Class {names[0]}", [], across)], [row.label for row in rows]
    else:
        blocks, labels = [Block(row.label, names, lines(row)) for row in rows], [""] * depth
    figure = sheet(blocks, size, [labels], _missing_pixels(results))
    yield Drawing("images-samples.png", "Test images as the methods see them.", figure)


def restoration(results: Results) -> Iterator[Drawing]:
    rows = results.illustrated_rows()
    restoring = {column for (_, column), runs in results.predictions.items() if runs[0][0].restores}
    columns = [column.label for column in results.config.columns if column.label in restoring]
    groups = [["test image", "corrupted", "true mask"]]
    groups += [[f"{column} restored", f"{column} mask"] for column in columns]
    lines = len(rows) * sum(map(len, groups))
    most = max(len(results.rows[row.label].shown) for row in rows)
    count = min(most, max(3, _RESTORATION_TILES // lines))
    size = size_for(results.data.test.shape, lines * count)
    blocks = [_restorations(results, row, columns, count, size) for row in rows]
    key = "Amber marks damaged pixels. "
    caption = "Test images and their corrupted copies, with the true mask."
    if columns:
        key += "A red frame marks an image that the method labelled wrongly. "
        caption = caption.removesuffix(".") + ", and what each method inferred."
    figure = sheet(blocks, size, groups, key + _missing_pixels(results))
    yield Drawing("images-restoration.png", caption, figure)


def class_pictures(results: Results) -> Iterator[Drawing]:
    """A figure for each title, with the columns that draw it stacked."""
    titles = dict.fromkeys(title for drawn in results.pictures.values() for title in drawn)
    classes = results.data.test.classes
    names = classes[:_MOST_CLASSES].tolist()
    cut = f"The first {len(names)} of {len(classes)} classes." * (len(names) < len(classes))
    taken = {"images-samples.png", "images-restoration.png"}
    for title in titles:
        stacks = {c: drawn[title] for c, drawn in results.pictures.items() if title in drawn}
        lines = [line[: len(names)] for stack in stacks.values() for line in stack]
        size = size_for(lines[0].shape[1:], len(lines) * len(names))
        block = Block(title, names, [[image_tile(image, size) for image in line] for line in lines])
        groups = [[column, *[""] * (len(stack) - 1)] for column, stack in stacks.items()]
        name, copy = f"images-{for_file_name(title)}.png", 1
        while name in taken:
            copy += 1
            name = f"images-{for_file_name(title)}-{copy}.png"
        taken.add(name)
        yield Drawing(name, f"{title}, for each class.", sheet([block], size, groups, cut))


def _restorations(
    results: Results, row: Row, columns: Sequence[str], count: int, size: tuple[int, int]
) -> Block:
    test, _, kept, read = results.rows[row.label]
    count = min(count, len(kept))
    shown = kept[np.arange(count) * len(kept) // count]
    damaged = read(shown)
    lines = [
        [image_tile(image, size) for image in test.take(shown).read()],
        [image_tile(image, size) for image in damaged.images],
        [mask_tile(mask, size) for mask in damaged.mask],
    ]
    stored = np.searchsorted(np.sort(kept), shown)
    for column in columns:
        runs = results.runs(row.label, column)
        if not runs or not (draw := runs[0]).restores:
            lines += [[], []]
            continue
        restored = [image_tile(image, size) for image in draw.shown_restored[stored]]
        right = draw.labels[shown] == test.labels[shown]
        lines.append([t if ok else framed(t) for t, ok in zip(restored, right, strict=True)])
        scores = draw.shown_corruption[stored] if len(draw.shown_corruption) else np.empty(0)
        lines.append([mask_tile(level, size) for level in score_levels(scores)])
    return Block(row.label, [], lines)


def _missing_pixels(results: Results) -> str:
    first = results.data.test.take(slice(64)).read()
    return "Light blue pixels are missing." if np.isnan(first).any() else ""
