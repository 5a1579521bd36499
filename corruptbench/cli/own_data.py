"""Commands for the user's own images."""

import csv
import io
import shlex
import sys
from pathlib import Path

import click


@click.command()
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The config to write.  [default: <PATH's name>.yaml]",
)
@click.option(
    "--set",
    "overrides",
    multiple=True,
    metavar="dataset.KEY=VALUE",
    help="A setting that reading the data needs; repeatable.",
)
def init(path: Path, out: Path | None, overrides: tuple[str, ...]) -> None:
    """Write a commented config for your own labelled images.

    PATH is a folder for each class, a folder that holds train/ and test/, or a data file.
    """
    from corruptbench.config.starter import write_starter

    written = write_starter(path, out, overrides)
    click.echo(f"wrote {written}; next: {shlex.join(['corruptbench', 'run', str(written)])}")


@click.command()
@click.argument("model", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument(
    "paths",
    nargs=-1,
    required=True,
    metavar="PATH...",
    type=click.Path(readable=False, path_type=Path),
)
@click.option(
    "--restored",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write the repaired images here.",
)
@click.option("--resize", is_flag=True, help="Stretch images of another size to the model's.")
def classify(model: Path, paths: tuple[Path, ...], restored: Path | None, resize: bool) -> None:
    """Label image files and folders with a saved model, as CSV.

    MODEL comes from `train-prior CONFIG --method NAME --save MODEL`.
    """
    from corruptbench.pipeline import classify as labelling

    answers = labelling.classify(model, paths, restored, resize)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a redirected stream may have a narrow encoding
        sys.stdout.reconfigure(encoding="utf-8")
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(labelling.Answer._fields)
    failed = 0
    for answer in answers:
        writer.writerow(answer.cells())
        failed += bool(answer.error)
    if failed:
        click.echo(f"error: {failed:,} could not be classified; see the column `error`", err=True)
    sys.exit(1 if failed else 0)
