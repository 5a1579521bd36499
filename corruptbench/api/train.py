"""Training one column, or a repairer, and saving it as a model file."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from corruptbench.api.patches import read_patches
from corruptbench.api.repairer import Repairer
from corruptbench.api.saving import save
from corruptbench.columns.base import ColumnKind
from corruptbench.config.inputs import inputs_of
from corruptbench.config.schema import Column
from corruptbench.engine.overlap import training_hashes
from corruptbench.engine.request import Request
from corruptbench.engine.session import config_for, open_stages
from corruptbench.errors import InputError
from corruptbench.formats.names import is_image_name
from corruptbench.images import PixelScale
from corruptbench.io.destination import claim_file
from corruptbench.repairs.blind import BlindRepair
from corruptbench.settings import settings_of, validate
from corruptbench.store.model_file import (
    ClassifierFile,
    RepairerFile,
    is_model_file,
    write_classifier,
    write_repairer,
)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _NoClassifier(ColumnKind):
    """Stands in for one that cannot be saved, so that nothing but its repairer is trained."""


def train_and_save(request: Request, path: Path) -> bool:
    """Whether training succeeded. What cannot be saved is refused before it is trained."""
    config = config_for(request)
    if len(config.columns) > 1:
        labels = ", ".join(column.label for column in config.columns)
        raise InputError(f"--save: a file holds one model; choose it with --method ({labels})")
    column = _what_can_be_saved(config.columns[0])
    destination = claim_file(path, is_model_file, inputs_of(config), request.overwrite)
    config = replace(config, seeds=1, columns=(column,), dataset=config.dataset.unsplit())
    with open_stages(request, config, destination) as stages:
        data = stages.plan.data
        if column.method.traits.needs_groups and data.has_groups:
            raise InputError(
                f"--save: {column.label} must be told each image's group, which `classify` "
                "cannot know; choose a method that infers it, such as the kind `vb`"
            )
        stages.train([column])
        fitted = stages.fitted(stages.plan.models(column)[0])
    if fitted is None:
        return False
    trained_on = training_hashes(data)
    destination.claim([path])  # again, since training is long
    if column.method.traits.can_be_saved:
        stated = replace(fitted, input=column.input)  # which also fits files of other sizes
        files = data.file_settings
        if column.method.traits.takes_any_size:
            files = files._replace(preprocessing=files.preprocessing.keeping_shapes())
        saved = ClassifierFile(stated, files, trained_on, bool(column.augment))
        write_classifier(path, saved)
    else:
        repair: Any = fitted.repair
        settings = settings_of(repair.training)
        write_repairer(path, RepairerFile(replace(repair, trained_on=trained_on), settings))
    return True


def train_repairer_on_files(
    paths: Sequence[Path],
    model: Path,
    steps: str,
    seed: int,
    scale: PixelScale | None,
    show: bool,
    overwrite: bool,
) -> None:
    repairer = Repairer(**validate(Repairer, {"steps": steps}), random_state=seed, verbose=show)
    BlindRepair().check(3)  # names a missing extra before any file is read
    if is_image_name(model.name):
        raise InputError(f"--save: {model} is named like an image; a model file is, say, mine.h5")
    claim_file(model, is_model_file, paths, overwrite)
    repairer.fit(read_patches(paths, scale, seed, show))
    save(repairer.set_params(verbose=True), model, overwrite=overwrite)


def _what_can_be_saved(column: Column) -> Column:
    if column.repair and not column.repair.can_be_saved:
        raise InputError(
            f"--save: the repair of {column.label} is a plug-in, and a model file holds arrays "
            "and no code; save the column without it"
        )
    if column.method.traits.can_be_saved:
        if column.augment_rule is not None:
            cause = "has a model for each row; give it one `augment`"
            raise InputError(f"--save: {column.label} {cause}")
        return column
    what = "is a plug-in" if ":" in column.kind else f"is of the kind `{column.kind}`"
    if column.repair is None or column.repair.part() is None:
        raise InputError(
            f"--save: {column.label} {what}, and a model file holds arrays and no code; "
            "only the built-in kinds that are trained can be saved"
        )
    log.info("%s %s, so the file will hold its repairer alone", column.label, what)
    return Column(column.label, column.kind, _NoClassifier(), repair=column.repair)
