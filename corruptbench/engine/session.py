"""One command's run: the config, its data and its executor, opened together."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache as memoised
from pathlib import Path
from typing import Any

from corruptbench.config.load import load_config, select
from corruptbench.config.schema import Config
from corruptbench.config.sources import bundled_configs
from corruptbench.datasets import DATASETS
from corruptbench.engine import work
from corruptbench.engine.outputs import Outputs
from corruptbench.engine.plan import Plan
from corruptbench.engine.request import Request
from corruptbench.engine.stages import Stages
from corruptbench.errors import InputError
from corruptbench.executors.local import LocalExecutor, usable_cores
from corruptbench.executors.tasks import Executor
from corruptbench.io.destination import Destination
from corruptbench.io.downloads import Downloader, RemoteFile
from corruptbench.plugins.extras import require_extra
from corruptbench.settings import load_kind
from corruptbench.store.cache import Cache


def config_for(request: Request) -> Config:
    config = load_config(request.config, request.overrides)
    return select(config, request.methods, request.corruptions)


def plan_for(config: Config, cache: Cache, progress: bool) -> Plan:
    fetch = memoised(Downloader(cache.downloads, progress=progress).fetch)
    return Plan(config, config.dataset.open(fetch), fetch)


@contextmanager
def open_stages(
    request: Request, config: Config | None = None, destination: Destination | None = None
) -> Iterator[Stages]:
    """`destination` is held against the data's image files, before any work starts."""
    config, cache = config or config_for(request), Cache.default()
    with closing(_executor(request, config)) as executor:
        start = time.perf_counter()
        plan = plan_for(config, cache, not request.quiet)
        if destination is not None:
            destination.protect(plan.image_files())
        stages = Stages(plan, Outputs(cache, config.name), executor, not request.quiet)
        stages.seconds["load"] = time.perf_counter() - start
        yield stages


def download(request: Request, local_copy: Path | None, accept_terms: bool) -> list[Path]:
    """Fetch the files of a data set, or all that a config needs."""
    name = request.config
    if name in DATASETS and name not in bundled_configs() and not Path(name).is_file():
        files = load_kind(DATASETS, name).remote_files
    else:
        files = _remote_files(config_for(request))
    if local_copy is not None and local_copy.is_file() and len(files) > 1:
        names = ", ".join(file.name for file in files)
        raise InputError(f"--from: give the folder that holds {names}, not one file")
    downloader = Downloader(Cache.default().downloads, local_copy, accept_terms, not request.quiet)
    return [downloader.fetch(file) for file in files]


def _remote_files(config: Config) -> tuple[RemoteFile, ...]:
    kinds: list[Any] = [config.dataset, *(column.method for column in config.columns)]
    kinds += [row.source for row in config.rows if not row.is_stored]
    kinds += [corruption for column in config.columns for corruption in column.augment]
    return tuple(dict.fromkeys(file for kind in kinds for file in kind.remote_files))


def _executor(request: Request, config: Config) -> Executor:
    if request.scheduler is None:
        kinds = [column.method for column in config.columns]
        parts = [part for kind in kinds for part in kind.parts().values()]
        needed = {type(value).__module__ for value in (*kinds, *parts)}
        return LocalExecutor(request.jobs or usable_cores(), [work.__name__, *sorted(needed)])
    require_extra("dask", "distributed")
    from corruptbench.executors.cluster import ClusterExecutor

    return ClusterExecutor(request.scheduler)
