"""Commands that fill the cache."""

import sys
from pathlib import Path

import click

from corruptbench.cli.options import FILE, FOLDER, with_request
from corruptbench.engine.request import Request


@click.command()
@with_request
@click.option(
    "--from",
    "local_copy",
    type=click.Path(exists=True, path_type=Path),
    help="Take the data from this file or folder.",
)
@click.option("--accept-terms", is_flag=True, help="Accept the source's terms, where it has any.")
def download(request: Request, local_copy: Path | None, accept_terms: bool) -> None:
    """Fetch, verify and cache a data set, or a config's."""
    from corruptbench.engine import session

    paths = session.download(request, local_copy, accept_terms)
    click.echo("\n".join(map(str, paths)) or "nothing to download: this data set is local")


@click.command()
@with_request
@click.option(
    "--export",
    "folder",
    type=FOLDER,
    metavar="DIR",
    help="Also write the images and masks here, as PNG and .npz.",
)
def corrupt(request: Request, folder: Path | None) -> None:
    """Check that each row can be drawn, or export its images and masks."""
    from corruptbench.api.export import claim_export, export
    from corruptbench.engine.session import open_stages

    with open_stages(request) as stages:
        destination = claim_export(folder, stages.plan, request.overwrite) if folder else None
        stages.corrupt()
    if destination is not None:
        export(stages, destination)
    sys.exit(1 if stages.failures else 0)


@click.command("train-prior")
@with_request
@click.option(
    "--save",
    "model",
    type=FILE,
    metavar="MODEL",
    help="Also write the one --method's model to this file, for `classify`.",
)
def train_prior(request: Request, model: Path | None) -> None:
    """Fit and cache each method's model."""
    from corruptbench.api.train import train_and_save
    from corruptbench.engine.session import open_stages

    if model is not None:
        sys.exit(0 if train_and_save(request, model) else 1)
    with open_stages(request) as stages:
        stages.train(stages.plan.config.columns)
    sys.exit(1 if stages.failures else 0)


@click.command()
@with_request
def infer(request: Request) -> None:
    """Cache each method's predictions on each damaged set."""
    from corruptbench.engine.session import open_stages

    with open_stages(request) as stages:
        stages.infer()
    sys.exit(1 if stages.failures else 0)
