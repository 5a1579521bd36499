"""Commands for the user's own images."""

import io
import shlex
import sys
from pathlib import Path

import click

from corruptbench.cli.options import FILE, FOLDER, model_argument, overwrite_option


@click.command()
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--out", type=FILE, help="The config to write.  [default: <PATH's name>.yaml]")
@click.option(
    "--set",
    "overrides",
    multiple=True,
    metavar="dataset.KEY=VALUE",
    help="A setting that reading the data needs; repeatable.",
)
@overwrite_option
def init(path: Path, out: Path | None, overrides: tuple[str, ...], overwrite: bool) -> None:
    """Write a commented config for your own labelled images.

    PATH is a folder for each class, a folder that holds train/ and test/, or a data file.
    """
    from corruptbench.config.starter import write_starter
    from corruptbench.config.survey import NestedFolders
    from corruptbench.report.text.escape import for_terminal

    try:
        written = write_starter(path, out, overrides, overwrite)
    except NestedFolders as nested:
        if not sys.stdin.isatty():
            raise
        for number, choice in enumerate(nested.choices, 1):
            click.echo(f"{number}: {for_terminal(choice)}", err=True)
        levels = click.IntRange(1, len(nested.choices))
        level = click.prompt("Which level of the folders is the class?", type=levels, err=True)
        written = write_starter(path, out, [*overrides, f"dataset.class_level={level}"], overwrite)
    click.echo(f"wrote {written}; next: {shlex.join(['corruptbench', 'run', str(written)])}")


@click.command()
@model_argument
@click.argument(
    "paths",
    nargs=-1,
    required=True,
    metavar="PATH...",
    type=click.Path(readable=False, allow_dash=True),
)
@click.option("--restored", type=FOLDER, metavar="DIR", help="Write the repaired images here.")
@click.option("--resize", is_flag=True, help="Stretch images of another size to the model's.")
@click.option(
    "--reject",
    type=float,
    metavar="P",
    help="Leave the label empty below this probability, or where the image is like no class.",
)
@overwrite_option
def classify(
    model: Path,
    paths: tuple[str, ...],
    restored: Path | None,
    resize: bool,
    reject: float | None,
    overwrite: bool,
) -> None:
    """Label image files and folders with a saved model, as CSV.

    MODEL comes from `train-prior CONFIG --method NAME --save MODEL`. If PATH is -, paths are
    read from standard input, one a line, and each is answered as it comes.
    """
    if reject is not None and not 0 <= reject <= 1:
        raise click.BadParameter(f"{reject:g} is not from 0 to 1", param_hint="--reject")
    if "-" in paths and len(paths) > 1:
        raise click.UsageError("- reads the paths from standard input, so give no other PATH")
    from corruptbench.api import classify as labelling
    from corruptbench.report.text.escape import csv_text

    named = [Path(path) for path in paths if path != "-"]
    lines = () if named else sys.stdin.buffer
    answers = labelling.classify(model, named, restored, resize, reject, lines, overwrite)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a redirected stream may have a narrow encoding
        sys.stdout.reconfigure(encoding="utf-8", line_buffering=True)
    sys.stdout.write(csv_text([labelling.Answer._fields]))
    failed = 0
    for answer in answers:
        sys.stdout.write(csv_text([answer.cells()]))
        failed += bool(answer.error)
    if failed:
        click.echo(
            f"error: {failed:,} could not be classified or written; see the column `error`",
            err=True,
        )
    sys.exit(1 if failed else 0)
