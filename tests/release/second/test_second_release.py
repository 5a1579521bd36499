"""Today's code against what the second release gave. A failure here is a break for its users.

Tolerances allow for another processor's rounding, and for nothing else.
"""

import json
import tarfile
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import corruptbench
from tests.release.observe import command, rows_of
from tests.release.second import observe
from tests.release.second.observe import RECORDED

ANSWERS = dict(np.load(RECORDED / "answers.npz"))
PIXELS = dict(np.load(RECORDED / "pixels.npz"))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def model_file(name):
    if name == "cnn":
        pytest.importorskip("torch")
    if not name.startswith("repairer"):
        return RECORDED / f"{name}.h5"
    pytest.importorskip("onnxruntime")
    with tarfile.open(RECORDED / "repairers.tar.xz") as archive:
        Path(f"{name}.h5").write_bytes(archive.extractfile(f"{name}.h5").read())
    return Path(f"{name}.h5")


def test_every_option_kind_default_and_argument_is_still_there():
    # A network's `mean` and `std` are still 0 and 1 where unstated, but are listed as null.
    gone = set(json.loads((RECORDED / "surface.json").read_text())) - set(observe.surface())
    assert {name.split()[-1] for name in gone} <= {"mean=0.0", "std=1.0"}


@pytest.mark.parametrize("name", [*observe.CLASSIFIERS, "repairer"])
def test_a_model_file_gives_the_same_answers_and_can_be_saved_again(name):
    model = corruptbench.load(model_file(name))
    corruptbench.save(model, "again.h5")
    for opened in (model, corruptbench.load("again.h5")):
        for what, found in observe.answers(name, opened).items():
            recorded = ANSWERS[f"{name}/{what}"]
            if what == "labels":
                assert_array_equal(found, recorded, strict=True)
            else:
                tolerance = 1 if what == "images" else 0.02 if "robust" in name else 1e-3
                assert_allclose(found.astype(float), recorded, atol=tolerance, err_msg=what)


@pytest.mark.parametrize("name", observe.CLASSIFIERS)
def test_classify_prints_the_same_from_the_file_and_from_its_copy(name):
    observe.lay_out()
    corruptbench.save(corruptbench.load(model_file(name)), "again.h5")
    recorded = rows_of((RECORDED / f"{name}.csv").read_text())
    for path in (model_file(name), "again.h5"):
        for line, then in zip(rows_of(command("classify", path, "scans")), recorded, strict=True):
            assert (line["label"], line["error"]) == (then["label"], "")
            for column in ("probability", "damaged", "familiarity"):
                expected = pytest.approx(float(then[column] or "nan"), abs=0.02, nan_ok=True)
                assert float(line[column] or "nan") == expected, column


@pytest.mark.parametrize("name", observe.REPAIRING)
def test_repair_writes_the_same(name):
    observe.lay_out()
    found = observe.repaired_file(model_file(name))
    assert_allclose(found.astype(int), ANSWERS[f"{name}/file"], atol=1)


@pytest.mark.parametrize("kind", dict.fromkeys(row.split()[0] for row in PIXELS))
def test_a_public_corruption_keeps_its_pixels(kind, request):
    if kind.endswith("frost"):
        request.getfixturevalue("mirror")
    for row in (row for row in PIXELS if row.split()[0] == kind):
        errors = np.abs(observe.corrupted(row).astype(int) - PIXELS[row])
        # Rounding moves a pixel by one level, or tips a few over a threshold.
        assert np.mean(errors > 1) < 0.02 and np.mean(errors > 0) < 0.25, row
