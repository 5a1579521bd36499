"""A command replaces or deletes only what corruptbench wrote, and never an input."""

import csv
import errno
import io
import os
import shutil
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import corruptbench
from corruptbench.api import export
from corruptbench.cli import main
from corruptbench.config.inputs import inputs_of
from corruptbench.config.load import load_config, select
from corruptbench.errors import InputError
from corruptbench.io.destination import OutputFolder
from corruptbench.report import index
from corruptbench.report.recognising import is_cells_file
from corruptbench.report.text.escape import csv_text
from corruptbench.report.write import claim_report

ROOT = Path(__file__).parents[2]
PIXELS = np.random.default_rng(0).integers(0, 256, (8, 8, 8), dtype=np.uint8)
CONFIG = """\
dataset: {kind: files, path: photos}
corruptions: {clean: none, noisy: {kind: impulse, rate: 0.3}}
methods: {N: {kind: nearest-neighbour, repair: median}}
"""


@pytest.fixture(autouse=True)
def photos(cli):
    for number, image in enumerate(PIXELS):
        Image.fromarray(image).save(made(f"photos/{number % 2}/{number}.png"))
    shutil.copytree("photos", "damaged")
    Path("t.yaml").write_text(CONFIG)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    from corruptbench.methods.baselines.nearest_neighbour import NearestNeighbour
    from corruptbench.repairs.median import MedianRepair
    from corruptbench.store.model_file import read_model, write_classifier

    path = tmp_path_factory.mktemp("model") / "m.h5"
    corruptbench.save(NearestNeighbour().fit(PIXELS, np.arange(8) % 2), path)
    saved = read_model(path)
    write_classifier(path, saved._replace(column=replace(saved.column, repair=MedianRepair())))
    return path


def made(name):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    return Path(name)


def contents(folder="."):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if "home" not in path.parts}


def refused(cli, *arguments):
    before = contents()
    message = cli(*arguments, code=2).stderr
    assert contents() == before
    return message


WRITERS = {
    "run t.yaml --jobs 1 --out .": "table.tex",
    "check t.yaml --jobs 1 --update --against mine.csv": "mine.csv",
    "corrupt t.yaml --jobs 1 --export out": "out/noisy/labels.csv",
    "train-prior t.yaml --jobs 1 --save m.h5": "m.h5",
    "repair MODEL damaged --out out": "out/0/0.png",
    "repair MODEL damaged --out damaged/out --damage maps": "maps/0/0.png.damage.png",
    "classify MODEL damaged --restored out": "out/1/7.png",
    "init photos": "photos.yaml",
}


@pytest.mark.parametrize("command", WRITERS)
def test_a_users_file_needs_overwrite_and_our_own_does_not(cli, home, model, command):
    words, target = command.replace("MODEL", str(model)).split(), made(WRITERS[command])
    target.write_text("mine")
    assert "--overwrite" in refused(cli, *words)
    assert not list(home.rglob("*.h5"))
    cli(*words, "--overwrite")
    assert target.read_bytes() != b"mine"
    written = contents().keys()
    cli(*words)
    assert contents().keys() == written
    target.write_bytes(b"edited" + target.read_bytes())
    assert "--overwrite" in refused(cli, *words)


@pytest.mark.parametrize(
    "command",
    [
        "train-prior t.yaml --save t.yaml",
        "train-prior child.yaml --save new/../t.yaml",
        "train-prior t.yaml --save photos/0/0.png",
        "train-prior t.yaml --save hard.png",
        "train-prior t.yaml --save soft.h5",
        "train-repairer photos --save photos/notes.txt",
        "check listed.yaml --update --against labels.csv",
        "check listed.yaml --update --against damaged/1/1.png",
        "classify MODEL soft --restored photos",
        "init labels.csv --out labels.csv",
    ],
)
def test_an_input_is_never_replaced(cli, model, command):
    Path("child.yaml").write_text("extends: t.yaml")
    Path("listed.yaml").write_text(CONFIG.replace("photos", "labels.csv"))
    lines = [f"damaged/{n % 2}/{n}.png,{n % 2}\n" for n in range(8)]
    Path("labels.csv").write_text("".join(["path,label\n", *lines]))
    Path("photos/notes.txt").write_text("mine")
    os.link("photos/0/0.png", "hard.png")
    Path("soft.h5").symlink_to("t.yaml"), Path("soft").symlink_to("photos")
    words = command.replace("MODEL", str(model)).split()
    assert "would replace the input" in refused(cli, *words, "--overwrite")


