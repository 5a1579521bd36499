"""`evaluate`: models and images, to a drafted config, to the one runner."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from corruptbench.api.in_memory import store
from corruptbench.api.run import cells_frame, column_from, plain
from corruptbench.api.tables import Table, tabulate
from corruptbench.config.candidates import Candidate, candidate
from corruptbench.config.document import from_values, typed
from corruptbench.config.draft import PLACE, REPAIRED, Options, as_yaml, draft, labelled
from corruptbench.config.inputs import inputs_of
from corruptbench.config.load import build_config
from corruptbench.config.sources import apply_override
from corruptbench.engine.request import Request
from corruptbench.errors import InputError
from corruptbench.io.destination import OutputFolder
from corruptbench.report.text.screenful import screenful

if TYPE_CHECKING:
    import pandas as pd

_PathLike = str | os.PathLike[str]
_SETTINGS = {"mean", "std", "classes", "output", "bgr", "adapt", "repair"}  # and not labels


class Evaluation(NamedTuple):
    table: Table
    answer: str  # for the terminal


def evaluate(
    model: Any,
    data: Any,
    *,
    suite: str | Mapping[str, Any] | None = None,
    stored: _PathLike | Sequence[_PathLike] = (),
    budget: int | str = 3000,
    classes: Any = None,
    mean: Any = None,
    std: Any = None,
    repair: bool = False,
    resize: int | tuple[int, int] | None = None,
    crop: int | tuple[int, int] | None = None,
    out: _PathLike | None = None,
    overwrite: bool = False,
    jobs: int | None = None,
    quiet: bool = False,
) -> "pd.DataFrame":
    """Print where a model breaks, and give the cells as cells.csv has them.

    Parameters
    ----------
    model : a torch module, a function from (n, channels, height, width) in 0..1 to logits, or any
        MODEL of the command; or `{label: model}`, to compare the last with the first.
    data : a folder or file, `(images, labels)`, or a torch Dataset of (image, label).
    resize, crop : of the images, before they are damaged. By default, as the models say.
    quiet : prints nothing. The other arguments are as on the command line.
    """
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs: should be at least 1, not {jobs}")
    if isinstance(model, list | tuple):
        raise InputError('give several models with their labels, as in {"old": old, "new": new}')
    if not isinstance(model, Mapping) or ("model" in model and model.keys() & _SETTINGS):
        model = labelled([model]) if isinstance(model, str | os.PathLike) else {"model": model}
    folders = [stored] if isinstance(stored, str | os.PathLike) else stored
    options = Options(
        plain(suite), list(map(Path, folders)), *plain([budget, classes, mean, std, repair])
    )
    dataset = {key: size for key, size in plain({"resize": resize, "crop": crop}).items() if size}
    folder = None if out is None else Path(out)
    request = Request("", out=folder, jobs=jobs, quiet=quiet, overwrite=overwrite)
    if isinstance(data, str | os.PathLike):
        done = evaluation(model, {"test": os.fspath(data), **dataset}, options, request)
    else:
        with tempfile.TemporaryDirectory(prefix="corruptbench-") as temporary:
            path, label_classes, is_rgb = store(data, Path(temporary), options.budget)
            dataset = {"test": str(path), "colour": is_rgb, **dataset}
            options = replace(options, label_classes=label_classes)
            done = evaluation(model, dataset, options, request, can_repeat=False)
    if not quiet:
        print(done.answer)
    return cells_frame(done.table.cells)


def evaluation(
    models: Mapping[Any, Any],
    dataset: dict[str, Any],
    options: Options,
    request: Request,
    can_repeat: bool = True,
) -> Evaluation:
    """The first failure ends it. `request.overrides` change the draft, and are kept in it."""
    if not models:
        raise InputError("give at least one model")
    # Those of the data set come first, since the rest of the draft follows from the images.
    early = [text for text in request.overrides if text.startswith("dataset.")]
    tree = from_values({"dataset": dataset}, PLACE, Path())
    for override in early:
        apply_override(tree, override)
    candidates = {str(label): _candidate(str(label), given) for label, given in models.items()}
    drafted = draft(candidates, typed(tree)["dataset"], options)
    live = {
        label: column_from(label, column)
        for label, column in drafted["methods"].items()
        if not isinstance(column.get("model", ""), str)
    }
    for label in live.keys() & candidates.keys() if options.repair else ():
        twin = label + REPAIRED  # one object, so that the report pairs them
        live[twin] = replace(live[twin], method=live[label].method)
    drafted["methods"] |= dict.fromkeys(live)
    tree = from_values(plain(drafted), PLACE, Path())
    for override in request.overrides:
        if override not in early:
            apply_override(tree, override)
    config = build_config(PLACE, Path(PLACE), tree, live)
    file = request.out / "config.yaml" if request.out and can_repeat and not live else None
    if file:  # with a list of its own, so that a later `run` into this folder leaves it there
        folder = OutputFolder(file.parent, "config", inputs_of(config), request.overwrite)
        folder.claim([file])
    request = replace(request, config=str(file or ""), overrides=())
    table = tabulate(request, config, report=request.out is not None, strict=True)
    if file:
        folder.write(file, as_yaml(tree, file.parent).encode(errors="backslashreplace"))
    return Evaluation(table, screenful(table.results, table.cells, file))


def _candidate(label: str, given: Any) -> Candidate:
    try:
        return candidate(given)
    except InputError as error:
        raise InputError(str(error) if label in str(error) else f"{label}: {error}") from None
