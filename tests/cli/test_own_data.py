"""`init`, `corrupt --export`, `train-prior --save` and `classify`, as a user runs them."""

import csv
import io
import shutil
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from sklearn.datasets import load_digits

import corruptbench
from corruptbench.api import classify
from corruptbench.cli import main
from corruptbench.config.load import load_config
from corruptbench.config.starter import _method_lines
from corruptbench.config.survey import Survey
from corruptbench.datasets.files import Files
from corruptbench.images import grey
from corruptbench.methods import METHODS
from corruptbench.settings import load_kind

DIGITS = load_digits(n_class=3)
PIXELS = (DIGITS.images[:120] * 255 / 16).round().astype(np.uint8)
LABELS = np.array(["007", "=1+1", "a,b"])[DIGITS.target[:120]]
SHOWN = [label.replace("=", "'=") for label in LABELS]
VB = "{kind: vb, dimensions: 8, components: 1, refinement: none}"


def png(path, pixels):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)
    return str(path)


def folder(name, rows=range(30), change=lambda pixels: pixels):
    for row in rows:
        png(f"{name}/{LABELS[row]}/{row}.png", change(PIXELS[row]))
    return name


def config(dataset, method=VB, rows="clean: none"):
    Path("c.yaml").write_text(
        f"dataset: {dataset}\nrepeats: 2\ncorruptions: {{{rows}}}\nmethods: {{M: {method}}}"
    )
    return "c.yaml"


def answers(result):
    return list(csv.DictReader(io.StringIO(result.stdout)))


def pixels_of(path):
    with Image.open(path) as image:
        return np.asarray(image).astype(int)


@pytest.fixture
def model(cli):
    vb = corruptbench.VBClassifier(dimensions=8, components=1, refinement="none")
    corruptbench.save(vb.fit(PIXELS / 255, LABELS), "model.h5")
    return "model.h5"


@pytest.mark.parametrize(
    "rescale", [lambda p: p, lambda p: p / 255, lambda p: p / 127.5 - 1, lambda p: p / 255 * 16]
)
def test_a_model_from_any_scale_classifies_pngs_with_nothing_but_its_file(cli, home, rescale):
    np.savez("set.npz", images=rescale(PIXELS), labels=LABELS)
    cli("train-prior", config("{kind: files, path: set.npz}"), "--jobs=1", "--save", "m.h5")
    shutil.rmtree(home), Path("set.npz").unlink(), Path("c.yaml").unlink()
    files = [png(f"{row}.png", PIXELS[row]) for row in range(6)]
    found = answers(cli("classify", "m.h5", *files, "--restored", "out"))
    on_its_own_scale = corruptbench.load("m.h5").predict(rescale(PIXELS[:6]))
    assert [row["label"].lstrip("'") for row in found] == list(on_its_own_scale)
    assert np.mean(on_its_own_scale == LABELS[:6]) > 0.8
    assert np.abs(pixels_of("out/0.png") - PIXELS[0]).mean() < 15
    assert not home.exists()


@pytest.mark.parametrize("form", ["folder", "npz"])
def test_a_model_saved_after_init_has_trained_on_every_image(cli, form):
    np.savez("own.npz", images=PIXELS[:30], labels=LABELS[:30])
    cli("init", folder("own") if form == "folder" else "own.npz", "--out=own.yaml")
    cli("train-prior", "own.yaml", "--method=Nearest", "--save=m.h5", "--jobs=1")
    assert len(corruptbench.load("m.h5").parts_["examples"].labels) == 30


def test_a_usps_model_classifies_8_bit_pngs(cli, mirror):
    method = "{kind: nearest-neighbour}"
    cli("train-prior", config("usps", method), "--jobs=1", "--save", "m.h5")
    lines = np.loadtxt(mirror / "usps" / "zip.test.gz", max_rows=50)
    for row, line in enumerate(lines):
        png(f"in/{row}.png", ((line[1:].reshape(16, 16) + 1) * 127.5).round().astype(np.uint8))
    found = answers(cli("classify", "m.h5", "in"))
    assert np.mean([int(row["label"]) for row in found] == lines[:, 0]) >= 0.85
    assert {row["damaged"] for row in found} == {""}
    assert "does not repair" in cli("classify", "m.h5", "in", "--restored=out", code=2).stderr


