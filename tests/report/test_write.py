import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from PIL import Image
from sklearn.datasets import load_digits

from corruptbench.keys.installation import PACKAGE
from corruptbench.keys.origin import commit_of
from corruptbench.report import index
from corruptbench.report.analysis.cells import measure
from corruptbench.report.figures import gallery
from corruptbench.report.figures.tiles import (
    MISSING,
    WRONG,
    DamageScale,
    damage_scale,
    image_tile,
    mask_tile,
)
from corruptbench.report.provenance import provenance
from corruptbench.report.text.latex import table_latex
from corruptbench.report.text.tables import table_markdown

EVERY_CELL = [(row, column) for row in ("clean", "noisy") for column in "AB"]
LESS = {"below": 12, "cause": "less data"}
GAP = {"accuracy": {"noisy": {"A": 80, "B": 88}}, "gaps": {"noisy": {"A": LESS}}}


def figures(folder):
    return {path.name for path in (folder / "figures").iterdir()}


def has_colour(path, colour):
    with Image.open(path) as image:
        return (np.array(image) == colour).all(axis=2).any()


@pytest.fixture
def blocks_of(monkeypatch):
    """What a figure lays on its sheet."""

    def blocks_of(figure, results):
        laid, sheet = [], gallery.sheet
        monkeypatch.setattr(gallery, "sheet", lambda *a: laid.append(a) or sheet(*a))
        list(figure(results))
        return laid[0][:3]

    return blocks_of


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("options", "count"),
    [
        ({"failed": [("noisy", "B")]}, 3),
        ({"failed": EVERY_CELL}, 1),
        ({"rows": {"clean": "none"}, "columns": "A"}, 3),
        ({"shape": (1, 40), "missing": True}, 3),
        ({"shape": (300, 200), "channels": 3, "each": 1}, 3),
        ({"shape": (150, 90), "missing": True, "each": 1}, 3),
    ],
    ids=["a failure", "all failed", "one cell", "curves", "large in colour", "large with NaN"],
)
def test_odd_tables_render(invent, write, options, count):
    out = write(invent(**options))
    assert len(figures(out)) == count
    page = (out / "report.html").read_text("utf-8")
    assert page.count('<figure class="drawing">') == count - 1
    for name in "cells.csv", "table.md", "table.tex":
        text = (out / name).read_text("utf-8")
        assert ("failed" in text) == ("failed" in options)
        assert "nan" not in text
    if count > 1:
        assert has_colour(out / "figures/images-samples.png", MISSING) == ("missing" in options)


def test_restorations_stand_under_their_own_images(invent, blocks_of):
    results = invent(channels=3, accuracy={("noisy", "B"): 40})  # right on images 0 to 7
    (block,), size, groups = blocks_of(gallery.restoration, results)
    assert groups == [["test image", "corrupted", "true mask"], ["B restored", "B mask"]]
    test, _, shown, read = results.rows["noisy"]
    damaged = read(np.arange(len(test)))
    assert np.ptp(block.lines[0][0], axis=2).any()  # in colour
    for image, tiles in zip(shown, zip(*block.lines, strict=True), strict=True):
        clean, mask = test.read()[image], mask_tile(damaged.mask[image], size)
        seen, restored = image_tile(damaged.images[image], size), image_tile(clean + 0.1, size)
        expected = np.array([image_tile(clean, size), seen, mask, restored, mask])
        np.testing.assert_array_equal(np.array(tiles)[:, 5:-5, 5:-5], expected[:, 5:-5, 5:-5])
        assert (tuple(tiles[3][0, 0]) == WRONG) == (image >= 8)


def test_samples_have_a_column_a_class(invent, blocks_of):
    results = invent(illustration={"classes": 3, "images": 2})
    (block,), size, _ = blocks_of(gallery.samples, results)
    images = results.rows["noisy"].damaged(np.arange(20)).images
    assert block.labels == ["a", "b", "c"]
    expected = [[image_tile(images[i], size) for i in line] for line in ([0, 1, 2], [4, 5, 6])]
    np.testing.assert_array_equal(block.lines, expected)


