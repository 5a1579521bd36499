"""The one command for a network and a folder."""

import shlex
import sys
from pathlib import Path
from typing import Any

import click

from corruptbench.cli.options import (
    FOLDER,
    finite_points,
    jobs_option,
    overwrite_option,
    quiet_option,
    set_option,
)


def _numbers(context: click.Context, option: click.Parameter, text: str | None) -> Any:
    if text is None or text == "imagenet":
        return text
    try:
        values = [float(word) for word in text.strip("[]() ").replace(",", " ").split()]
    except ValueError:
        values = []
    if len(values) not in (1, 3):
        raise click.BadParameter(f"give one number, three with commas, or imagenet; not {text!r}")
    return values if values[1:] else values[0]


def _budget(context: click.Context, option: click.Parameter, text: str) -> int | str:
    if text != "all" and not text.replace(",", "").isdecimal():
        raise click.BadParameter(f"give a number of images, or all; not {text!r}")
    return text if text == "all" else int(text.replace(",", ""))


def _classes(context: click.Context, option: click.Parameter, text: str | None) -> Any:
    if text is None or "," not in text or Path(text[:255]).exists():
        return text
    return [name.strip().strip("\"'") for name in text.strip("[]").split(",")]


class _RememberingWords(click.Command):
    """For the next command to suggest."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["words"] = list(args)
        return super().parse_args(ctx, args)


@click.command(cls=_RememberingWords)
@click.argument("models", nargs=-1, required=True, metavar="MODEL...")
@click.argument("images", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--suite",
    metavar="NAME",
    help="imagenet-c, cifar10-c or mnist-c.  [default: the one made for the images' size]",
)
@click.option(
    "--stored",
    multiple=True,
    type=click.Path(exists=True, path_type=Path),
    metavar="DIR",
    help="Really damaged versions of the images, as a further row; repeatable.",
)
@click.option(
    "--budget",
    default="3000",
    show_default=True,
    callback=_budget,
    metavar="N|all",
    help="About how many damaged images each model answers.",
)
@click.option(
    "--classes",
    callback=_classes,
    metavar="LIST",
    help="The class of each output: names with commas, a file, imagenet or sorted.",
)
@click.option(
    "--mean",
    callback=_numbers,
    metavar="R,G,B",
    help="Taken from pixels of 0 to 1: one number, three, or imagenet.",
)
@click.option("--std", callback=_numbers, metavar="R,G,B", help="What they are then divided by.")
@click.option(
    "--repair", is_flag=True, help="Add each model again, behind the pretrained repairer."
)
@click.option(
    "--max-drop",
    type=float,
    callback=finite_points,
    metavar="P",
    help="Exit 1 if the last model's mean is, beyond chance, over P points under the first's.",
)
@click.option(
    "--out",
    type=FOLDER,
    metavar="DIR",
    help="Write the report here, with a config.yaml that `run` repeats.",
)
@set_option
@jobs_option
@quiet_option
@overwrite_option
def evaluate(
    models: tuple[str, ...],
    images: Path,
    max_drop: float | None,
    out: Path | None,
    overrides: tuple[str, ...],
    jobs: int | None,
    quiet: bool,
    overwrite: bool,
    **options: Any,
) -> None:
    """Find where a model breaks, and whether a new one is worse.

    A MODEL is an ONNX file, a torch.export file, a Hugging Face name or folder, module:function,
    or one of our model files. IMAGES is a folder with a folder for each class, or a data file.
    """
    if max_drop is not None and len(models) < 2:
        raise click.UsageError("--max-drop compares two models: give the old one, then the new")
    from corruptbench.api.evaluate import evaluation
    from corruptbench.config.draft import Options, labelled
    from corruptbench.engine.request import Request
    from corruptbench.report.analysis.gate import failed_gate

    request = Request("", overrides, out=out, jobs=jobs, quiet=quiet, overwrite=overwrite)
    table, answer = evaluation(labelled(models), {"test": str(images)}, Options(**options), request)
    click.echo(answer)
    if out is None:
        words = "corruptbench", "evaluate", *click.get_current_context().meta["words"]
        click.echo("\nNext, for the page, every cell and a config to go on from:")
        click.echo(f"  {shlex.join(words)} --out report")
    elif not quiet:
        click.echo(f"wrote {out}; open {out / 'report.html'}", err=True)
    if max_drop is not None:
        cause = failed_gate(table.results, max_drop)
        click.echo(
            f"FAIL {cause}" if cause else f"PASS no drop of over {max_drop:g} points is shown"
        )
        sys.exit(1 if cause else 0)
