"""ImageNet's 1,000 classes, in the order of every published network's outputs."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

CLASSES = 1000


def imagenet_names() -> list[list[str]]:
    """For each class, the ways in which a folder may be named after it."""
    names = json.loads(Path(__file__).with_name("imagenet_classes.json").read_bytes())
    return [
        [name, wordnet_id, str(index), f"{wordnet_id} {name}"]
        for index, (wordnet_id, name) in enumerate(names.items())
    ]


def are_wordnet_ids(names: Iterable[str]) -> bool:
    return all(re.fullmatch(r"n\d{8}", name) for name in names)
