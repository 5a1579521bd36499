"""The model file: a fitted built-in method and all it needs, as HDF5 with no pickle."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np
from pydantic import TypeAdapter
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from corruptbench.api.repairer import Repairer
from corruptbench.errors import InputError
from corruptbench.formats.file_settings import FileSettings
from corruptbench.formats.preprocessing import Size
from corruptbench.formats.scales import file_scale_for
from corruptbench.images import Domain, PixelScale
from corruptbench.io.destination import claim_file
from corruptbench.methods import METHODS
from corruptbench.methods.base import ImageClassifier
from corruptbench.methods.part import result_type
from corruptbench.repairs.base import RepairKind
from corruptbench.repairs.blind import TrainedRepair
from corruptbench.repairs.step import RepairStep
from corruptbench.settings import SettingError, load_kind, settings_of, validate
from corruptbench.store import hdf5
from corruptbench.store.schema import LATER_PARTS, PARTS, as_stored, from_stored
from corruptbench.store.stored_repair import (
    REPAIRER,
    read_step,
    read_weights,
    stored_weights,
)

FORMAT = 2
_SIGNATURE = "corruptbench model"
_KINDS = {f"corruptbench.{home}": kind for kind, home in METHODS.items()}


class Saved(NamedTuple):
    model: ImageClassifier
    file_settings: FileSettings
    repair: RepairKind | None = None  # comes before the model


def save(
    model: ImageClassifier | Repairer | Pipeline,
    path: str | os.PathLike[str],
    *,
    overwrite: bool = False,
) -> None:
    """Write a fitted classifier or repairer to one file, for `load` and for the command line.

    It replaces another model file, and with `overwrite` any file.
    """
    claim_file(Path(path), is_model_file, [], overwrite)
    if isinstance(model, Repairer):
        check_is_fitted(model)
        header = {"file": _SIGNATURE, "format": 2, "kind": REPAIRER, "settings": _settings(model)}
        hdf5.write(Path(path), header, stored_weights(model.repair_))
        return
    repair = None
    if isinstance(model, Pipeline) and len(model) == 2 and isinstance(model[0], RepairStep):
        repair, model = model[0].repair, model[1]
    kind_of(model)
    check_is_fitted(model)
    usual = FileSettings(file_scale_for(model.scale_))
    parts, file_settings = getattr(model, "_loaded", (None, usual))
    # What a loaded model knew of image files holds until it is fitted again.
    write_model(Path(path), Saved(model, file_settings if parts is model.parts_ else usual, repair))


def load(path: str | os.PathLike[str]) -> Any:
    """Read the classifier or repairer that a model file holds. No code in the file can run.

    A classifier that was saved with a `repair` comes as a scikit-learn pipeline of the two.
    """
    if isinstance(found := read_any(Path(path)), Repairer):
        return found
    model, file_settings, repair = found
    model._loaded = model.parts_, file_settings
    if repair is None:
        return model
    domain = Domain(model.classes_, model.image_shape_, model.scale_, model.channels_)
    return Pipeline([("repair", RepairStep(repair, domain)), ("classifier", model)])


def is_model_file(path: Path) -> bool:
    with suppress(OSError, hdf5.DamagedFile, TypeError, ValueError), hdf5.reading(path) as opened:
        return bool(opened[0]["file"] == _SIGNATURE)
    return False


def kind_of(model: object) -> str:
    name = f"{type(model).__module__}:{type(model).__name__}"
    if name not in _KINDS:
        raise InputError(
            "only corruptbench's own classifiers and repairer can be saved: a model file holds "
            f"arrays and no code, so it could not bring back a {type(model).__name__}"
        )
    return _KINDS[name]


def write_model(path: Path, saved: Saved) -> None:
    model, file_settings, repair = saved
    if model.classes_.dtype.kind not in "biufUO":
        raise InputError(f"labels of the type {model.classes_.dtype} cannot be saved")
    names = getattr(model, "feature_names_in_", None)
    header = {
        "file": _SIGNATURE,
        "kind": kind_of(model),
        "settings": _settings(model),
        "labels": _plain(model.classes_),
        "label_type": model.classes_.dtype.str,
        "shape": _plain(model.image_shape_),
        "channels": model.channels_,
        "scale": _plain(model.scale_),
        **_file_keys(file_settings, model.image_shape_),
        "feature_names": _plain(names),
    }
    if repair is not None:
        header |= {"format": 2, "repair": repair.described()}
    parts = {name: as_stored(part, PARTS[name]) for name, part in model.parts_.items()}
    hdf5.write(path, header, parts | stored_weights(repair))


def read_model(path: Path) -> Saved:
    if isinstance(found := read_any(path), Repairer):
        raise InputError(f"{path}: a repairer gives no labels; it is for `corruptbench repair`")
    return found


def read_repair(path: Path) -> RepairKind:
    found = read_any(path)
    repair = found.repair_ if isinstance(found, Repairer) else found.repair
    if repair is None:
        raise InputError(f"{path}: it holds no repairer; `corruptbench train-repairer` writes one")
    return replace(repair, path=path) if isinstance(repair, TrainedRepair) else repair


def read_any(path: Path) -> Saved | Repairer:
    try:
        with hdf5.reading(path) as (header, file):
            if header["file"] != _SIGNATURE:
                raise hdf5.DamagedFile("it is another kind of HDF5 file")
            if header["format"] > FORMAT:
                raise InputError(
                    f"{path}: the model has format {header['format']}, and this corruptbench "
                    f"reads up to {FORMAT}; upgrade corruptbench"
                )
            if header["kind"] == REPAIRER:
                repairer = Repairer(**validate(Repairer, header["settings"]))
                return repairer.assemble(read_weights(file))
            return _classifier(header, file)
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


def _classifier(header: dict[str, Any], file: h5py.Group) -> Saved:
    kind = load_kind(METHODS, header["kind"])
    model = kind(**validate(kind, header["settings"]))
    parts = {
        name: from_stored(file[name], PARTS[name], result_type(part))
        for name, part in model.parts().items()
        if name in file or name not in LATER_PARTS
    }
    height, width = header["shape"]
    classes = np.array(header["labels"], dtype=header["label_type"])
    scale, channels = PixelScale(*header["scale"]), header.get("channels", 1)
    model.assemble(Domain(classes, (height, width), scale, channels), parts)
    if header["feature_names"] is not None:
        model.feature_names_in_ = np.array(header["feature_names"], dtype=object)
    repair = read_step(header["repair"], file) if "repair" in header else None
    return Saved(model, _file_settings(header, (height, width)), repair)


def _settings(model: object) -> dict[str, Any]:
    return {name: _plain(value) for name, value in settings_of(model).items()}


def _file_keys(settings: FileSettings, shape: Size) -> dict[str, Any]:
    """Format 2 only where a reader of format 1 would prepare image files wrongly."""
    steps = settings.preprocessing
    keys = {"format": 1, "file_scale": _plain(settings.file_scale), "resize": steps.resize == shape}
    if settings == _file_settings(keys, shape):
        return keys
    preprocessing = {
        "colour": steps.colour,
        "resize": _plain(steps.resize),
        "crop": _plain(steps.crop),
        "keeps_finished": steps.keeps_finished,
    }
    return keys | {"format": 2, "preprocessing": preprocessing, "normalise": settings.normalise}


def _file_settings(header: dict[str, Any], shape: Size) -> FileSettings:
    steps = header.get("preprocessing", {"resize": shape if header["resize"] else None})
    fields = header["file_scale"], steps, header.get("normalise")
    return TypeAdapter(FileSettings).validate_python(fields)


def _plain(value: Any) -> Any:
    if isinstance(value, np.random.RandomState):  # spent on training, and no use afterwards
        return None
    if isinstance(value, list | tuple | np.ndarray):
        return [_plain(item) for item in value]
    return value.item() if isinstance(value, np.generic) else value
