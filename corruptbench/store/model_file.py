"""The model file: a fitted column, or a repairer, as HDF5 with no pickle."""

import json
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np
from pydantic import TypeAdapter

from corruptbench.columns.estimator import EstimatorColumn
from corruptbench.columns.fitted import FittedColumn
from corruptbench.columns.input import Input
from corruptbench.errors import InputError
from corruptbench.formats.preprocessing import FileSettings
from corruptbench.images import Array, Domain, PixelScale
from corruptbench.io.image_hashes import NO_HASHES
from corruptbench.methods import METHODS
from corruptbench.methods.part import result_type
from corruptbench.repairs import REPAIRS
from corruptbench.repairs.base import RepairKind
from corruptbench.repairs.blind import PretrainedRepair
from corruptbench.settings import SettingError, load_kind, settings_of, validate
from corruptbench.store import hdf5, migrations
from corruptbench.store.schema import PARTS, as_stored, from_stored

FORMAT = 3
_SIGNATURE = "corruptbench model"
_REPAIRER = "repairer"  # a file's kind, and the group of its weights
_KINDS = {f"corruptbench.{home}": kind for kind, home in METHODS.items()}


class RepairerFile(NamedTuple):
    repair: PretrainedRepair
    settings: dict[str, Any]  # of `Repairer`


class ClassifierFile(NamedTuple):
    column: FittedColumn
    files: FileSettings  # how the data set read image files
    trained_on: Array = NO_HASHES
    was_augmented: bool = False
    feature_names: list[str] | None = None

    @property
    def repair(self) -> RepairKind | None:
        return self.column.repair

    @property
    def levels(self) -> PixelScale:
        """The model's black and white, where an image file's are -1 and 1."""
        scale = np.array(self.column.domain.scale)
        return PixelScale(*self.files.file_scale.normalise(scale).tolist())

    @property
    def from_files(self) -> Input:
        """What makes an image file's pixels like the data set's."""
        _, steps, normalise = self.files
        return Input(
            steps.resize, steps.crop, steps.channels, levels=self.levels, normalise=normalise
        )


def kind_of(model: object) -> str:
    name = f"{type(model).__module__}:{type(model).__name__}"
    if name not in _KINDS:
        raise InputError(
            "only corruptbench's own classifiers and repairer can be saved: a model file holds "
            f"arrays and no code, so it could not bring back a {type(model).__name__}"
        )
    return _KINDS[name]


def write_repairer(path: Path, saved: RepairerFile) -> None:
    header = {"kind": _REPAIRER, "settings": saved.settings, "repair": saved.repair.described()}
    _write(path, header, {}, saved.repair, NO_HASHES)


def write_classifier(path: Path, saved: ClassifierFile) -> None:
    column, domain = saved.column, saved.column.domain
    if domain.classes.dtype.kind not in "biufUO":
        raise InputError(f"labels of the type {domain.classes.dtype} cannot be saved")
    header = {
        "kind": kind_of(column.kind.settings),
        "settings": settings_of(column.kind.settings),
        "labels": domain.classes,
        "label_type": domain.classes.dtype.str,
        "shape": domain.shape,
        "channels": domain.channels,
        "scale": domain.scale,
        "file_scale": saved.files.file_scale,
        "preprocessing": asdict(saved.files.preprocessing),
        "normalise": saved.files.normalise,
        "repair": column.repair and column.repair.described(),
        "input": {"resize": column.input.resize, "crop": column.input.crop},
        "augmented": saved.was_augmented,
        "feature_names": saved.feature_names,
    }
    parts = {name: as_stored(part, PARTS[name]) for name, part in column.parts.items()}
    _write(path, header, parts, column.repair, saved.trained_on)


def is_model_file(path: Path) -> bool:
    with suppress(OSError, hdf5.DamagedFile, TypeError, ValueError), hdf5.reading(path) as opened:
        return bool(opened[0]["file"] == _SIGNATURE)
    return False


def read_classifier(path: Path) -> ClassifierFile:
    if isinstance(found := read_model(path), RepairerFile):
        raise InputError(f"{path}: a repairer gives no labels; it is for `corruptbench repair`")
    return found


def read_repair(path: Path) -> RepairKind:
    if (repair := read_model(path).repair) is None:
        raise InputError(f"{path}: it holds no repairer; `corruptbench train-repairer` writes one")
    return repair


def read_model(path: Path) -> ClassifierFile | RepairerFile:
    try:
        with hdf5.reading(path) as (header, file):
            if header["file"] != _SIGNATURE:
                raise hdf5.DamagedFile("it is another kind of HDF5 file")
            if header["format"] > FORMAT:
                raise InputError(
                    f"{path}: the model has format {header['format']}, and this corruptbench "
                    f"reads up to {FORMAT}; upgrade corruptbench"
                )
            return _content(path, migrations.upgraded(header), file)
    except SettingError as error:
        raise InputError(f"{path}: {error} (did a newer corruptbench write it?)") from None
    except InputError:
        raise
    except (hdf5.DamagedFile, TypeError, ValueError) as error:
        raise InputError(
            f"{path}: not a corruptbench model file, or one that is cut off or damaged ({error}); "
            "`corruptbench train-prior CONFIG --method NAME --save MODEL` writes one, as does "
            "`train-repairer`"
        ) from None


def _write(
    path: Path,
    header: dict[str, Any],
    parts: dict[str, Any],
    repair: RepairKind | None,
    hashes: Array,
) -> None:
    if repair and repair.learned:
        parts = parts | {_REPAIRER: as_stored(repair.learned, PARTS[_REPAIRER])}
        hashes = np.union1d(hashes, repair.trained_on)
    header = json.loads(json.dumps({"file": _SIGNATURE, "format": FORMAT} | header, default=_plain))
    hdf5.write(path, header, parts | {"trained_on": np.unique(hashes)})


def _plain(value: Any) -> Any:
    """A generator was spent on training, and is no use afterwards."""
    return None if isinstance(value, np.random.RandomState) else np.asarray(value).tolist()


def _content(path: Path, header: dict[str, Any], file: h5py.Group) -> ClassifierFile | RepairerFile:
    trained_on = hdf5.get(file["trained_on"], Array) if "trained_on" in file else NO_HASHES

    def repair(kind: str, **settings: Any) -> Any:
        chosen = load_kind(REPAIRS, kind)
        stated = chosen(**validate(chosen, settings))
        if not (stated.part() or stated.learned):
            return stated
        trained = stated.assemble(migrations.repairer_in(file[_REPAIRER]))
        return replace(trained, path=path, trained_on=trained_on)

    if header["kind"] == _REPAIRER:
        return RepairerFile(repair(**header["repair"]), header["settings"])
    kind = load_kind(METHODS, header["kind"])
    method = EstimatorColumn(kind(**validate(kind, header["settings"])))
    parts = {
        name: from_stored(migrations.part_in(file, name), PARTS[name], result_type(part))
        for name, part in method.parts().items()
    }
    height, width = header["shape"]
    classes = np.array(header["labels"], dtype=header["label_type"])
    domain = Domain(classes, (height, width), PixelScale(*header["scale"]), header["channels"])
    taken = TypeAdapter(Input).validate_python(header["input"] | {"channels": domain.channels})
    column = FittedColumn(
        method, domain, parts, taken, header["repair"] and repair(**header["repair"])
    )
    fields = header["file_scale"], header["preprocessing"], header["normalise"]
    files = TypeAdapter(FileSettings).validate_python(fields)
    return ClassifierFile(column, files, trained_on, header["augmented"], header["feature_names"])