def test_samples_of_one_class_have_a_line_a_corruption(invent, blocks_of):
    results = invent(rows={"x": "block", "y": "mesh"}, illustration={"classes": 1, "images": 13})
    (block,), size, groups = blocks_of(gallery.samples, results)
    assert groups == [["x", "y"]]
    sets = [row.damaged(np.arange(0, 20, 4)).images for row in results.rows.values()]
    np.testing.assert_array_equal(block.lines, [[image_tile(i, size) for i in s] for s in sets])


def test_scores_keep_their_order_on_any_scale():
    scores = np.array([-50, 0, 50, np.inf])
    np.testing.assert_allclose(DamageScale.of_sizes(scores).levels(scores), [0, 0.5, 1, 1])


@pytest.mark.parametrize(
    ("kind", "change", "level"),
    [
        ({"kind": "gmm", "repair": "median"}, 0.08, 1),  # a small change is still damage found
        ({"kind": "robust", "repair": "median"}, 0.08, 1),
        ("vb", 0.3, 1),
        ("vb", 0.002, 0.05),  # but rounding is not
        ("robust", 0.08, 0.08),  # and a probability stays what it is
    ],
)
def test_a_size_of_change_is_not_drawn_as_a_probability(invent, kind, change, level):
    results = invent(columns={"B": kind}, change=change)
    scores = results.runs("noisy", "B")[0].shown_corruption
    assert np.unique(damage_scale(results, "noisy", "B").levels(scores)) == pytest.approx(
        [0, level]
    )


def test_a_real_repair_keeps_its_mistakes_and_the_unrepaired_error(cli):
    Path("r.yaml").write_text(
        "dataset: digits\ncorruptions: {noisy: {kind: impulse, rate: 0.3}}\n"
        "methods: {NN: {kind: nearest-neighbour, repair: median}}"
    )
    cli("run", "r.yaml", "--jobs", 1, "--quiet")
    page = Path("results/r/report.html").read_text("utf-8")
    mistakes = page.partition("as true class → label")[2].partition("Confusion")[0]
    assert mistakes.count("<figure>") == mistakes.count('aria-label="repaired"') == 6
    # A hit pixel goes to black or white, which for a value v is off by 1 + v² squared, on average.
    error = 0.3 * np.mean(1 + (load_digits().data / 8 - 1) ** 2)
    (found,) = pd.read_csv("results/r/cells.csv")["psnr_unrepaired"]
    assert found == pytest.approx(10 * np.log10(4 / error), abs=0.15)


def test_only_our_own_stale_figures_are_removed(invent, write):
    out = write(invent(pictures={"A": {"Means": np.zeros((1, 4, 8, 8))}}))
    shutil.copy(out / "figures/images-means.png", out / "figures/images-kept.png")
    Image.new("L", (2, 2)).save(out / "figures/images-mine.png")
    (out / "figures/broken.png").write_text("not an image")
    before, severity = figures(out), (out / "figures/severity.png").read_bytes()
    write(invent())
    assert before - figures(out) == {"images-means.png"}
    assert (out / "figures/severity.png").read_bytes() == severity


def test_a_full_disk_leaves_the_old_report_whole(invent, write):
    resource = pytest.importorskip("resource")
    out = write(invent())
    before = {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))  # the tables fit, the page not
    try:
        with pytest.raises(OSError, match=r"report\.html"):
            write(invent(accuracy={("noisy", "A"): 10}))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert {path: path.read_bytes() for path in out.rglob("*") if path.is_file()} == before


@pytest.mark.parametrize(
    "arguments",
    [
        ["run", "--out", "file/out"],
        ["run", "--out", "taken"],
        ["check", "--update", "--against", "file/expected.csv"],
    ],
)
def test_an_unwritable_target_is_refused_before_any_work(cli, home, arguments):
    Path("file").touch()
    Path("taken/table.csv").mkdir(parents=True)
    assert "cannot be written" in cli(*arguments, "demo", code=2).stderr
    assert not home.exists()


