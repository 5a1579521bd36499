"""Which test image each of someone's damaged images was made from."""

from collections.abc import Iterator
from pathlib import PurePosixPath

import numpy as np

from corruptbench.datasets.base import Dataset
from corruptbench.errors import InputError
from corruptbench.formats.base import Raw
from corruptbench.images import Array, Images
from corruptbench.io.labels import class_indices

UNMATCHED = -1


def originals(raw: Raw, data: Dataset) -> Array:
    """Each image's index in the whole test set: by the first pairing that the labels bear out."""
    test = data.whole_test
    pairings = list(_pairings(raw, data))
    if not pairings:
        raise InputError(
            f"{raw.path}: {len(raw):,} images, but the test set has {len(test):,}. "
            "A benchmark's file with several severities is read by `suite`, with a `path`"
        )
    agreeing = (found for found in pairings if not len(_disagreements(raw, found, test)))
    return checked(raw, next(agreeing, pairings[0]), test)


def checked(raw: Raw, found: Array, test: Images) -> Array:
    if len(wrong := _disagreements(raw, found, test)):
        row, original = wrong[0], found[wrong[0]]
        name = str(test.ids[original])
        which = f"{original + 1:,}" if name.isdecimal() else name
        raise InputError(
            f"{raw.place(row)}: its label is {str(raw.labels[row])!r}, but that of the test image "
            f"{which} is {str(test.classes[test.labels[original]])!r}; {len(wrong):,} of "
            f"{len(raw):,} labels disagree. Were they made from this test set, in its order?"
        )
    return found


def by_name(raw: Raw, test: Images) -> Array:
    """By the path within the folder, or by as much of its end as the two share. Suffixes differ."""
    best = np.full(len(raw), UNMATCHED)
    if np.char.isdecimal(raw.ids).all() or np.char.isdecimal(test.ids).all():
        return best
    theirs, ours = ([PurePosixPath(name) for name in ids.tolist()] for ids in (raw.ids, test.ids))
    for name_of in (str, _without_suffix, lambda p: (p.parent.name, p.stem), lambda p: p.stem):
        index = {name_of(path): position for position, path in enumerate(ours)}
        names = list(map(name_of, theirs))
        if len(index) == len(ours) and len(set(names)) == len(names):
            found = np.array([index.get(name, UNMATCHED) for name in names])
            best = max(best, found, key=lambda some: np.count_nonzero(some != UNMATCHED))
        if UNMATCHED not in best:
            break
    return best


def _without_suffix(path: PurePosixPath) -> str:
    return str(path).removesuffix(path.suffix)


def _pairings(raw: Raw, data: Dataset) -> Iterator[Array]:
    """The surest first."""
    whole, kept = np.arange(len(data.whole_test)), data.test_positions
    named = by_name(raw, data.whole_test)
    matches = np.count_nonzero(named != UNMATCHED)
    if matches == min(len(raw), len(whole)):
        yield named
        return
    if matches:  # or else the names only happen to overlap, as when one set counts from 1
        yield from [whole, named] if len(raw) == len(whole) else [named]
        return
    stems = [PurePosixPath(name).stem for name in raw.ids.tolist()]
    numbers = [np.arange(len(raw))]
    if all(stem.isdecimal() and len(stem) < 10 for stem in stems):  # as an export names its files
        numbers.insert(0, np.array(list(map(int, stems))))
    for order in filter(lambda order: len(np.unique(order)) == len(order), numbers):
        # Images that were made under `test_limit` count the images that it keeps.
        fitting = [among[order] for among in (whole, kept) if order.max() < len(among)]
        if len(raw) == len(kept) and len(fitting) == 2:
            fitting.reverse()
            if not raw.labels[0] and (fitting[0] != fitting[1]).any():
                raise InputError(
                    f"{raw.path}: its {len(raw):,} images may be the test set's first, or those "
                    "that `test_limit` keeps; save their labels beside them"
                )
        yield from fitting


def _disagreements(raw: Raw, found: Array, test: Images) -> Array:
    if not raw.labels[0]:
        return np.empty(0, dtype=int)
    classes = class_indices(raw.labels.tolist(), test.classes.tolist())
    return np.flatnonzero((found != UNMATCHED) & (classes != test.labels[found]))
