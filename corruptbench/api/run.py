"""`corruptbench.run`: a table from Python."""

import io
import json
import logging
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from corruptbench.api.tables import tabulate
from corruptbench.columns.adaptation.plugin import LiveAdaptation
from corruptbench.columns.live import is_training, live_column
from corruptbench.config.adaptation import build_adaptation, check_adaptation, stream_keys
from corruptbench.config.columns import pop_input
from corruptbench.config.document import parse
from corruptbench.config.kinds import under
from corruptbench.config.load import build_config
from corruptbench.config.repairs import build_repair
from corruptbench.config.schema import Column
from corruptbench.config.sources import extend, locate, read_tree
from corruptbench.engine.request import Request
from corruptbench.errors import InputError
from corruptbench.report.analysis.cells import Cells
from corruptbench.report.text.csv_files import cells_csv
from corruptbench.report.text.escape import from_csv

if TYPE_CHECKING:
    import pandas as pd

_PLACE = "corruptbench.run"

log = logging.getLogger(__name__)


def run(
    config: str | os.PathLike[str] | Mapping[str, Any],
    methods: Mapping[str, Any] | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    quiet: bool = False,
) -> "pd.DataFrame":
    """Compute a table, and give its cells as cells.csv has them.

    Parameters
    ----------
    config : a bundled config's name, a config's path, or its content.
    methods : columns to add, by label. Each is what a config would say, or an object: a torch
        module, a function from (n, channels, height, width) in 0..1 to logits, or an estimator
        to train. `{"model": network, "mean": ...}` gives a network its settings, and
        `"repair"`, `"adapt"` and `"stream"` are as in a config; `"adapt"` may also be a class.
        None leaves out the config's column of that label.
    out : a folder to write the report to. Without it nothing is written but the cache.
    overwrite, jobs, scheduler, quiet : as on the command line.
    """
    if not isinstance(methods, Mapping | None):
        raise InputError('methods: should map labels to columns, as in {"mine": model}')
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs: should be at least 1, not {jobs}")
    if isinstance(config, Mapping):
        path, tree = Path("table"), extend(_tree(config), Path("table"))
    else:
        tree = read_tree(path := locate(os.fspath(config)))
    columns = {
        str(label): column_from(str(label), given) for label, given in (methods or {}).items()
    }
    built = build_config(_PLACE, path, tree, columns)
    folder = None if out is None else Path(out)
    request = Request(
        "", out=folder, jobs=jobs, scheduler=scheduler, quiet=quiet, overwrite=overwrite
    )
    return cells_frame(tabulate(request, built, report=folder is not None).cells)


def cells_frame(cells: Cells) -> "pd.DataFrame":
    """cells.csv, with its rounding. Labels are text as the config spells them, even `NA` or `1`."""
    import pandas as pd  # the command line has no use for it

    labels, text = {"corruption": from_csv, "method": from_csv}, io.StringIO(cells_csv(cells))
    return pd.read_csv(text, converters=labels, keep_default_na=False, na_values=[""])


def column_from(label: str, given: Any) -> Any:
    settings = dict(given) if isinstance(given, Mapping) else {"model": given}
    model = settings.pop("model", None)
    if model is None or isinstance(model, str):
        return None if given is None else _tree(given)
    settings.pop("kind", None)
    try:
        with under("repair"):
            repair = build_repair(_tree(settings.pop("repair", None)))
        how = settings.pop("adapt", None)
        adapt = LiveAdaptation(how) if callable(how) else build_adaptation(_tree(how))
        settings = plain(settings)
        stream, taken = stream_keys(settings.pop("stream", None)), pop_input(settings)
        kind, method = live_column(model, settings)
        check_adaptation(method, adapt, stream)
        if adapt is None and is_training(model):
            log.warning("%s is in training mode, but runs frozen; give it `adapt` to adapt", label)
        return Column(
            label, kind, method, repair=repair, input=taken, adapt=adapt, stream_keys=stream
        )
    except InputError as error:
        raise InputError(f"methods[{label!r}]: {error}") from None


def _tree(content: Any) -> Any:
    return parse(_json(content), _PLACE, Path())


def plain(content: Any) -> Any:
    """With lists, strings and numbers in place of arrays, ranges and paths."""
    return json.loads(_json(content))


def _json(content: Any) -> str:
    def converted(value: Any) -> Any:
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if isinstance(value, Mapping):
            return dict(value)
        if isinstance(value, range) or hasattr(value, "tolist"):
            return np.asarray(value).tolist()
        raise InputError(f"a config cannot hold {value!r:.60}; give objects as `methods`")

    return json.dumps(content, default=converted, ensure_ascii=False)
