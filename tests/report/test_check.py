import csv
from pathlib import Path

import pytest

from corruptbench.report.analysis.cells import judge_claims, measure
from corruptbench.report.check import regressions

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


def declare(points, gap=None):
    """Publish a figure that many points over ours."""
    ours = float(EXPECTED.read_text().splitlines()[2].split(",")[2])
    published = f"published:\n  accuracy: {{=noisy: {{NB: {ours + points:.2f}}}}}\n"
    gaps = f"  gaps: {{=noisy: {{NB: {gap}}}}}" if gap else ""
    Path("small.yaml").write_text(CONFIG + published + gaps)


def test_a_figure_out_of_reach_fails_until_it_is_a_declared_gap(check):
    declare(20)
    printed = check(code=1).stdout
    assert "(not a declared gap)" in printed and "NB on =noisy: no cause is stated." in printed
    check("--update", code=1)
    declare(20, "{below: 20, cause: smaller images}")
    printed = check().stdout
    assert ") below [1]" in printed and "[1] Known gap, NB on =noisy: smaller images" in printed
    assert "0 matches, 0 above, 1 below (1 declared)" in printed
    assert "the check is strict" in check("--strict", code=1).stdout


def test_a_gap_excuses_only_its_side_and_its_bound(check):
    for points, gap, fault in [
        (20.01, "{below: 20, cause: why}", "at most 20 points below"),
        (5, "{above: 20, cause: why}", "at most 20 points above"),
        (-5, "{below: 20, cause: why}", "at most 20 points below"),
        (-6, "{above: 5, cause: why}", "at most 5 points above"),
    ]:
        declare(points, gap)
        assert f"(its declared gap is {fault})" in check(code=1).stdout


@pytest.mark.parametrize(
    ("gap", "message"),
    [
        ("only a sentence", "NB: a gap needs a bound: write {below: POINTS, cause: YOUR"),
        ("{cause: why}", "NB: a gap needs either `below: POINTS` or `above: POINTS`"),
        ("{cause: why, below: 1, above: 1}", "a gap needs either"),
        ("{below: 3}", "the key 'cause' is missing"),
        ("{cause: why, below: -3}", "NB.below: should be greater than 0"),
        ("{cause: why, bellow: 3}", "did you mean 'below'"),
    ],
)
def test_a_bad_gap_is_named(cli, gap, message):
    published = f"published: {{accuracy: {{clean: {{NB: 9}}}}, gaps: {{clean: {{NB: {gap}}}}}}}"
    Path("small.yaml").write_text(CONFIG + published)
    assert message in cli("check", "small.yaml", code=2).stderr


def test_a_file_of_the_first_release_still_checks(check):
    edit_expected(lambda rows: [row.pop() for row in rows for _ in row[14:]])
    assert EXPECTED.read_text().splitlines()[0].endswith(",psnr,mask_auc")
    check()


def test_a_missing_file_fails_and_is_not_written(check):
    EXPECTED.rename("elsewhere.csv")
    assert "small.expected.csv is missing" in check(code=1).stdout
    assert not EXPECTED.exists()
    check("--against", "elsewhere.csv")


def test_a_cell_missing_on_either_side_fails(check):
    edit_expected(lambda rows: rows.append(["gone", *rows[1][1:]]))
    assert "NB on gone: expected, but not in the table" in check(code=1).stdout
    check("--corruption", "clean")
    edit_expected(lambda rows: rows.pop(1))
    assert "has no expected figure" in check("--corruption", "clean", code=1).stdout


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", ": found no header line"),
        ("corruption,method,accuracy\nclean,NB,nan\n", ":2: the accuracy 'nan' is not a number"),
        ("corruption,method,accuracy\nclean,NB,1\nclean,NB,2\n", ":3: NB on clean is listed twice"),
    ],
)
def test_a_bad_expected_file_is_named(check, text, message):
    EXPECTED.write_text(text)
    assert f"small.expected.csv{message}" in check(code=2).stderr


@pytest.mark.parametrize(("slack", "holds"), [(0, False), (0.3, False), (0.5, True)])
def test_a_claim_with_slack_may_be_that_far_behind(invent, slack, holds):
    claims = {"as good": [{"higher": ["noisy", "B"], "lower": ["noisy", "A"], "slack": slack}]}
    config = invent(claims=claims, restoring=()).config
    assert judge_claims(config, {("noisy", "A"): 70, ("noisy", "B"): 69.6}) == {"as good": holds}


@pytest.mark.parametrize(
    ("before", "now", "fails"), [(70.3, 70.4, False), (70.3, 70, True), (69.8, 70, False)]
)
def test_a_claim_that_held_must_go_on_holding(invent, before, now, fails):
    claims = {"B wins": [{"higher": ["noisy", "B"], "lower": ["noisy", "A"]}]}
    results = invent(each=250, accuracy={("noisy", "B"): now}, claims=claims, restoring=())
    cells = measure(results)
    expected = dict.fromkeys(cells, 70.0) | {("noisy", "B"): before}
    line = "the claim “B wins” no longer holds: B on noisy has 70.00, and A on noisy has 70.00"
    assert regressions(cells, expected, results.config, strict=False, whole=True) == [line] * fails