def test_markdown_and_latex(invent):
    columns = {"A": {"kind": "gmm", "augment": "impulse"}, "B": "gmm"}
    results = invent(
        columns=columns, each=25, accuracy={("noisy", "B"): 90}, published=GAP, baseline="A"
    )
    markdown = table_markdown(results, measure(results)).splitlines()
    assert "| noisy | 70.0† | **90.0** |" in markdown
    assert "| mCE | 100.0† | 33.3 |" in markdown
    assert "| clean | *70.0†* | *70.0* |" in markdown
    verdicts = r"| noisy | 70.0† against 80: below, known gap \[1\] | 90.0 against 88: matches |"
    cause = r"- \[1\] Known gap, A on noisy: less data"
    assert markdown.index(cause) == markdown.index(verdicts) + 2
    assert "| noisy | 60.4 to 78.1 | 82.6 to 94.5 |" in markdown
    assert (
        "4 cells: 1 match, 0 above, 1 below (1 declared), 2 with no published figure." in markdown
    )
    latex = table_latex(results, measure(results))
    assert r"\textsuperscript{a} & \textbf{90.0} \\" + "\n\\midrule\nmCE" in latex
    assert r"\textsuperscript{a} A on noisy is below the published 80: less data" in latex
    assert "Told the corruption" in latex


def test_provenance_has_no_absolute_path(cli, tmp_path):
    Path("mine.py").write_text(
        "from sklearn.naive_bayes import GaussianNB\n"
        "def Mine(weights, image_shape):\n"
        "    return GaussianNB()\n"
    )
    method = {"kind": "mine:Mine", "weights": [str(tmp_path / "w.bin")], "image_shape": [8, 8]}
    tree = {"dataset": "digits", "corruptions": {"clean": "none"}, "methods": {"M": method}}
    Path("own.yaml").write_text(json.dumps(tree))
    changed = "--set", f"methods.M.weights=[{tmp_path}/w.bin]", "--out", "results/own"
    cli("run", tmp_path / "own.yaml", *changed, "--jobs", 1, "--quiet")
    text = Path("results/own/provenance.json").read_text("utf-8")
    stated = json.loads(text)["config"]["methods"]["M"]
    assert (stated["weights"], stated["image_shape"]) == (["w.bin"], [8, 8])
    assert (
        json.loads(text)["command"] == "corruptbench run own.yaml --set 'methods.M.weights=[w.bin]'"
    )
    assert '"/' not in text
    assert tmp_path.name not in text + Path("results/own/report.html").read_text("utf-8")


def test_provenance_gives_what_training_chose(invent):
    results = replace(invent(columns={"A": "svm"}), chosen={"A": {"penalty": 10.0, "gamma": 0.5}})
    origin = provenance(results, {})
    assert origin["config"]["methods"]["A"].items() >= {"penalty": 10, "gamma": 0.5}.items()
    assert origin["chosen_in_training"] == {"A": ["penalty", "gamma"]}
    assert origin["config"].items() >= {"budget": "all", "breaks_below": 0.5}.items()


def test_the_index(invent, write, tmp_path):
    out = write(invent(title="Faces", published=GAP, failed=[("clean", "A")]), "all/my faces")
    shutil.copytree(out, tmp_path / "all/demo")
    assert CliRunner().invoke(index.main, [str(tmp_path / "all")]).exit_code == 0
    text = (tmp_path / "all/README.md").read_text("utf-8")
    assert text.count("## Faces") == 1
    assert "| clean | failed | 70.0 |\n| noisy | *70.0* | *70.0* |" in text
    assert "4 cells: 0 matches, 0 above, 2 below (1 declared), 1 with no" in text
    assert "(my%20faces/table.md)" in text and "Intervals" not in text
    assert ".png" not in text and "report.html" not in text  # which git does not keep


def test_provenance_names_the_libraries_that_touch_pixels(invent):
    versions = provenance(invent(), {})["versions"]
    assert {"pillow", "tifffile", "imagecodecs", "h5py", "numpy", "scipy"} <= versions.keys()
    assert versions["code"].startswith("sha256:") and versions.get("commit") == commit_of(PACKAGE)
    assert any(name.startswith("opencv") for name in versions)
