"""`python -m corruptbench.report.index FOLDER`: a README.md that lists the reports in FOLDER."""

import csv
import json
import sys
from pathlib import Path
from urllib.parse import quote

import click

from corruptbench.atomic import write_whole
from corruptbench.config.published import Published
from corruptbench.errors import InputError
from corruptbench.report.cells import Cell, Cells, count_verdicts
from corruptbench.report.escape import for_markdown, from_csv
from corruptbench.report.grids import Grid, beside_published, best_places
from corruptbench.report.summary import TOLD_NOTE
from corruptbench.report.tables import markdown_grid

_HEAD = """# Results

<!-- Written by `python -m corruptbench.report.index`; edits are lost. -->

Accuracy in percent, with each row's highest in bold and any published figure in brackets."""
# Nothing here shows an image of the data, which may be a face.
_LINKS = {"table.md": "Intervals, verdicts and notes", "figures/severity.png": "Severity plot"}


def index_markdown(folder: Path) -> str:
    found = (path.parent for path in folder.glob("*/cells.csv"))
    reports = sorted((report for report in found if report.name != "demo"), key=lambda p: p.name)
    return "\n\n".join([_HEAD, *(map(_section, reports) if reports else ["No tables yet."])]) + "\n"


def _section(report: Path) -> str:
    path = report / "provenance.json"
    try:
        config = json.loads(path.read_text(encoding="utf-8"))["config"]
        title, published = config["title"], Published(**config["published"])
        path = report / "cells.csv"
        cells = _read_cells(path)
        rows, columns = list(config["corruptions"]), list(config["methods"])
        # The file's own two decimals: rounding them again could disagree with table.md.
        body = [[row, *(beside_published(cells[row, c], 2) for c in columns)] for row in rows]
    except (OSError, ValueError, KeyError, TypeError, AttributeError, csv.Error) as error:
        cause = f"cannot be read ({type(error).__name__}: {error})"
        raise InputError(f"{path}: {cause}; `corruptbench run` writes it again") from None
    grid = Grid(title, "", [["corruption", *columns], *body], best_places(rows, columns, cells))
    facts = [f"{count_verdicts(cells.values(), published)}."]
    if published.not_comparable:
        facts.append(f"Not comparable with {published.source}: {published.not_comparable}")
    elif any(cell.published is not None for cell in cells.values()):
        facts.append(f"In brackets: {published.source}.")
    if any(cell.told for cell in cells.values()):
        facts.append(TOLD_NOTE)
    links = (
        f"[{text}]({quote(report.name)}/{name})"
        for name, text in _LINKS.items()
        if (report / name).is_file()
    )
    blocks = [f"## {for_markdown(title)}", markdown_grid(grid), for_markdown(" ".join(facts))]
    return "\n\n".join([*blocks, " · ".join(links)])


def _read_cells(path: Path) -> Cells:
    cells = {}
    with path.open(encoding="utf-8-sig", newline="") as stream:
        for line in csv.DictReader(stream):
            name = from_csv(line["corruption"]), from_csv(line["method"])
            cells[name] = Cell(
                *name,
                accuracy=float(line["accuracy"]) if line["accuracy"] else None,
                published=float(line["published"]) if line["published"] else None,
                verdict=line["verdict"] or None,
                told=line["told"] == "true",
            )
    return cells


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(folder: Path) -> None:
    """Write FOLDER/README.md, an index of the reports in FOLDER."""
    try:
        write_whole(folder / "README.md", index_markdown(folder).encode())
    except (InputError, OSError) as error:
        click.echo(f"error: {error}", err=True)
        sys.exit(2)
    click.echo(f"wrote {folder / 'README.md'}", err=True)


if __name__ == "__main__":
    main()
