"""Which of the data set's classes each of a network's outputs stands for."""

import json
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from corruptbench.columns.base import NO_CLASS
from corruptbench.columns.networks import imagenet
from corruptbench.errors import InputError
from corruptbench.images import Array, Domain
from corruptbench.io.table import read_cells, read_lines


@dataclass(frozen=True)
class ClassNames:
    """A network may know more classes than the data set has; answering one of those is wrong."""

    listed: tuple[int, ...] | None = None  # each output's label; None for the data set's order
    may_have_header: bool = False
    # Without a list: the one for a network with ImageNet's many outputs, or why there is none.
    if_imagenet: tuple[int, ...] | str = ""
    indices: tuple[int, ...] = ()  # or each class's output, however many others there are

    @classmethod
    def stated(
        cls, classes: Sequence[str | int] | Path | None, domain: Domain, own: Sequence[str] = ()
    ) -> Self:
        """By the setting `classes`, or else by the network's `own` names."""
        if classes is None:
            return cls._carried(own, domain)
        if classes == "sorted":  # as text, which is how torchvision's ImageFolder numbers them
            return cls(tuple(np.argsort(domain.classes).tolist()))
        if classes == "imagenet":
            return cls(_matched(imagenet.imagenet_names(), domain, "ImageNet"))
        if classes == "indices":
            if not np.char.isdecimal(domain.classes).all():
                raise InputError("`classes: indices` needs classes that are numbers from 0")
            return cls(indices=tuple(map(int, domain.classes)))
        if not isinstance(classes, Path):
            return cls(_matched([[str(name)] for name in classes], domain, "`classes`"))
        listed = _matched(_read(classes), domain, str(classes))
        return cls(listed, classes.suffix.lower() in (".csv", ".tsv") and listed[0] == NO_CLASS)

    @classmethod
    def _carried(cls, names: Sequence[str], domain: Domain) -> Self:
        """From the names that a network carries. `LABEL_0` and the like say nothing."""
        entries = [[name, name.partition(",")[0]] for name in names]
        usual = imagenet.imagenet_names()
        if [_plain(entry[1]) for entry in entries] == [_plain(entry[0]) for entry in usual]:
            entries = [own + more for own, more in zip(entries, usual, strict=True)]
        if not set(map(_plain, domain.classes)).isdisjoint(_plain(n) for e in entries for n in e):
            return cls(_matched(entries, domain, "the network's own list (`classes` replaces it)"))
        try:
            return cls(if_imagenet=_matched(usual, domain, "ImageNet"))
        except InputError as error:
            return cls(if_imagenet=str(error))

    def labels(self, outputs: int, domain: Domain) -> Array:
        has_background = outputs == imagenet.CLASSES + 1  # first, as TensorFlow's networks have it
        is_imagenets = outputs - has_background == imagenet.CLASSES
        listed = self.if_imagenet if self.listed is None else self.listed
        if is_imagenets and isinstance(listed, tuple) and len(listed) == imagenet.CLASSES:
            return np.array([NO_CLASS] * has_background + list(listed))
        if self.indices and max(self.indices) < outputs:
            labels = np.full(outputs, NO_CLASS)
            labels[list(self.indices)] = np.arange(len(self.indices))
            return labels
        if self.listed is None:
            if outputs == 1 and len(domain.classes) == 2:
                raise InputError(
                    "the network has one output, but each class needs its own: for a logit z, "
                    "return [0, z]"
                )
            if outputs != len(domain.classes):
                why = f", and {self.if_imagenet}" if is_imagenets and self.if_imagenet else ""
                raise InputError(
                    f"the network has {outputs:,} classes, but the data set has "
                    f"{len(domain.classes):,}{why}; name the network's, in its order, with "
                    "`classes`"
                )
            return np.arange(outputs)
        if len(self.listed) - outputs not in (0, int(self.may_have_header)):
            raise InputError(
                f"the network has {outputs:,} classes, but `classes` lists {len(self.listed):,}"
            )
        return np.array(self.listed[-outputs:])


def _read(path: Path) -> list[list[str]]:
    """Each class's names: a line's cells, the line or its parts, or a JSON entry's."""
    if path.suffix.lower() in (".csv", ".tsv"):
        table = list(read_cells(path, separators="\t;|,")[1])
        titles = next((at for at, line in enumerate(table) if line.filled > 1), 0)
        has_columns = all(line.filled > 1 for line in table[titles:]) and 2 * titles < len(table)
        return [line.cells for line in table[titles * has_columns :]]
    lines = [line.rstrip("\n") for line in read_lines(path) if line.strip(" ,;\t\n")]
    if path.suffix.lower() != ".json":
        return [[line, line.split()[0], line.split(maxsplit=1)[-1]] for line in lines]
    try:
        items = _in_order(json.loads("\n".join(read_lines(path))))
        return [list(map(str, item if isinstance(item, list) else [item])) for item in items]
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path}: not a list of classes, numbered from 0 ({error})") from None


def _in_order(found: Any) -> Any:
    """From a list, a mapping of numbers to names, or one of names to numbers."""
    if not isinstance(found, dict):
        return found
    if all(isinstance(number, int) for number in found.values()):
        found = {str(number): name for name, number in found.items()}
    return [found[str(number)] for number in range(len(found))]


def _matched(entries: list[list[str]], domain: Domain, place: str) -> tuple[int, ...]:
    """By the one way of naming, among the entries' fields, that has all the data set's classes."""
    classes = domain.classes.tolist()
    spell = _plain if len(set(map(_plain, classes))) == len(classes) else str
    known = {spell(name): label for label, name in enumerate(classes)}
    readings = [
        tuple(known.get(spell(name), NO_CLASS) for name in field)
        for field in zip(*entries, strict=False)
    ]
    lacking = [sorted(set(range(len(classes))) - set(reading)) for reading in readings]
    whole = {reading for reading, absent in zip(readings, lacking, strict=True) if not absent}
    if not whole:
        absent = min(lacking, key=len, default=[0])
        others = f", nor {len(absent) - 1:,} more" if absent[1:] else ""
        raise InputError(
            f"{place} does not have the data set's class {classes[absent[0]]!r}{others}"
        )
    if len(whole) > 1:  # where classes are numbers, a column that counts the lines names them too
        whole = {r for r in whole if [n for n in r if n != NO_CLASS] != list(range(len(classes)))}
    if len(whole) != 1:
        raise InputError(f"{place} has the data set's classes in two columns, in different orders")
    (listed,) = whole
    if len(twice := np.flatnonzero(np.bincount([n for n in listed if n != NO_CLASS]) > 1)):
        raise InputError(f"{place} has the class {classes[twice[0]]!r} twice")
    return listed


def _plain(name: str) -> str:
    name = unicodedata.normalize("NFC", name).strip().replace("_", " ").casefold()
    return re.sub(r"^0+(?=\d+$)", "", name)