def test_training_on_dim_files_does_not_stretch_the_files_to_classify(cli):
    folder("set", range(120), lambda pixels: 100 + pixels // 8)
    cli("train-prior", config("{kind: files, path: set}"), "--jobs=1", "--save", "m.h5")
    (row,) = answers(cli("classify", "m.h5", "set/007/0.png", "--restored", "out"))
    assert row["label"] == "007"
    assert np.abs(pixels_of("out/0.png") - pixels_of("set/007/0.png")).mean() < 3


def test_order_is_kept_and_unreadable_files_get_a_row(cli, model, monkeypatch):
    monkeypatch.setattr(classify, "_BATCH_IMAGES", 2)
    png("z.png", PIXELS[0]), png("in/10.PNG", PIXELS[2]), png("in/2.png", PIXELS[1])
    png("big.png", np.kron(PIXELS[0], np.ones((2, 2), np.uint8)))
    Path("in/3.png").write_bytes(Path("z.png").read_bytes()[:60])
    Path("in/.DS_Store").touch(), Path("in/notes.txt").touch(), Path("empty").mkdir()
    result = cli("classify", model, "z.png", "in", "gone.png", "empty", "big.png", code=1)
    assert result.stdout.startswith("path,label,probability,damaged,error,familiarity\n")
    assert [(row["path"], row["label"], row["error"][:20]) for row in answers(result)] == [
        ("z.png", "007", ""),
        ("in/2.png", "'=1+1", ""),
        ("in/3.png", "", "the image is cut off"),
        ("in/10.PNG", "a,b", ""),
        ("gone.png", "", "no such file"),
        ("empty", "", "the folder holds no "),
        ("big.png", "", "the image is 16×16 b"),
    ]
    assert "notes.txt" in result.stderr
    assert answers(cli("classify", model, "big.png", "--resize"))[0]["label"] == "007"


def test_the_csv_is_utf_8_whatever_the_streams_encoding(model):
    arguments = ["classify", model, png("数.png", PIXELS[0])]
    result = CliRunner(charset="ascii").invoke(main, arguments, catch_exceptions=False)
    assert "数.png,007,".encode() in result.stdout_bytes


def test_a_model_resizes_as_its_training_did(cli):
    folder("set", range(120))
    dataset = "{kind: files, path: set, resize: [6, 5]}"
    cli("train-prior", config(dataset), "--jobs=1", "--save", "m.h5")
    assert answers(cli("classify", "m.h5", "set/007/0.png", "--restored=out"))[0]["label"] == "007"
    assert pixels_of("out/0.png").shape == (6, 5)


def tinted(pixels):
    """Wider than high, and with no channel that is the grey image."""
    wide = np.kron(pixels, np.ones((2, 3), np.uint8))
    return np.dstack([wide, wide // 2 + 40, np.roll(wide, 3, axis=1)])


@pytest.mark.parametrize(
    "settings",
    [
        "resize: 9, crop: 8",
        "colour: true, resize: [8, 8]",
        "colour: true, resize: 18, crop: [16, 24]",
        "colour: true, crop: 10, normalise: standard",
        "resize: 6, normalise: range",
    ],
)
def test_classify_gives_a_model_what_its_training_did(cli, monkeypatch, settings):
    dataset = f"{{kind: files, train: {folder('set', change=tinted)}, test: set, {settings}}}"
    cli("train-prior", config(dataset, "nearest-neighbour"), "--jobs=1", "--save", "m.h5")
    corruptbench.save(corruptbench.load("m.h5"), "again.h5")
    kind, seen = type(corruptbench.load("m.h5")), []
    infer = kind.infer
    monkeypatch.setattr(kind, "infer", lambda *a, **k: seen.append(a[1]) or infer(*a, **k))
    cli("classify", "again.h5", "set")
    trained = load_config("c.yaml").dataset.open(fetch=None).train
    np.testing.assert_allclose(seen[-1], grey(trained.read()), atol=1e-5)


def test_a_colour_model_is_given_colour(cli):
    """The two classes are one grey."""
    pytest.importorskip("torch")
    images = np.tile(np.array([[150, 0, 0], [0, 76, 0]], "u1")[:, None, None], (20, 8, 8, 1))
    cnn = load_kind(METHODS, "cnn")().fit(images, ["red", "green"] * 20)
    corruptbench.save(cnn, "m.h5")
    found = answers(cli("classify", "m.h5", png("a.png", images[0]), png("b.png", images[1])))
    assert [row["label"] for row in found] == ["red", "green"]


def test_a_colour_model_adds_no_colour_to_a_grey_picture(cli):
    model = Path(__file__).parents[1] / "release/second/recorded/robust-colour.h5"
    cli("classify", model, png("in/0.png", PIXELS[0]), "--restored=out")
    assert pixels_of("out/0.png").ndim == 2


def test_a_batch_of_nothing_but_bad_files_gets_its_rows(cli, model):
    Path("a.tif").write_bytes(b"II*\0" + bytes(range(200)))
    found = answers(cli("classify", model, "a.tif", "n" * 300 + ".png", code=1))
    assert [bool(row["error"]) for row in found] == [True, True]


def test_damaged_is_the_share_of_pixels_that_the_repair_moved(cli, model):
    spoiled = PIXELS[0].copy()
    spoiled[:, 0] = 255
    files = png("clean.png", PIXELS[0]), png("spoiled.png", spoiled)
    clean, found = answers(cli("classify", model, *files, "--restored", "out"))
    moved = np.abs(pixels_of("out/spoiled.png") - spoiled) > 255 / 4
    assert moved[:, 0].all() and float(found["damaged"]) == pytest.approx(moved.mean(), abs=1e-3)
    assert float(clean["damaged"]) < 0.05 and 0.5 < float(found["probability"]) <= 1


def test_repairs_of_same_named_files_stay_apart_and_replace_no_input(cli, model):
    for row, name in enumerate(["in/a/x.png", "in/b/x.png", "in/b/x.bmp", "in/b/x.bmp.png"]):
        png(name, PIXELS[row])
    for _ in range(2):
        assert len(answers(cli("classify", model, "in", "--restored", "in/out"))) == 4
    repairs = {str(path.relative_to("in/out")) for path in Path("in/out").rglob("*.png")}
    assert repairs == {"a/x.png", "b/x.png", "b/x.bmp.png", "b/x.bmp.png.png"}
    assert "would replace" in cli("classify", model, "in/a", "--restored=in/a", code=2).stderr
    np.testing.assert_array_equal(pixels_of("in/a/x.png"), PIXELS[0])


def test_a_model_of_flat_rows_takes_images_of_as_many_pixels(cli):
    corruptbench.save(corruptbench.GPClassifier().fit(PIXELS.reshape(120, 64), LABELS), "m.h5")
    assert answers(cli("classify", "m.h5", png("a.png", PIXELS[0])))[0]["label"] == "007"


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ("gmm, N: vb", "choose it with --method (M, N)"),
        ("{kind: 'sklearn.svm:SVC'}", "is a plug-in"),
        ("lda", "must be told each image's group"),
    ],
)
def test_what_cannot_be_saved_is_refused(cli, method, message):
    np.savez("set.npz", images=PIXELS, labels=LABELS, groups=np.arange(120) % 2)
    name = config("{kind: files, path: set.npz}", method)
    assert message in cli("train-prior", name, "--jobs=1", "--save", "m.h5", code=2).stderr
    assert not Path("m.h5").exists()


def test_export_writes_the_same_damage_as_png_and_npz(cli):
    np.savez("set.npz", images=PIXELS[:12] / 255, labels=LABELS[:12])
    rows = "../T=0.3: {kind: impulse, rate: 0.3}, t 0 3: none"
    name = config("{kind: files, train: set.npz, test: set.npz}", rows=rows)
    cli("corrupt", name, "--jobs=1", "--export", "out")
    assert Path("out/index.csv").read_text().splitlines() == [
        "folder,corruption,draw",
        "t-0-3,../T=0.3,1",
        "t-0-3_draw2,../T=0.3,2",
        "t-0-3_,t 0 3,1",
    ]
    with np.load("out/t-0-3/arrays.npz") as arrays:
        images, masks, labels = arrays["images"], arrays["masks"], arrays["labels"]
    assert list(labels) == list(LABELS[:12]) and 0.2 < masks.mean() < 0.4
    np.testing.assert_allclose(images[~masks], PIXELS[:12][~masks] / 255, atol=1e-6)
    lines = list(csv.DictReader(Path("out/t-0-3/labels.csv").read_text().splitlines()))
    assert [line["label"] for line in lines] == SHOWN[:12]
    for line, image, mask in zip(lines, images, masks, strict=True):
        np.testing.assert_array_equal(pixels_of(f"out/t-0-3/{line['path']}"), (image * 255).round())
        np.testing.assert_array_equal(pixels_of(f"out/t-0-3/{line['mask']}"), mask * 255)


def test_init_writes_a_config_that_loads_and_never_overwrites(cli):
    assert "corruptbench run my-set.yaml" in cli("init", folder("my: set")).stdout
    written = load_config("my-set.yaml")
    assert written.dataset == Files(path=Path("my: set"))
    assert {"vb", "robust"} <= {column.kind for column in written.columns}
    Path("my-set.yaml").write_text("mine")
    assert "--overwrite" in cli("init", "my: set", code=2).stderr
    assert Path("my-set.yaml").read_text() == "mine"


@pytest.mark.parametrize("form", ["folders", "zip", "files"])
def test_init_recognises_data_that_is_already_split(cli, form):
    path = "set"
    if form == "files":
        Path("set").mkdir()
        np.savez("set/my_train.npz", images=PIXELS[:30], labels=LABELS[:30])
        np.savez("set/my_test.npz", images=PIXELS[30:39], labels=LABELS[30:39])
    else:
        folder("set/Train"), folder("set/test", range(30, 39))
        path = shutil.make_archive("set", "zip", ".", "set") if form == "zip" else path
    cli("init", path, "--out", "elsewhere/c.yaml")
    data = load_config("elsewhere/c.yaml").dataset.load({})
    assert (len(data.train), len(data.test)) == (30, 9)


def test_init_resizes_mixed_and_large_images(cli):
    png(f"{folder('mixed')}/007/odd.png", np.zeros((20, 30), np.uint8))
    folder("large", range(6), lambda pixels: np.kron(pixels, np.ones((40, 10), np.uint8)))
    folder("photos", range(6), lambda pixels: np.kron(pixels, np.ones((100, 25), np.uint8)))
    for name, shape in (("mixed", (8, 8)), ("large", (80, 20)), ("photos", (512, 128))):
        cli("init", name)
        assert load_config(f"{name}.yaml").dataset.load({}).train.shape == (*shape, 1)


def test_init_keeps_the_colour_and_the_size_of_photographs(cli):
    folder("set", range(12), lambda pixels: np.kron(tinted(pixels), np.ones((40, 40, 1), "u1")))
    folder("grey", change=lambda pixels: np.dstack([pixels] * 3))
    cli("init", "set"), cli("init", "grey")
    assert load_config("set.yaml").dataset.colour and not load_config("grey.yaml").dataset.colour
    assert load_config("set.yaml").dataset.load({}).train.shape[:2] > (200, 200)


@pytest.mark.parametrize("form", ["folders", "zip", "tables"])
def test_init_tests_on_the_validation_set_where_the_test_set_has_no_labels(cli, form):
    folder("set/train"), folder("set/valid", range(30, 39)), png("set/test/1.png", PIXELS[0])
    path = shutil.make_archive("set", "zip", "set") if form == "zip" else "set"
    if form == "tables":
        Path(path := "tables").mkdir()
        Path("tables/test.csv").write_text("id,path\n1,../set/test/1.png\n")
        for name in ("train", "valid"):
            rows = [f'"../{f}","{f.parent.name}"\n' for f in Path("set", name).glob("*/*")]
            Path("tables", f"{name}.csv").write_text("path,label\n" + "".join(rows))
    assert "test" in cli("init", path, "--out", "c.yaml").stderr
    data = load_config("c.yaml").dataset.load({})
    assert (len(data.train), len(data.test)) == (30, 9)


def test_init_takes_the_settings_that_reading_needs(cli):
    np.savez("set.npz", images=PIXELS[:, :6].reshape(120, 48), labels=LABELS)
    assert "shape" in cli("init", "set.npz", code=2).stderr
    assert not Path("set.yaml").exists()
    cli("init", "set.npz", "--set", "dataset.shape=[6, 8]")
    assert load_config("set.yaml").dataset.shape == (6, 8)


def test_init_comments_out_the_methods_that_are_slow_on_large_data():
    lines = _method_lines(Survey(Files(path=Path()), 60_000, 10_000, 10, frozenset([(28, 28)])))
    assert [line.split(":")[0].strip() for line in lines if "slow" in line] == ["# SVM", "# Robust"]
