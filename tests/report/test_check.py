import csv
from pathlib import Path

import pytest

CONFIG = """
dataset: digits
corruptions: {clean: none, "=noisy": {kind: impulse, rate: 0.3}}
methods: {NB: naive-bayes}
"""
EXPECTED = Path("small.expected.csv")


@pytest.fixture
def check(cli):
    Path("small.yaml").write_text(CONFIG)

    def check(*arguments, code=0):
        return cli("check", "small.yaml", "--quiet", "--jobs", 1, *arguments, code=code)

    check("--update")
    return check


def edit_expected(change):
    rows = list(csv.reader(EXPECTED.read_text().splitlines()))
    change(rows)
    EXPECTED.write_text("".join(",".join(row) + "\n" for row in rows))


def shift_expected(points):
    def shift(rows):
        rows[2][2] = f"{float(rows[2][2]) + points:.2f}"

    edit_expected(shift)


def test_it_passes_on_its_own_figures_and_writes_nothing_else(check):
    before = EXPECTED.read_bytes()
    assert check().stdout.endswith("2 with no published figure; check passed\n")
    assert EXPECTED.read_bytes() == before
    assert {path.name for path in Path().iterdir()} == {"home", "small.yaml", EXPECTED.name}


@pytest.mark.parametrize(("points", "code"), [(2, 1), (-2, 1), (0.51, 1), (0.5, 0)])
def test_a_cell_may_move_half_a_point(check, points, code):
    shift_expected(points)
    assert ("FAIL NB on =noisy" in check(code=code).stdout) == bool(code)


def test_update_accepts_a_moved_cell_but_only_for_the_whole_table(check):
    shift_expected(2)
    assert "--against" in check("--update", "--corruption", "clean", code=2).stderr
    check(code=1)
    check("--update")
    check()


def test_a_figure_out_of_reach_fails_until_it_is_a_declared_gap(check):
    published = "published:\n  accuracy: {=noisy: {NB: 99}}\n"
    Path("small.yaml").write_text(CONFIG + published)
    assert "below the published 99 (not a declared gap)" in check(code=1).stdout
    check("--update", code=1)
    Path("small.yaml").write_text(CONFIG + published + "  gaps: {=noisy: {NB: smaller images}}")
    printed = check().stdout
    assert "Known gap, NB on =noisy: smaller images" in printed
    assert "0 matches, 0 above, 1 below (1 declared)" in printed
    assert "the check is strict" in check("--strict", code=1).stdout


def test_a_missing_file_fails_and_is_not_written(check):
    EXPECTED.rename("elsewhere.csv")
    assert "small.expected.csv is missing" in check(code=1).stdout
    assert not EXPECTED.exists()
    check("--against", "elsewhere.csv")


def test_a_cell_missing_on_either_side_fails(check):
    edit_expected(lambda rows: rows.append(["gone", "NB", "50"]))
    assert "NB on gone: expected, but not in the table" in check(code=1).stdout
    check("--corruption", "clean")
    edit_expected(lambda rows: rows.pop(1))
    assert "has no expected figure" in check("--corruption", "clean", code=1).stdout


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", ":1: expected a header"),
        ("corruption,method,accuracy\nclean,NB,nan\n", ":2: the accuracy 'nan' is not a number"),
        ("corruption,method,accuracy\nclean,NB,1\nclean,NB,2\n", ":3: NB on clean is listed twice"),
    ],
)
def test_a_bad_expected_file_is_named(check, text, message):
    EXPECTED.write_text(text)
    assert f"small.expected.csv{message}" in check(code=2).stderr
