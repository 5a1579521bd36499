"""The docs agree with the product and with the committed results."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from corruptbench.config.sources import bundled_configs
from corruptbench.report.check import read_expected

CHECKOUT = Path(__file__).parents[1]
PAGES = [
    CHECKOUT / "README.md",
    *sorted(CHECKOUT.glob("docs/**/*.md")),
    CHECKOUT / "results/README.md",
]
QUOTED = [
    pytest.param(name, table, id=f"{page.stem}-{name}")
    for page in PAGES[:-1]
    for name, table in re.findall(r"<!-- results/(\S+) -->\n((?:\|.*\n)+)", page.read_text("utf-8"))
]


@pytest.mark.parametrize(("name", "table"), QUOTED)
def test_a_quoted_table_is_the_committed_one(name, table):
    measured = read_expected(CHECKOUT / "results" / name / "cells.csv")
    header, _, *body = (
        [f.strip(" *") for f in line.split("|")[1:-1]] for line in table.splitlines()
    )
    for label, *fields in body:
        for heading, field in zip(header[1:], fields, strict=True):
            cell = measured.get((label, heading)) or measured[heading, label]
            assert float(field.split()[0].strip("*")) == pytest.approx(cell, abs=0.056)


@pytest.mark.parametrize("name", sorted(bundled_configs().keys() - {"demo", "pie-original"}))
def test_the_committed_results_are_the_expected_ones(name):
    expected = read_expected(bundled_configs()[name].with_suffix(".expected.csv"))
    measured = read_expected(CHECKOUT / "results" / name / "cells.csv")
    assert expected, "the expected figures are missing"
    assert measured == pytest.approx(expected, abs=0.5)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(CHECKOUT)))
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_python_example_runs():
    example = re.findall(
        r"```python\n(.*?)```", (CHECKOUT / "docs/python.md").read_text("utf-8"), re.S
    )[0]
    accuracy, damage = map(float, subprocess.check_output([sys.executable, "-c", example]).split())
    assert accuracy > 0.85 and damage > 0.5
