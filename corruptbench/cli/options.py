"""The argument and options that the stage commands share."""

from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from pathlib import Path
from typing import Any

import click

from corruptbench.engine.request import Request

FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
model_argument = click.argument(
    "model", type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
quiet_option = click.option("--quiet", is_flag=True, help="No progress bars.")
overwrite_option = click.option(
    "--overwrite",
    is_flag=True,
    help="Replace files that corruptbench did not write, too; but never an input.",
)
jobs_option = click.option(
    "--jobs",
    type=click.IntRange(min=1),
    metavar="N",
    help="Worker processes, of one thread each.  [default: one a core]",
)
set_option = click.option(
    "--set",
    "overrides",
    multiple=True,
    metavar="KEY.PATH=VALUE",
    help="Change a setting of the config; repeatable.",
)
_SHARED = [
    click.argument("config"),
    click.option(
        "--out",
        type=FOLDER,
        metavar="DIR",
        help="Where the report goes.  [default: results/<name>]",
    ),
    jobs_option,
    click.option(
        "--method", "methods", multiple=True, metavar="NAME", help="Only this column; repeatable."
    ),
    click.option(
        "--corruption",
        "corruptions",
        multiple=True,
        metavar="NAME",
        help="Only this row; repeatable.",
    ),
    set_option,
    click.option("--scheduler", metavar="ADDRESS", help="Compute on this Dask cluster."),
    quiet_option,
    overwrite_option,
]


def finite_points(_: click.Context, __: click.Parameter, points: float | None) -> float | None:
    """A gate of NaN or infinity could never fail."""
    if points is not None and not 0 <= points <= 100:
        raise click.BadParameter(f"{points:g} is not from 0 to 100 points")
    return points


def with_request(command: Callable[..., None]) -> Callable[..., None]:
    """Give `command` the shared options as one `Request`, before its own."""

    @wraps(command)
    def gathered(**options: Any) -> None:
        shared = {field.name: options.pop(field.name) for field in fields(Request)}
        command(Request(**shared), **options)

    decorated: Callable[..., None] = gathered
    for option in reversed(_SHARED):
        decorated = option(decorated)
    return decorated
