"""Today's code against what the first release gave. A failure here is a break for its users.

Tolerances allow for another processor's rounding, and for nothing else.
"""

import hashlib
import json
import re
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
import yaml
from numpy.testing import assert_allclose, assert_array_equal

import corruptbench
from corruptbench.config.load import load_config
from corruptbench.images import squeezed
from corruptbench.io.downloads import Downloader
from tests.release import observe
from tests.release.observe import RECORDED, command, rows_of

FACTS = json.loads((RECORDED / "facts.json").read_text())
ANSWERS = dict(np.load(RECORDED / "answers.npz"))
MARGIN = {"refinement": "margin"}  # the upgrade step: what that release called `stated`


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    observe.lay_out()


def is_robust(name):
    """Its inference has changed since, so it is held to scoring as well, not to the digit."""
    return name.lower().startswith("robust")


def assert_same_answers(name, model, tolerance):
    found = observe.answers(model)
    assert_array_equal(found["labels"], ANSWERS[f"{name}/labels"], name, strict=True)
    if is_robust(name):
        clean = observe.DIGITS.images[200:209]
        now, then = (np.std(x - clean) for x in (found["restored"], ANSWERS[f"{name}/restored"]))
        assert now < 1.1 * then, name
        return
    for what in ("restored", "corruption", "probabilities"):
        if (recorded := ANSWERS.get(f"{name}/{what}")) is not None:
            atol = tolerance * np.abs(recorded).max()
            assert_allclose(found[what], recorded, atol=atol, err_msg=f"{name}: {what}")


def stored_arrays(path):
    with h5py.File(path) as file:
        names = []
        file.visit(names.append)
        nodes = {name: file[name] for name in names}
        return {(n, a.ndim, a.dtype.kind) for n, a in nodes.items() if isinstance(a, h5py.Dataset)}


def assert_same_cells(text, name):
    found, recorded = rows_of(text), rows_of((RECORDED / f"{name}.csv").read_text())
    assert list(found[0])[: len(recorded[0])] == list(recorded[0])
    for cell, then in zip(found, recorded, strict=True):
        for column in ("corruption", "method", "n", "published", "verdict", "told"):
            assert cell[column] == then[column], (column, then)
        tolerances = {"accuracy": 1.4, "calibration_error": 0.03, "psnr": 0.2, "mask_auc": 0.01}
        if then["corruption"] != "clean" or then["method"].endswith("+noise"):
            # Another draw of the same damage: as near as two samples of this size are.
            tolerances = {"accuracy": 0.71 * (float(then["ci_high"]) - float(then["ci_low"]))}
            tolerances |= {"psnr": 1, "mask_auc": 0.03}
        if is_robust(then["method"]):
            # Its search for light helps the default on `mixed`, and costs it with every part off.
            is_known_loss = (then["corruption"], then["method"]) == ("mixed", "robust-plain")
            reached = cell["ci_high" if is_known_loss else "accuracy"]
            assert float(reached) > float(then["ci_low"]), then
            continue
        for column, tolerance in tolerances.items():
            if then[column]:
                expected = pytest.approx(float(then[column]), abs=tolerance)
                assert float(cell[column]) == expected, (column, then)


def test_every_option_kind_default_and_argument_is_still_there():
    assert set(FACTS["surface"]) - set(observe.surface()) == set()


def test_corruptions_that_draw_nothing_keep_their_pixels_and_masks():
    """The random ones are now seeded for each image. tests/corruptions holds their laws."""
    with Path("mine.py").open("a") as plugins:
        plugins.write("Ghost.donors = 5\n")  # the step to upgrade one that mixes images
    found, recorded = observe.pixels(), FACTS["pixels"]
    assert found.keys() == recorded.keys()
    for row, checksums in found.items():
        assert checksums == found[row.replace(" spelled", "")]
        assert (checksums == recorded[row]) == bool(re.match("none|blur|contrast", row)), row


@pytest.mark.parametrize("name", [*observe.OWN_SETS, *observe.PUBLIC_SETS])
def test_data_sets_keep_their_pixels(name, request, home):
    # That release stretched grey files to the training set's range, which `scale` now has to state.
    stretched = observe.OWN_SETS["pictures"].replace("}", ", scale: [0, 210]}")
    spec = (observe.OWN_SETS | {"pictures": stretched}).get(name, name)
    if name in observe.PUBLIC_SETS:
        request.getfixturevalue("mirror")
    Path("set.yaml").write_text(f"dataset: {spec}\ncorruptions: {{a: none}}\nmethods: {{S: svm}}")
    images = squeezed(load_config("set.yaml").dataset.open(Downloader(home).fetch).test.read())
    # As mine.py's Witness took it, when a plug-in was given the whole set.
    levels = np.rint(images.astype(float) * 127.3).astype(np.int16)
    assert f"{images.shape} {hashlib.sha256(levels).hexdigest()[:16]}" == FACTS["data sets"][name]


