"""CSV files as people save them."""

from pathlib import Path

import pytest

from corruptbench.datasets.files import Files
from corruptbench.errors import InputError
from tests.formats.samples import (
    FLAT,
    SHAPE,
    assert_clean,
    both,
    csv_text,
    manifest_rows,
    pixel_rows,
    written,
)

pytestmark = pytest.mark.usefixtures("in_empty_folder")

CSV_FORMS = {
    "BOM and CRLF": lambda rows: "\ufeff" + csv_text(rows).replace("\n", "\r\n"),
    "CR": lambda rows: csv_text(rows).replace("\n", "\r"),
    "semicolons": lambda rows: "sep=;\n" + csv_text(rows, ";"),
    "tabs": lambda rows: csv_text(rows, "\t"),
    "empty rows": lambda rows: csv_text(rows).replace("\n", "\n\n,,\n"),
    "title": lambda rows: "Label,\nMy images, 2024\n\n" + csv_text(rows),
    "quotes and spaces": lambda rows: csv_text([[f'"{c}"' for c in row] for row in rows], ", "),
    "capitals": lambda rows: csv_text([[name.upper() for name in rows[0]], *rows[1:]]),
    "columns reversed": lambda rows: csv_text(row[::-1] for row in rows),
    "an index": lambda rows: csv_text([i or "", *row] for i, row in enumerate(rows)),
    "an id": lambda rows: csv_text([*row, i or "id"] for i, row in enumerate(rows)),
    "joined files": lambda rows: csv_text([*rows[:5], rows[0], *rows[5:]]),
}


@pytest.mark.parametrize("form", CSV_FORMS)
def test_csv_files_as_people_save_them(form):
    assert_clean(both(written("a.csv", CSV_FORMS[form](pixel_rows())), shape=SHAPE))
    assert_clean(both(written("b.csv", CSV_FORMS[form](manifest_rows()))))


def test_a_row_of_totals_is_refused_and_a_stray_label_is_pointed_out(caplog):
    with pytest.raises(InputError, match=r"a\.csv:14: the row 'Summe' sums the others"):
        both(written("a.csv", csv_text([*pixel_rows(), ["Summe", *FLAT.sum(0)]])), shape=SHAPE)
    both(written("a.csv", csv_text([*pixel_rows(), ["1O", *FLAT[0]]])), shape=SHAPE)
    assert "'1O' (a.csv:14)" in caplog.text


def test_decimal_commas_and_backslashes():
    text = csv_text(pixel_rows(FLAT / 255), ";").replace(".", ",")
    assert_clean(both(written("a.csv", text), shape=SHAPE))
    assert_clean(both(written("b.csv", csv_text(manifest_rows()).replace("/", "\\"))))


@pytest.mark.parametrize(("rows", "train"), [(range(12, 6, -1), "a.csv"), (range(7, 13), "b.csv")])
def test_columns_are_matched_by_name(rows, train):
    table = [["label", *(f"r{r}c{c}" for r in rows for c in range(4))], *pixel_rows()[1:]]
    written("a.csv", csv_text(table))
    written("b.csv", csv_text(zip(*sorted(zip(*table, strict=True)), strict=True)))
    assert_clean(Files(train=Path(train), test=Path("b.csv"), shape=SHAPE).load({}))
