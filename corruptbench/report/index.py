"""`python -m corruptbench.report.index FOLDER`: a README.md that lists the reports in FOLDER."""

from pathlib import Path
from urllib.parse import quote

import click

from corruptbench.errors import InputError
from corruptbench.io.atomic import write_whole
from corruptbench.io.destination import claim_file

_HEAD = "# Results\n\n<!-- Written by `python -m corruptbench.report.index`; edits are lost. -->\n"


def index_markdown(folder: Path) -> str:
    """The opening of each table.md: its finding, its first table, its verdicts and its notes."""
    sections = [_HEAD]
    for path in sorted(folder.glob("*/table.md"), key=lambda path: path.parent.name):
        if (name := path.parent.name) != "demo":
            opening = path.read_text("utf-8", "replace").partition("\n## ")[0].strip()
            link = f"[Every row, interval and measure]({quote(name)}/table.md)"
            sections.append(f"#{opening}\n\n{link}\n")
    return "\n".join(sections)


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--overwrite", is_flag=True, help="Replace a README.md that this did not write.")
def main(folder: Path, overwrite: bool) -> None:
    """Write FOLDER/README.md, an index of the reports in FOLDER."""
    path = folder / "README.md"
    try:
        claim_file(path, lambda old: _HEAD in old.read_text("utf-8", "replace"), [], overwrite)
        write_whole(path, index_markdown(folder).encode())
    except (InputError, OSError) as error:
        raise click.UsageError(str(error)) from None
    click.echo(f"wrote {path}", err=True)


if __name__ == "__main__":
    main()
