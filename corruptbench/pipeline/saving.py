"""Training one column, and saving it as a model file."""

from pathlib import Path

from corruptbench.columns.plugin import PluginClassifier
from corruptbench.errors import InputError
from corruptbench.formats.scales import Intake
from corruptbench.pipeline.request import Request
from corruptbench.pipeline.session import config_for, open_stages
from corruptbench.store.model_file import Saved, write_model


def train_and_save(request: Request, path: Path) -> bool:
    """Whether training succeeded. What cannot be saved is refused before it is trained."""
    config = config_for(request)
    if len(config.columns) > 1:
        labels = ", ".join(column.label for column in config.columns)
        raise InputError(f"--save: a file holds one model; choose it with --method ({labels})")
    (column,) = config.columns
    if isinstance(column.method, PluginClassifier):
        raise InputError(
            f"--save: {column.label} is a plug-in, and a model file holds arrays and no code; "
            "only the built-in kinds can be saved"
        )
    with open_stages(request, config) as stages:
        data = stages.plan.data
        if column.method.needs_groups and data.train.groups.any():
            raise InputError(
                f"--save: {column.label} must be told each image's group, which `classify` "
                "cannot know; choose a method that infers it, such as the kind `vb`"
            )
        stages.train([column])
        kit = stages.kit(column)
    if kit is not None:
        write_model(path, Saved(kit.assemble(), data.intake or Intake(data.scale)))
    return kit is not None
