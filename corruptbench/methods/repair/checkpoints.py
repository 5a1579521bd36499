"""Training outside a table: the state after the latest round is kept in the cache's folder."""

import io
import logging
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from tqdm import tqdm

from corruptbench.images import Array
from corruptbench.io.atomic import write_whole
from corruptbench.io.home import cache_home
from corruptbench.keys.fingerprint import key_of
from corruptbench.methods.repair.part import RepairPart
from corruptbench.methods.repair.weights import State, Trained

log = logging.getLogger(__name__)


def train_or_resume(part: RepairPart, images: Array, seed: int, show: bool) -> Trained:
    """Take the steps that this part, on these images and with this seed, has not taken yet."""
    path = cache_home() / "v1" / "repairers" / f"{key_of(part, images, seed)}.npz"
    state = _read(path)
    if state is None or state.step < part.steps:
        first = state.step if state else 0
        with tqdm(desc="train repairer", total=part.steps, initial=first, disable=not show) as bar:
            while state is None or state.step < part.steps:
                before = state.step if state else 0
                state = part.advance(images, state, seed)
                _write(path, state)
                bar.update(state.step - before)
    return part.finish(state)


def _read(path: Path) -> State | None:
    try:
        with path.open("rb") as file, np.load(file) as stored:
            step, channels, *arrays = (stored[name] for name in State._fields)
    except FileNotFoundError:
        return None
    except (BadZipFile, EOFError, KeyError, ValueError) as error:
        log.warning("the cache entry %s is damaged and counts as missing: %s", path, error)
        return None
    return State(int(step), int(channels), *arrays)


def _write(path: Path, state: State) -> None:
    content = io.BytesIO()
    np.savez(content, **state._asdict())
    write_whole(path, content.getbuffer())
