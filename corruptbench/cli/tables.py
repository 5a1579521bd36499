"""Commands that end in a table."""

import sys
from pathlib import Path

import click

from corruptbench.cli.options import FILE, finite_points, with_request
from corruptbench.engine.request import Request


@click.command()
@with_request
def run(request: Request) -> None:
    """Do every stage that the cache lacks, and write the report."""
    _tabulate(request, compute=True)


@click.command()
@with_request
def report(request: Request) -> None:
    """Write the tables, figures and page from cached predictions."""
    _tabulate(request, compute=False)


def _tabulate(request: Request, compute: bool) -> None:
    from corruptbench.api.tables import tabulate
    from corruptbench.engine.session import config_for
    from corruptbench.report.text.screenful import screenful
    from corruptbench.report.text.tables import table_text
    from corruptbench.report.text.verdicts import count_verdicts

    results, cells, folder, failed = tabulate(request, config_for(request), compute)
    if results.config.budget:  # a cell of so few images says little
        click.echo(
            screenful(results, cells, Path(request.config) if request.is_whole else None, folder)
        )
    else:
        click.echo(table_text(results, cells))
    if folder and not request.quiet:
        click.echo(f"wrote {folder}", err=True)
    if not results.config.budget:
        click.echo(count_verdicts(cells.values(), results.config.published))
    sys.exit(1 if failed else 0)


@click.command()
@with_request
@click.option(
    "--against", type=FILE, help="The expected figures.  [default: <config>.expected.csv]"
)
@click.option("--update", is_flag=True, help="Write this run's cells as the expected figures.")
@click.option("--strict", is_flag=True, help="Fail on declared gaps too.")
@click.option(
    "--max-drop",
    type=float,
    callback=finite_points,
    metavar="P",
    help="Fail only on a cell that falls by more than P points. A gain passes.",
)
def check(
    request: Request, against: Path | None, update: bool, strict: bool, max_drop: float | None
) -> None:
    """Hold the cells against the expected and published figures."""
    from corruptbench.api.tables import tabulate
    from corruptbench.config.inputs import inputs_of
    from corruptbench.engine.session import config_for
    from corruptbench.io.atomic import write_whole
    from corruptbench.io.destination import claim_file
    from corruptbench.report.check import read_expected, regressions
    from corruptbench.report.recognising import is_cells_file
    from corruptbench.report.text.csv_files import cells_csv
    from corruptbench.report.text.tables import table_text
    from corruptbench.report.text.verdicts import count_verdicts

    if update and not (request.is_whole or against):
        raise click.UsageError("--update on a filtered or changed table needs --against FILE")
    config = config_for(request)
    path = against or config.expected_path
    if not update and read_expected(path) is None:
        click.echo(f"FAIL {path} is missing; run this again with --update to write it")
        sys.exit(1)
    destination = (
        claim_file(path, is_cells_file, inputs_of(config), request.overwrite) if update else None
    )
    results, cells, _, _ = tabulate(request, config, report=False, guarded=destination)
    if destination and not results.failures:
        destination.claim([path])
        write_whole(path, cells_csv(cells).encode())
        click.echo(f"wrote {path}", err=True)
    whole = not (request.methods or request.corruptions)
    found = regressions(cells, read_expected(path) or {}, results.config, strict, whole, max_drop)
    click.echo("\n".join([table_text(results, cells), *(f"FAIL {line}" for line in found)]))
    outcome = "check failed" if found else "check passed"
    click.echo(f"{count_verdicts(cells.values(), results.config.published)}; {outcome}")
    sys.exit(1 if found else 0)
