"""One command's run: the config, its data and its executor, opened together."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.util import find_spec
from pathlib import Path

from corruptbench.config.load import load_config, select
from corruptbench.config.schema import Config
from corruptbench.config.sources import bundled_configs
from corruptbench.datasets import DATASETS
from corruptbench.datasets.base import Dataset
from corruptbench.downloads import Downloader
from corruptbench.errors import InputError
from corruptbench.pipeline.local import LocalExecutor, usable_cores
from corruptbench.pipeline.plan import Plan
from corruptbench.pipeline.request import Request
from corruptbench.pipeline.stages import Stages
from corruptbench.pipeline.tasks import Executor
from corruptbench.settings import load_kind
from corruptbench.store.cache import Cache


def config_for(request: Request) -> Config:
    config = load_config(request.config, request.overrides)
    return select(config, request.methods, request.corruptions)


def plan_for(config: Config, cache: Cache, progress: bool) -> Plan:
    return Plan(config, _load(config, Downloader(cache.downloads, progress=progress)))


@contextmanager
def open_stages(request: Request, config: Config | None = None) -> Iterator[Stages]:
    config, cache = config or config_for(request), Cache.default()
    with closing(_executor(request)) as executor:
        start = time.perf_counter()
        stages = Stages(
            plan_for(config, cache, not request.quiet), cache, executor, not request.quiet
        )
        stages.seconds["load"] = time.perf_counter() - start
        yield stages


def download(request: Request, local_copy: Path | None, accept_terms: bool) -> list[Path]:
    """Fetch the files of a data set, or of a config's data set."""
    name = request.config
    if name in DATASETS and name not in bundled_configs() and not Path(name).is_file():
        files = load_kind(DATASETS, name).remote_files
    else:
        files = config_for(request).dataset.remote_files
    if local_copy is not None and local_copy.is_file() and len(files) > 1:
        names = ", ".join(file.name for file in files)
        raise InputError(f"--from: give the folder that holds {names}, not one file")
    downloader = Downloader(Cache.default().downloads, local_copy, accept_terms, not request.quiet)
    return [downloader.fetch(file) for file in files]


def _load(config: Config, downloader: Downloader) -> Dataset:
    source = config.dataset
    return source.load({file.name: downloader.fetch(file) for file in source.remote_files})


def _executor(request: Request) -> Executor:
    if request.scheduler is None:
        return LocalExecutor(request.jobs or usable_cores())
    if find_spec("distributed") is None:
        raise InputError("--scheduler needs Dask: install corruptbench with its [dask] extra")
    from corruptbench.pipeline.cluster import ClusterExecutor

    return ClusterExecutor(request.scheduler)
