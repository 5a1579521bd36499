"""The command line: parses, prints and sets the exit code.

Commands import what they need when they run, so that `--help` loads no numerical library.
"""

import atexit
import gc
import io
import logging
import os
import signal
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path
from signal import SIGTERM
from typing import Any

import click

from corruptbench.cli.evaluate import evaluate
from corruptbench.cli.inspect import cache, list_kinds
from corruptbench.cli.own_data import classify, init
from corruptbench.cli.repair import repair, train_repairer
from corruptbench.cli.stages import corrupt, download, infer, train_prior
from corruptbench.cli.tables import check, report, run
from corruptbench.errors import InputError


class _Terminated(KeyboardInterrupt):
    """SIGTERM, which unwinds as Ctrl-C does, so that no unfinished file stays."""


class _Commands(click.Group):
    def main(self, *arguments: Any, **options: Any) -> Any:
        # Python already does this for stderr. UTF-8 lacks nothing, and may pass a path's raw bytes.
        if isinstance(sys.stdout, io.TextIOWrapper) and (
            sys.stdout.errors == "strict" or sys.stdout.encoding != "utf-8"
        ):
            sys.stdout.reconfigure(errors="backslashreplace")
        return super().main(*arguments, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        with suppress(ValueError):  # only the main thread may handle signals
            ctx.call_on_close(partial(signal.signal, SIGTERM, signal.signal(SIGTERM, _terminate)))
        try:
            return super().invoke(ctx)
        except InputError as error:
            message, code = str(error), 2
        except BrokenPipeError:
            raise  # click ends quietly on it
        except OSError as error:
            message, code = _explained(error), 2
        except KeyboardInterrupt as stop:
            message = "interrupted; finished work is cached, so run it again to go on"
            code = 128 + (SIGTERM if isinstance(stop, _Terminated) else signal.SIGINT)
        click.echo(f"error: {message}", err=True)
        sys.exit(code)


def _terminate(*_: Any) -> None:
    raise _Terminated


def _explained(error: OSError) -> str:
    from corruptbench.store.cache import Cache

    if not error.filename:
        return str(error.strerror or error)
    message = f"{error.filename}: {error.strerror or error}"
    path, cache = Path(str(error.filename)), Cache.default().home
    if path.is_relative_to(cache) or (cache.is_relative_to(path) and not os.path.lexists(path)):
        message += "; set CORRUPTBENCH_HOME to another folder for the cache"
    return message


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm  # writes around a progress bar

        label = "note" if record.levelno == logging.INFO else record.levelname.lower()
        tqdm.write(f"{label}: {record.getMessage()}", file=sys.stderr)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="corruptbench")
def main() -> None:
    """Classify corrupted images, and compare methods on the same damaged pixels.

    Start with `corruptbench evaluate MODEL IMAGES`, or with `corruptbench run demo`. CONFIG is a
    YAML file or the name of a bundled config.
    """
    log = logging.getLogger("corruptbench")
    log.handlers, log.propagate = [_Messages()], False
    log.setLevel(logging.INFO)
    # Otherwise a seventh of a warm run goes on searching the imported libraries for cycles.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    if click.get_current_context().invoked_subcommand in ("evaluate", "run", "infer", "check"):
        from corruptbench.executors.processes import start_early

        start_early(["corruptbench.engine.work"])


_TABLES = (evaluate, run, download, corrupt, train_prior, infer, report, check)
for _command in (*_TABLES, init, classify, train_repairer, repair, list_kinds, cache):
    main.add_command(_command)
