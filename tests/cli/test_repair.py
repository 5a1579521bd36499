"""`train-repairer` and `repair`, and a model file with a repair in it."""

import csv
import io
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy.ndimage import median_filter
from sklearn.datasets import load_digits

import corruptbench
from corruptbench.api.patches import read_patches
from corruptbench.methods.repair import network
from corruptbench.methods.repair.tiles import TILE
from corruptbench.methods.repair.weights import Trained
from corruptbench.repairs.blind import BlindRepair
from corruptbench.repairs.median import MedianRepair

MODELS = Path(__file__).parents[1] / "release/recorded/models"
PHOTO = np.random.default_rng(0).integers(256, size=(21, 34, 3), dtype=np.uint8)
DIGITS = load_digits(n_class=3)
LEVELS = (DIGITS.images * 255 / 16).round().astype(np.uint8)


def untrained(channels):
    """With random weights, so that it moves every pixel."""
    rng = np.random.default_rng(0)
    restorer = network.untrained(network.RESTORER._replace(channels=channels), rng)
    for kernel, _ in restorer.layers:
        kernel += rng.normal(0, 0.005, kernel.shape)
    return corruptbench.Repairer(steps=1).assemble(BlindRepair(1).assemble(Trained(restorer, [])))


def put(path, pixels=PHOTO):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)


def pixels(path):
    with Image.open(path) as image:
        return np.asarray(image, dtype=int)


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture(autouse=True)
def repairer(cli):
    corruptbench.save(model := untrained(3), "r.h5")
    return model


def test_files_get_what_python_gives_under_their_own_names(cli, repairer):
    put("a/x.png"), put("b/x.png", PHOTO[::-1]), put("b/deep/grey é.BMP", PHOTO[..., 0])
    result = cli("repair", "r.h5", "a/x.png", "b", "./a/x.png", "--out", "out", "--damage", "out")
    assert result.stdout == "repaired 3 of 3 into out\n"
    for name, given in ("a/x.png", PHOTO), ("b/x.png", PHOTO[::-1]):
        expected = repairer.restore(given[None] / 255)
        assert np.abs(expected.images[0] * 255 - given).mean() > 1
        np.testing.assert_allclose(pixels(f"out/{name}"), 255 * expected.images[0], atol=0.51)
        damage = pixels(f"out/{name}.damage.png")
        np.testing.assert_allclose(damage, 255 * expected.corruption[0], atol=0.51)
    assert pixels("out/b/deep/grey é.BMP").shape == PHOTO.shape[:2]


def test_a_bad_file_costs_only_itself(cli):
    put("in/good.png"), put("in/blocked.png"), Path("out/blocked.png").mkdir(parents=True)
    Path("in/bad.jpg").write_text("no picture"), Path("empty").mkdir()
    tifffile.imwrite("in/holes.tif", np.full((9, 9), np.nan, np.float32))
    result = cli("repair", "r.h5", "in", "in/absent.png", "--out", "out", "--quiet", code=1)
    assert [line.split(": ")[1] for line in result.stderr.splitlines()] == [
        f"in/{name}" for name in ("bad.jpg", "blocked.png", "holes.tif", "absent.png")
    ]
    assert sorted(path.name for path in Path("out").glob("[!.]*")) == ["blocked.png", "good.png"]
    assert "holds no image" in cli("repair", "r.h5", "empty", "--out", "out", code=1).stderr


@pytest.mark.parametrize(
    "arguments",
    [
        "in --out in",
        "in/x.png --out new/../in",
        "in --out linked",
        "linked --out in",
        "soft --out in",
        "in --out soft",
        "in --out hard",
        "in --out in/inner",
        "maps --out new --damage maps",
    ],
)
def test_no_input_is_ever_replaced(cli, arguments):
    for name in "in/x.png", "in/inner/x.png", "maps/x.png", "maps/x.png.damage.png":
        put(name)
    Path("linked").symlink_to("in"), Path("soft").mkdir(), Path("hard").mkdir()
    Path("soft/x.png").symlink_to("../in/x.png"), os.link("in/x.png", "hard/x.png")
    before = contents()
    assert "would replace the input" in cli("repair", "r.h5", *arguments.split(), code=2).stderr
    assert contents() == before


def test_a_grey_repairer_refuses_colour_but_not_grey_in_three_channels(cli):
    corruptbench.save(untrained(1), "grey.h5")
    put("in/colour.png"), put("in/grey.png", PHOTO[..., [0, 0, 0]])
    result = cli("repair", "grey.h5", "in", "--out", "out", code=1)
    assert "colour.png: it is in colour" in result.stderr
    assert np.ptp(pixels("out/grey.png"), axis=2).max() == 0


@pytest.mark.parametrize("name", ["robust", "vb"])
def test_a_classifier_repairs_files_of_its_own_size(cli, name):
    put("in/digit.png", LEVELS[60]), put("in/large.png", PHOTO[..., 0])
    result = cli("repair", MODELS / f"{name}.h5", "in", "--out", "out", code=1)
    assert "21×34 but the model knows 8×8" in result.stderr
    cli("classify", MODELS / f"{name}.h5", "in/digit.png", "--restored", "restored")
    np.testing.assert_allclose(pixels("out/digit.png"), pixels("restored/digit.png"), atol=1)


def test_the_wrong_kind_of_model_is_named(cli):
    put("x.png")
    assert "not repair" in cli("repair", MODELS / "svm.h5", "x.png", "--out", "o", code=2).stderr
    assert "a repairer gives no labels" in cli("classify", "r.h5", "x.png", code=2).stderr


