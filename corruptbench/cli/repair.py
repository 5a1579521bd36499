"""Commands that train a repairer, and repair image files with it."""

import logging
import math
import sys
from pathlib import Path

import click

from corruptbench.cli.options import FILE, FOLDER, overwrite_option, quiet_option
from corruptbench.repairs import PRETRAINED

log = logging.getLogger(__name__)


def _checked_scale(
    _: click.Context, __: click.Parameter, scale: tuple[float, float] | None
) -> tuple[float, float] | None:
    if scale and not -math.inf < scale[0] < scale[1] < math.inf:
        raise click.BadParameter("should be black and then white, with black the lower")
    return scale


def _model_file(context: click.Context, parameter: click.Parameter, text: str) -> Path | None:
    existing = click.Path(exists=True, dir_okay=False)
    return None if text == PRETRAINED else Path(str(existing.convert(text, parameter, context)))


_paths = click.argument(
    "paths",
    nargs=-1,
    required=True,
    metavar="PATH...",
    type=click.Path(readable=False, path_type=Path),
)
_scale = click.option(
    "--scale",
    type=(float, float),
    metavar="BLACK WHITE",
    callback=_checked_scale,
    help="Of files with over 8 bits, such as 0 4095.  [default: their type's; 0 1 for floats]",
)


@click.command("train-repairer")
@_paths
@click.option(
    "--save", "model", required=True, type=FILE, metavar="MODEL", help="The model file to write."
)
@click.option(
    "--steps",
    default="full",
    metavar="full|quick|N",
    help="How long to train; quick is for a first look.  [default: full]",
)
@click.option("--seed", type=click.IntRange(min=0), default=0, metavar="N", help="[default: 0]")
@_scale
@quiet_option
@overwrite_option
def train_repairer(
    paths: tuple[Path, ...],
    model: Path,
    steps: str,
    seed: int,
    scale: tuple[float, float] | None,
    quiet: bool,
    overwrite: bool,
) -> None:
    """Train the pretrained repairer further on clean image files, which need no labels.

    Each PATH is a file or a folder. If training is stopped, the same command goes on with it.
    """
    from corruptbench.api.train import train_repairer_on_files
    from corruptbench.images import PixelScale

    stated = scale and PixelScale(*scale)
    train_repairer_on_files(paths, model, steps, seed, stated, not quiet, overwrite)
    click.echo(f"wrote {model}")


@click.command()
@click.argument("model", callback=_model_file)
@_paths
@click.option("--out", required=True, type=FOLDER, metavar="DIR", help="For the repaired files.")
@click.option("--damage", type=FOLDER, metavar="DIR", help="Also write maps of the damage here.")
@_scale
@quiet_option
@overwrite_option
def repair(
    model: Path | None,
    paths: tuple[Path, ...],
    out: Path,
    damage: Path | None,
    scale: tuple[float, float] | None,
    quiet: bool,
    overwrite: bool,
) -> None:
    """Repair image files and folders.

    MODEL is `pretrained`, a file from `train-repairer`, or a model that repairs. Each file keeps
    its name, format, size and depth, and no input is ever replaced.
    """
    from tqdm import tqdm

    from corruptbench.api.repair import FileRepair, plan_jobs
    from corruptbench.images import PixelScale

    repairing, jobs = FileRepair.of(model), plan_jobs(model, paths, out, damage, overwrite)
    failed = 0
    for job in tqdm(jobs, "repair", unit="file", disable=quiet):
        if cause := repairing.perform(job, scale and PixelScale(*scale)):
            log.error("%s", cause)
            failed += 1
    click.echo(f"repaired {len(jobs) - failed:,} of {len(jobs):,} into {out}")
    sys.exit(1 if failed else 0)
