"""`python -m corruptbench.report.index FOLDER`: a README.md that lists the reports in FOLDER."""

import json
import sys
from pathlib import Path
from urllib.parse import quote

import click

from corruptbench.config.published import build_published
from corruptbench.errors import InputError
from corruptbench.io.atomic import write_whole
from corruptbench.io.destination import claim_file
from corruptbench.report.escape import for_markdown
from corruptbench.report.text import grids
from corruptbench.report.text.frames import read_cells, read_summary
from corruptbench.report.text.notes import TOLD_NOTE
from corruptbench.report.text.tables import markdown_grid
from corruptbench.report.text.verdicts import count_verdicts
from corruptbench.report.wording import counted

_MARK = "<!-- Written by `python -m corruptbench.report.index`; edits are lost. -->"
_HEAD = f"""# Results

{_MARK}

Accuracy in percent, with any published figure in brackets. Bold wins its row, and italics tie for
first by the paired test. A long table is given by its summary."""
# Nothing here shows an image of the data, which may be a face.
_LINKS = {
    "table.md": "The whole table, intervals and notes",
    "figures/severity.png": "Severity plot",
}


def index_markdown(folder: Path) -> str:
    found = (path.parent for path in folder.glob("*/cells.csv"))
    reports = sorted((report for report in found if report.name != "demo"), key=lambda p: p.name)
    return "\n\n".join([_HEAD, *(map(_section, reports) if reports else ["No tables yet."])]) + "\n"


def _section(report: Path) -> str:
    path = report / "provenance.json"
    try:
        origin = json.loads(path.read_text(encoding="utf-8"))
        title, stated = origin["config"]["title"], origin["config"]["published"]
        columns = {column for figures in stated["accuracy"].values() for column in figures}
        published = build_published(stated, stated["accuracy"], columns)
        regenerated = origin["data"].get("regenerated_rows")
        cells = read_cells(path := report / "cells.csv")
        # The files' own two decimals: rounding them again could disagree with table.md.
        rows = grids.grid_of(cells, lambda cell: grids.beside_published(cell, 2))
        grid = grids.Grid(title, "", rows, grids.outcomes_of(cells))
        if is_summarised := (path := report / "summary.csv").is_file():
            means = grids.mean_rows(read_summary(path), grids.SUMMARY_GROUPS, 2)
            grid = grids.Grid(title, "", [["summary", *rows[0][1:]], *means])
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        cause = f"cannot be read ({type(error).__name__}: {error})"
        raise InputError(f"{path}: {cause}; `corruptbench run` writes it again") from None
    facts = [f"{count_verdicts(cells.values(), published)}."]
    if published.not_comparable:
        facts.append(f"Not comparable with {published.source}: {published.not_comparable}")
    elif any(cell.published is not None for cell in cells.values()):
        facts.append(f"{'Published' if is_summarised else 'In brackets'}: {published.source}.")
    if regenerated:
        facts.append(f"{counted(len(regenerated), 'row')} regenerated, not the released files.")
    if any(cell.told for cell in cells.values()):
        facts.append(TOLD_NOTE)
    links = (
        f"[{text}]({quote(report.name)}/{name})"
        for name, text in _LINKS.items()
        if (report / name).is_file()
    )
    heading = f"## {for_markdown(title)}" + f" ({for_markdown(report.name)})" * (
        title != report.name
    )
    blocks = [heading, markdown_grid(grid), for_markdown(" ".join(facts))]
    return "\n\n".join([*blocks, " · ".join(links)])


def _is_index(path: Path) -> bool:
    return path.read_text("utf-8", "replace").startswith(f"# Results\n\n{_MARK}")


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--overwrite", is_flag=True, help="Replace a README.md that this did not write.")
def main(folder: Path, overwrite: bool) -> None:
    """Write FOLDER/README.md, an index of the reports in FOLDER."""
    try:
        claim_file(folder / "README.md", _is_index, [], overwrite)
        write_whole(folder / "README.md", index_markdown(folder).encode())
    except (InputError, OSError) as error:
        click.echo(f"error: {error}", err=True)
        sys.exit(2)
    click.echo(f"wrote {folder / 'README.md'}", err=True)


if __name__ == "__main__":
    main()
