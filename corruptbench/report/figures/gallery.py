"""The figures that show images. Their names start with `images-`, so one rule can hide them."""

from collections.abc import Iterator, Sequence

import numpy as np

from corruptbench.config.schema import Illustration, Row
from corruptbench.images import Array, Images
from corruptbench.report.figures.canvas import Drawing
from corruptbench.report.figures.sheet import Block, sheet, size_for
from corruptbench.report.figures.tiles import damage_scale, framed, image_tile, mask_tile
from corruptbench.report.results import Results
from corruptbench.report.text.escape import for_file_name

_MOST_CLASSES, _MOST_IMAGES = 25, 25  # across one sheet
_RESTORATION_TILES = 500
_PIXELS_DRAWN = 4_000_000  # for one sheet by default, since each image is damaged again for it


def gallery(results: Results) -> list[Drawing]:
    if not results.config.illustration.images:
        return []
    answered = [*restoration(results), *samples(results)] if results.predictions else []
    return [*answered, *class_pictures(results)]


def samples(results: Results) -> Iterator[Drawing]:
    """A block for each row, with a column for each class. With one class, a line for each row."""
    rows, wanted = results.illustrated_rows(), results.config.illustration
    across, shape = min(wanted.classes, _MOST_CLASSES), results.data.test.shape
    depth = min(wanted.images, _MOST_IMAGES)
    if (wanted.classes, wanted.images) == (Illustration.classes, Illustration.images):
        each_row = _affordable(shape) // len(rows)
        across, depth = min(across, max(4, each_row)), min(depth, max(1, each_row // across))
    # Each row shows its own first classes: under a budget, it may lack the others'.
    members = {
        row.label: _first_images(results.rows[row.label].clean, across, depth) for row in rows
    }
    depth = max(len(images) for by_class in members.values() for images in by_class.values())
    size = size_for(shape, depth * sum(map(len, members.values())))
    blocks = []
    for row, by_class in members.items():
        read = iter(results.rows[row].damaged(np.concatenate(list(by_class.values()))).images)
        tiles = [[image_tile(next(read), size) for _ in images] for images in by_class.values()]
        lines = [[own[i] if i < len(own) else None for own in tiles] for i in range(depth)]
        blocks.append(Block(row, list(by_class), lines))
    labels = [""] * depth
    if len(names := {name for block in blocks for name in block.labels}) == 1:
        labels = [block.heading for block in blocks]
        lines = [[line[0] for line in block.lines] for block in blocks]
        blocks = [Block(f"Class {names.pop()}", [], lines)]
    figure = sheet(blocks, size, [labels], missing_pixels(results))
    yield Drawing("images-samples.png", "Test images as the methods see them.", figure)


def restoration(results: Results) -> Iterator[Drawing]:
    rows = results.illustrated_rows()
    restoring = {column for (_, column), runs in results.predictions.items() if runs[0][0].restores}
    columns = [column.label for column in results.config.columns if column.label in restoring]
    # Where most damage is everywhere, as in the public suites, the masks are not worth a line.
    first = (results.rows[row.label] for row in rows)
    masks = [images.damaged(images.shown[:1]).mask for images in first]
    has_place = bool(np.mean([mask.any() and not mask.all() for mask in masks]) >= 1 / 3)
    groups = [["test image", "corrupted", *["true mask"] * has_place]]
    groups += [[f"{column} restored", f"{column} mask"] for column in columns]
    lines = len(rows) * sum(map(len, groups))
    shape = results.data.test.shape
    most = max(len(results.rows[row.label].shown) for row in rows)
    count = min(most, max(3, min(_RESTORATION_TILES // lines, _affordable(shape) // len(rows))))
    size = size_for(shape, lines * count)
    blocks = [_restorations(results, row, columns, count, size, has_place) for row in rows]
    key = "Amber marks damaged pixels. " * (has_place or bool(columns))
    key += "A red frame marks an image that the method labelled wrongly. " * bool(columns)
    caption = f"Test images and their corrupted copies{', with each repair' * bool(columns)}."
    figure = sheet(blocks, size, groups, key + missing_pixels(results))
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
    results: Results,
    row: Row,
    columns: Sequence[str],
    count: int,
    size: tuple[int, int],
    masks: bool,
) -> Block:
    test, _, kept, read = results.rows[row.label]
    count = min(count, len(kept))
    shown = kept[np.arange(count) * len(kept) // count]
    damaged = read(shown)
    lines = [
        [image_tile(image, size) for image in test.take(shown).read()],
        [image_tile(image, size) for image in damaged.images],
    ]
    if masks:
        lines.append([mask_tile(mask, size) for mask in damaged.mask])
    for column in columns:
        runs = results.runs(row.label, column)
        if not runs or not (draw := runs[0]).restores:
            lines += [[], []]
            continue
        stored = np.cumsum(draw.is_shown)[shown] - 1
        restored = [image_tile(image, size) for image in draw.shown_restored[stored]]
        right = draw.labels[shown] == test.labels[shown]
        lines.append([t if ok else framed(t) for t, ok in zip(restored, right, strict=True)])
        levels = damage_scale(results, row.label, column).levels(draw.shown_corruption[stored])
        lines.append([mask_tile(level, size) for level in levels])
    return Block(row.label, [], lines)


def _first_images(images: Images, classes: int, each: int) -> dict[str, Array]:
    first = np.unique(images.labels)[:classes]
    return {str(images.classes[c]): np.flatnonzero(images.labels == c)[:each] for c in first}


def _affordable(shape: tuple[int, ...]) -> int:
    return _PIXELS_DRAWN // (shape[0] * shape[1])


def missing_pixels(results: Results) -> str:
    test = results.data.test
    first = test.take(slice(min(64, 1 + _affordable(test.shape) // 20))).read()
    return "Light blue pixels are missing." if np.isnan(first).any() else ""
