"""Training one column, and saving it as a model file."""

from dataclasses import replace
from pathlib import Path

from corruptbench.columns.estimator import EstimatorColumn
from corruptbench.errors import InputError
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
    if not isinstance(column.method, EstimatorColumn):
        what = "is a plug-in" if ":" in column.kind else f"is of the kind `{column.kind}`"
        raise InputError(
            f"--save: {column.label} {what}, and a model file holds arrays and no code; "
            "only the built-in kinds that are trained can be saved"
        )
    if column.augment_rule is not None:
        raise InputError(f"--save: {column.label} has a model for each row; give it one `augment`")
    with open_stages(request, replace(config, seeds=1)) as stages:
        data = stages.plan.data
        if column.method.needs_groups and data.has_groups:
            raise InputError(
                f"--save: {column.label} must be told each image's group, which `classify` "
                "cannot know; choose a method that infers it, such as the kind `vb`"
            )
        stages.train([column])
        fitted = stages.fitted(stages.plan.models(column)[0])
    if fitted is not None:
        model = column.method.assemble(fitted.domain, fitted.parts)
        write_model(path, Saved(model, data.file_settings))
    return fitted is not None