@pytest.mark.parametrize("name", observe.MODELS)
def test_a_model_file_gives_the_same_answers_and_can_be_saved_again(name):
    path = RECORDED / f"models/{name}.h5"
    assert_same_answers(name, corruptbench.load(path), 1e-3)
    corruptbench.save(corruptbench.load(path), "again.h5")
    assert stored_arrays("again.h5") >= stored_arrays(path)
    assert_same_answers(name, corruptbench.load("again.h5"), 1e-3)


@pytest.mark.parametrize("name", [*observe.MODELS, "resizing"])
def test_classify_prints_the_same(name):
    found = rows_of(command("classify", RECORDED / f"models/{name}.h5", "scans"))
    recorded = rows_of((RECORDED / f"models/{name}.csv").read_text())
    assert list(found[0])[: len(recorded[0])] == list(recorded[0])
    for line, then in zip(found, recorded, strict=True):
        assert Path(line["path"]) == Path(then["path"])
        assert (line["label"], line["error"]) == (then["label"], "")
        for column in [] if is_robust(name) else ["damaged", "probability"]:
            expected = pytest.approx(float(then[column] or "nan"), abs=0.02, nan_ok=True)
            assert float(line[column] or "nan") == expected


def test_a_released_robust_file_is_calibrated_and_knows_a_blank():
    old, clean = corruptbench.load(RECORDED / "models/robust.h5"), observe.DIGITS.images[45:195]
    accuracy = old.score(clean, observe.WORDS[45:195])
    assert old.predict_proba(clean).max(axis=1).mean() == pytest.approx(accuracy, abs=0.1)
    assert np.median(old.score_samples(clean)) > 0.8 > 0.1 > old.score_samples(0 * clean[:1])[0]


def test_training_gives_the_same_models_under_the_same_stored_names():
    config = yaml.safe_load(Path("models.yaml").read_text())
    config["methods"]["gmm"] = {"kind": "gmm"}
    for name in ("gmm", "vb", "vb-kernel"):
        config["methods"][name] |= MARGIN
    Path("models.yaml").write_text(yaml.safe_dump(config))
    observe.save_models("models")
    for name in observe.MODELS:
        assert stored_arrays(f"models/{name}.h5") >= stored_arrays(RECORDED / f"models/{name}.h5")
        model = corruptbench.load(f"models/{name}.h5")
        if "svm" in name:  # they had no probabilities to keep
            assert_array_equal(model.predict(observe.DAMAGED), ANSWERS[f"{name}/labels"])
        else:
            assert_same_answers(name, model, 0.02)


@pytest.mark.parametrize("name", observe.ESTIMATORS)
def test_an_estimator_learns_the_same(name):
    model = getattr(corruptbench, name)(**MARGIN if name == "VBClassifier" else {})
    model.fit(observe.DIGITS.images[observe.TRAIN], observe.WORDS[observe.TRAIN])
    assert_same_answers(name, model, 0.02)


def test_the_regressor_learns_the_same():
    assert_allclose(observe.regression(), ANSWERS["regression"], rtol=1e-3, atol=1e-3)


def test_a_config_of_every_kind_and_key_gives_the_same_cells_and_files():
    cells, files = observe.report("everything.yaml")
    assert_same_cells(cells, "everything")
    assert set(files) >= set(FACTS["report"])
    assert "check passed" in command("check", "everything.yaml", "--against", "out/cells.csv")


def test_a_released_cache_is_listed_worked_in_and_pruned(home):
    shutil.copytree(RECORDED / "cache", home, copy_function=shutil.copyfile)
    entries = list(home.rglob("*.h5"))
    assert len(entries) == 3 and re.search(r"total +3 files", command("cache"))
    assert_same_cells(observe.report("tiny.yaml")[0], "tiny")
    assert "deleted 0 files" in command("cache", "prune", "--older-than", 1)
    assert "deleted 3 files" in command("cache", "prune", "--keep", "tiny.yaml")
    assert not any(path.exists() for path in entries)
    command("cache", "prune", "--all")
    assert not list(home.rglob("*.h5"))
