"""The command line: parses, prints and sets the exit code.

Commands import what they need when they run, so that `--help` loads no numerical library.
"""

import atexit
import gc
import logging
import sys
from typing import Any

import click

from corruptbench.cli.inspect import cache, list_kinds
from corruptbench.cli.own_data import classify, init
from corruptbench.cli.stages import corrupt, download, infer, train_prior
from corruptbench.cli.tables import check, report, run
from corruptbench.errors import InputError


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            message, code = str(error), 2
        except BrokenPipeError:
            raise  # click ends quietly on it
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            message, code = f"{place}{error.strerror or error}", 2
        except KeyboardInterrupt:
            message, code = "interrupted; finished work is cached, so run it again to go on", 130
        click.echo(f"error: {message}", err=True)
        sys.exit(code)


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm  # writes around a progress bar

        label = "note" if record.levelno == logging.INFO else record.levelname.lower()
        tqdm.write(f"{label}: {record.getMessage()}", file=sys.stderr)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="corruptbench")
def main() -> None:
    """Classify corrupted images, and compare methods on the same damaged pixels.

    CONFIG is a YAML file or the name of a bundled config. Start with `corruptbench run demo`.
    """
    log = logging.getLogger("corruptbench")
    log.handlers, log.propagate = [_Messages()], False
    log.setLevel(logging.INFO)
    # Otherwise a seventh of a warm run goes on searching the imported libraries for cycles.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


_STAGES = (download, corrupt, train_prior, infer, report)
for _command in (run, *_STAGES, check, init, classify, list_kinds, cache):
    main.add_command(_command)
