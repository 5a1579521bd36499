"""table.tex: the accuracy grid as a booktabs table, to `\\input` into a paper."""

from corruptbench.report.cells import Cells
from corruptbench.report.escape import for_latex
from corruptbench.report.grids import accuracy_grid
from corruptbench.report.results import Results
from corruptbench.report.summary import told_notes
from corruptbench.report.tables import describe_sample, styled


def table_latex(results: Results, cells: Cells) -> str:
    config = results.config
    grid = accuracy_grid(config, cells)
    rows = styled(grid, for_latex, r"\textbf{{{}}}")
    header, *body = (" & ".join(row) + r" \\" for row in rows)
    if len(body) > len(config.rows):
        body.insert(len(config.rows), r"\midrule")
    title = config.title if config.title.endswith((".", "?", "!")) else f"{config.title}."
    caption = [title, grid.explanation, describe_sample(results), *told_notes(results, cells)]
    lines = [
        r"% Needs \usepackage{booktabs}.",
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{for_latex(' '.join(caption))}}}",
        rf"\begin{{tabular}}{{l{'r' * len(config.columns)}}}",
        r"\toprule",
        header,
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
