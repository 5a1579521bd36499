"""`classify` as a step that routes work: `--reject`, `familiarity`, and paths from stdin."""

import csv
import io
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from sklearn.datasets import load_digits

import corruptbench
from corruptbench.cli import main
from corruptbench.methods import METHODS
from corruptbench.settings import load_kind

MODELS = Path(__file__).parents[1] / "release/recorded/models"
ROBUST = MODELS / "robust.h5"
PIXELS = (load_digits(n_class=3).images[50:80] * 255 / 16).round().astype(np.uint8)


@pytest.fixture(autouse=True)
def images(cli):
    Path("in").mkdir()
    for number, pixels in enumerate(PIXELS):
        Image.fromarray(pixels).save(f"in/{number}.png")
    Image.fromarray(0 * PIXELS[0]).save("blank é.png")


def answers(result):
    return list(csv.DictReader(io.StringIO(result.stdout)))


def piped(lines, *arguments, code=0):
    result = CliRunner().invoke(main, ["classify", *map(str, arguments)], lines, None, False)
    assert result.exit_code == code, result.output
    return answers(result)


def test_familiarity_is_score_samples(cli):
    found = [float(row["familiarity"]) for row in answers(cli("classify", ROBUST, "in"))]
    expected = corruptbench.load(ROBUST).score_samples(PIXELS / 255 * 16)
    assert found == pytest.approx(expected, abs=1e-3)


def test_reject_empties_the_labels_of_the_improbable_and_nothing_else(cli):
    model = ROBUST
    plain = answers(cli("classify", model, "in"))
    least = sorted(float(row["probability"]) for row in plain)[15]
    expected = [row | {"label": ""} if float(row["probability"]) < least else row for row in plain]
    assert answers(cli("classify", model, "in", "--reject", least)) == expected


def test_reject_empties_the_label_of_an_image_like_no_class(cli):
    blank, digit = answers(cli("classify", ROBUST, "blank é.png", "in/0.png", "--reject=0"))
    assert (blank["label"], blank["error"]) == ("", "") and digit["label"]


@pytest.mark.parametrize("value", ["90", "-0.1", "nan"])
def test_reject_takes_a_probability(cli, value):
    assert "from 0 to 1" in cli("classify", ROBUST, "in", "--reject", value, code=2).stderr


@pytest.mark.parametrize(
    "model",
    [
        *(path for path in sorted(MODELS.glob("*.h5")) if "robust" not in path.name),
        MODELS.parents[1] / "second/recorded/src.h5",
    ],
    ids=lambda path: path.stem,
)
def test_reject_is_refused_where_the_probability_cannot_carry_it(cli, model):
    """The first release's SVMs are among them: they have no temperature."""
    result = cli("classify", model, "in/0.png", "--reject=0.99", code=2)
    assert "--reject" in result.stderr and "`robust`" in result.stderr and not result.stdout


@pytest.mark.parametrize("kind", ["svm", "pca-svm", "kpca-svm", "median-svm"])
@pytest.mark.parametrize("classes", [2, 5])
def test_an_svm_rejects_noise_and_blanks_and_keeps_digits(cli, kind, classes):
    digits = load_digits(n_class=classes)
    model = load_kind(METHODS, kind)(penalty=10, gamma=0.03)
    corruptbench.save(model.fit(digits.images[:200], digits.target[:200]), "svm.h5")
    noise = np.random.default_rng(0).integers(256, size=(10, 8, 8))
    blanks = [np.full((8, 8), level) for level in (0, 128, 255)]
    for folder, images in {
        "junk": [*noise, *blanks],
        "digits": digits.images[200:230] * 15.9,
    }.items():
        Path(folder).mkdir()
        for number, pixels in enumerate(images):
            Image.fromarray(pixels.astype(np.uint8)).save(f"{folder}/{number}.png")
    junk, real = (
        answers(cli("classify", "svm.h5", f, "--reject=0.99")) for f in ("junk", "digits")
    )
    assert not any(row["label"] for row in junk) and any(row["label"] for row in real)


@pytest.mark.parametrize("name", ["robust", "vb", "svm", "lda", "gp", "nearest-neighbour"])
def test_stdin_gives_what_arguments_give(cli, name):
    model = MODELS / f"{name}.h5"
    lines = "\ufeffin/3.png\r\n\ngone.png\nin\nblank é.png".encode()
    found = piped(lines, model, "-", code=1)
    assert found == answers(
        cli("classify", model, "in/3.png", "gone.png", "in", "blank é.png", code=1)
    )
    assert bool(found[0]["familiarity"]) == (name == "robust")


def test_stdin_may_be_empty_or_garbled_but_not_mixed_with_paths(cli):
    assert piped(b"", ROBUST, "-") == []
    found = piped(b"a\0b\n\xff.png\nin/0.png\n", ROBUST, "-", "--restored=out", code=1)
    assert [bool(row["error"]) for row in found] == [True, True, False]
    assert "no other PATH" in cli("classify", ROBUST, "-", "in", code=2).stderr


def test_repairs_from_stdin_keep_their_paths_and_are_not_read_again():
    lines = f"in/0.png\n{Path('in/1.png').absolute()}\nout/in/0.png\n"
    found = piped(lines, ROBUST, "-", "--restored=out", code=1)
    assert "--restored" in found[2]["error"]
    assert sorted(Path("out").rglob("*.png")) == [Path("out/in/0.png"), Path("out/in/1.png")]


def test_each_line_is_answered_before_the_next_is_written():
    command = [sys.executable, "-m", "corruptbench", "classify", MODELS / "svm.h5", "-"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with ThreadPoolExecutor(1) as pool, subprocess.Popen(command, text=True, **pipes) as process:
        try:
            assert pool.submit(process.stdout.readline).result(120).startswith("path,")
            for name in ("in/0.png", "in/1.png"):
                print(name, file=process.stdin, flush=True)
                assert pool.submit(process.stdout.readline).result(120).startswith(name)
        finally:
            process.stdin.close()  # or a reader that timed out would wait for ever
    assert process.returncode == 0