def test_whatever_a_config_names_is_an_input(model):
    Path("mine.py").write_text("def Mine(weights): ...")
    Path("w.bin").write_text("weights"), shutil.copy(model, "r.h5")
    columns = "{A: {kind: 'mine:Mine', weights: w.bin}, B: {kind: svm, repair: r.h5}}"
    config = load_config("t.yaml", [f"methods={columns}"])
    assert inputs_of(config) >= set(map(Path, ["mine.py", "w.bin", "r.h5", "photos", "t.yaml"]))
    assert Path("r.h5") not in inputs_of(select(config, ["A"], []))


def test_a_second_export_takes_the_place_of_the_first(cli):
    cli("corrupt", "t.yaml", "--export", "out", "--jobs", 1)
    Path("out/clean/images/mine.png").write_text("mine")
    Path("out/clean/masks/0.png").write_text("edited")
    cli("corrupt", "t.yaml", "--export", "out", "--corruption", "noisy", "--jobs", 1)
    assert set(contents("out/clean").values()) == {b"mine", b"edited"}
    stored = "corruptions={again: {kind: stored, path: out/noisy}}"
    message = refused(cli, "corrupt", "t.yaml", "--set", stored, "--export", "out", "--overwrite")
    assert "would replace the input" in message


def test_an_export_that_fails_leaves_the_earlier_one_whole(cli, monkeypatch):
    def fill_up(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    cli("corrupt", "t.yaml", "--export", "out", "--jobs", 1)
    monkeypatch.setattr(export, "_listing", fill_up)
    arguments = "corrupt", "t.yaml", "--set", "seed=1", "--export", "out", "--jobs", 1
    assert "No space" in refused(cli, *arguments)


def test_an_export_without_its_list_is_known_by_its_listings(cli):
    cli("corrupt", "t.yaml", "--export", "out", "--jobs", 1)
    Path("out/.corruptbench-export").unlink()
    shutil.copytree("out/clean", "out/kept")
    made(f"out/.corruptbench-export-{'0' * 32}.partial/left-by-a-kill").touch()
    cli("corrupt", "t.yaml", "--export", "out", "--corruption", "noisy", "--jobs", 1)
    names = {path.name for path in Path("out").iterdir()} - {".corruptbench-rows.json"}
    assert names == {".corruptbench-export", "index.csv", "noisy", "kept"}


@pytest.mark.parametrize(
    "report", sorted(ROOT.glob("results/*/cells.csv")), ids=lambda p: p.parent.name
)
def test_the_committed_reports_are_ours(report):
    shutil.copytree(report.parent, "out", ignore=shutil.ignore_patterns(".*"))
    earlier = claim_report(Path("out"), load_config("t.yaml")).earlier_files()
    assert set(earlier) == contents("out").keys()
    Path("out/table.tex").write_text("mine")
    with pytest.raises(InputError, match=r"table\.tex exists"):
        claim_report(Path("out"), load_config("t.yaml"))


def test_a_report_without_its_list_is_ours_until_it_is_edited():
    corruptbench.run("t.yaml", out="out", jobs=1, quiet=True)
    Path("out/.corruptbench-report").unlink()
    earlier = claim_report(Path("out"), load_config("t.yaml")).earlier_files()
    assert set(earlier) == contents("out").keys()
    with Path("out/table.md").open("a") as table:
        table.write("My remark.\n")
    with pytest.raises(InputError, match=r"table\.md exists"):
        corruptbench.run("t.yaml", out="out")


def test_the_committed_expected_figures_are_ours():
    assert {is_cells_file(path) for path in ROOT.glob("configs/*.expected.csv")} == {True}


def test_an_export_without_its_list_spares_what_was_edited(cli):
    cli("corrupt", "t.yaml", "--export", "out", "--jobs", 1)
    Path("out/.corruptbench-export").unlink()
    shutil.copy(*sorted(Path("out/noisy/images").iterdir())[:2])
    assert "out/noisy/images/1.png exists" in refused(cli, "corrupt", "t.yaml", "--export", "out")


@pytest.mark.parametrize(
    "edit", [lambda t: t + "my remark\n", lambda t: t.replace("\n", ",note\n")]
)
def test_expected_figures_with_additions_are_the_users(edit):
    Path("mine.csv").write_text(edit((ROOT / "configs/demo.expected.csv").read_text()))
    assert not is_cells_file(Path("mine.csv"))


def test_a_link_is_named_as_one(model):
    Path("latest.h5").symlink_to(model)
    with pytest.raises(InputError, match="is a link"):
        corruptbench.save(corruptbench.load(model), "latest.h5")


def test_save_replaces_a_model_or_an_empty_file(model):
    loaded = corruptbench.load(model)
    with h5py.File("digits.h5", "w") as file:
        file["images"] = PIXELS
    with pytest.raises(InputError, match="overwrite=True"):
        corruptbench.save(loaded, "digits.h5")
    corruptbench.save(loaded, "digits.h5", overwrite=True)
    Path("empty").touch()
    for name in "digits.h5", "empty":
        corruptbench.save(loaded, name)
        assert len(corruptbench.load(name)) == 2


def test_the_index_spares_a_users_readme():
    made("all/README.md").write_text("# Results\n\nMine.")
    for arguments, code in ([], 2), (["--overwrite"], 0), ([], 0):
        assert CliRunner().invoke(index.main, ["all", *arguments]).exit_code == code


def test_prune_spares_what_is_not_an_entry(cli, home):
    others = ["val/corrupted/set.h5", "v1/parts/1.h5", "v2/repairers/a.npz", "v1/parts/.a.partial"]
    for name in [*others, f"v1/parts/{'0' * 64}.h5"]:
        made(home / name).write_text("content")
        os.utime(home / name, (0, 0))
    cli("cache", "prune", "--all")
    assert {path for path in home.rglob("*") if path.is_file()} == {home / n for n in others}


def test_a_list_cannot_delete_outside_its_folder():
    OutputFolder(Path(), "export").write(Path("outside"), b"content")
    listed = Path(".corruptbench-export").read_text().replace("outside", "../outside")
    made("out/.corruptbench-export").write_text(listed)
    assert OutputFolder(Path("out"), "export").earlier_files() == []


def test_a_repair_that_cannot_be_written_costs_only_its_row(model):
    names = ["damaged/0/0.png", f"damaged/{'x' * 251}.bmp", "damaged/a\rb.png", "damaged/1/1.png"]
    for name in names[1:3]:
        Image.fromarray(PIXELS[0]).save(name)
    made("out/damaged/0/0.png").write_text("mine")
    arguments = ["classify", str(model), "-", "--restored", "out"]
    result = CliRunner().invoke(main, arguments, input="\n".join(names))
    lines = list(csv.DictReader(io.StringIO(result.stdout_bytes.decode(), newline="")))
    assert result.exit_code == 1
    assert [(line["path"], bool(line["error"])) for line in lines] == list(
        zip(names, [True, True, False, False], strict=True)
    )
    assert all(line["label"] for line in lines)
    assert Path("out/damaged/0/0.png").read_text() == "mine"


def test_no_character_splits_a_row():
    lines = [[f"a{chr(code)}b", "c"] for code in range(1, 160)]
    assert list(csv.reader(io.StringIO(csv_text(lines), newline=""))) == lines