def test_a_repairer_is_saved_with_its_settings(repairer):
    corruptbench.save(repairer.set_params(leave_out="blur", scale=(0, 1023)), "again.h5")
    loaded, images = corruptbench.load("again.h5"), PHOTO[None] * 4.0
    assert loaded.get_params() == repairer.get_params()
    np.testing.assert_array_equal(loaded.transform(images), repairer.transform(images))
    with pytest.raises(ValueError, match="not fitted"):
        corruptbench.save(corruptbench.Repairer(), "unfitted.h5")


@pytest.mark.parametrize("repair", ["median", "r.h5"])
def test_a_saved_classifier_keeps_its_repair(cli, repairer, repair):
    colour = np.stack([LEVELS, LEVELS // 2, LEVELS], axis=3)[:120]
    for number, image in enumerate(colour):
        put(f"in/{DIGITS.target[number]}/{number}.png", image)
    Path("t.yaml").write_text(
        "dataset: {kind: files, train: in, test: in, colour: true}\ncorruptions: {clean: none}\n"
        f"methods: {{A: {{kind: naive-bayes, repair: {repair}}}, B: naive-bayes}}"
    )
    for label in "AB":
        cli("train-prior", "t.yaml", "--method", label, "--save", f"{label}.h5", "--jobs", 1)
    Path("r.h5").unlink()
    damaged = corruptbench.corrupt(colour[:12], "impulse", rate=0.2, seed=0)
    for number, image in enumerate(damaged):
        put(f"damaged/{number}.png", image)
    repaired = 255 * repairer.transform(damaged / 255)
    if repair == "median":
        repaired = median_filter(damaged, (1, 3, 3, 1), mode="nearest")
    expected = corruptbench.load("B.h5").predict_proba(repaired @ [0.299, 0.587, 0.114])

    corruptbench.save(pickle.loads(pickle.dumps(corruptbench.load("A.h5"))), "copy.h5")
    model = corruptbench.load("copy.h5")
    np.testing.assert_allclose(model.predict_proba(damaged), expected, atol=2e-3)
    result = cli("classify", "copy.h5", "damaged", "--restored", "restored")
    rows = list(csv.DictReader(io.StringIO(result.stdout)))
    assert [float(row["probability"]) for row in rows] == pytest.approx(expected.max(1), abs=2e-3)
    cli("repair", "copy.h5", "damaged", "--out", "out")
    for folder in "restored", "out":
        np.testing.assert_allclose(pixels(f"{folder}/3.png"), repaired[3], atol=0.51)


def test_a_repairer_learns_from_a_folder_of_any_sizes(cli):
    for number, size in enumerate([(40, 36), (36, 80), (50, 50)]):
        put(f"clean/{number}.png", np.resize(PHOTO, (*size, 3)))
    Path("clean/bad.png").touch()
    result = cli("train-repairer", "clean", "--save", "mine.h5", "--steps", 2)
    assert "left out clean/bad.png" in result.stderr
    assert corruptbench.load("mine.h5").transform(PHOTO[None]).shape == (1, *PHOTO.shape)
    for arguments, message in [
        ("clean --save m.h5 --steps fast", "steps: should be"),
        ("absent --save m.h5", "no image file to learn from"),
        ("clean --save clean/0.png", "named like an image"),
    ]:
        assert message in cli("train-repairer", *arguments.split(), code=2).stderr


def test_patches_are_cut_from_the_files_as_they_are():
    large = np.random.default_rng(0).integers(256, size=(600, 1000), dtype=np.uint8)
    for number in range(10):
        put(f"clean/{number}.png", large)
    put("clean/thumbnail.png", large[:9, :9])
    patches = read_patches([Path("clean")], None, 0, False)
    assert patches.shape == (20, 512, 512, 1)
    windows = np.lib.stride_tricks.sliding_window_view(large, (512, 512))
    top, left = np.argwhere((windows[..., 0, :8] == patches[7, 0, :8, 0]).all(axis=2))[0]
    np.testing.assert_array_equal(windows[top, left], patches[7, ..., 0])
    put("small/1.png", PHOTO), put("small/2.png", PHOTO[::-1])
    np.testing.assert_array_equal(
        read_patches([Path("small")], None, 0, False), [PHOTO, PHOTO[::-1]]
    )


@pytest.mark.parametrize(
    ("absent", "command", "message"),
    [
        ("torch", "repair pretrained x.png --out out", "repaired 1 of 1"),
        ("torch", "train-repairer x.png --save m.h5", "pip install '.[torch]'"),
    ],
)
def test_only_training_needs_an_extra(absent, command, message):
    put("x.png")
    script = f"""
import importlib.machinery as m
find = m.PathFinder.find_spec
m.PathFinder.find_spec = lambda name, *rest: None if name == {absent!r} else find(name, *rest)
from corruptbench.cli import main
main({command.split()})"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert message in done.stdout + done.stderr and "Traceback" not in done.stderr


def test_a_large_file_is_read_a_tile_at_a_time_and_shows_no_seam():
    image = np.random.default_rng(0).uniform(-1, 1, (1, 30, 4 * TILE + 5, 3)).astype(np.float32)
    for repair in MedianRepair(), corruptbench.load("pretrained").repair_:
        found, widths = np.empty_like(image), []

        def read(rows, columns, widths=widths):
            widths.append(columns.stop - columns.start)
            return image[:, rows, columns]

        for rows, columns, repaired, _ in repair.open_tiled()(read, *image.shape[1:3]):
            found[:, rows, columns] = repaired
        assert max(widths) < 2 * TILE
        np.testing.assert_array_equal(found, repair.open()(image)[0])
