import json

import numpy as np
import pandas as pd
import pytest
from scipy.ndimage import median_filter
from sklearn.datasets import load_digits
from sklearn.neighbors import KNeighborsClassifier

import corruptbench
from corruptbench.config.load import load_config
from corruptbench.engine.session import plan_for
from corruptbench.errors import InputError
from corruptbench.repairs.median import MedianRepair
from corruptbench.store.cache import Cache

NEAREST = {"kind": "nearest-neighbour"}
DIGITS = {
    "dataset": {"kind": "digits", "test_limit": 60},
    "corruptions": {"clean": "none", "noise": {"kind": "impulse", "rate": 0.2}},
}


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "t.yaml").write_text(text, encoding="utf-8")
        return load_config(str(tmp_path / "t.yaml"))

    return load


def with_repair(repair, kind="svm", rows="{clean: none}"):
    return (
        f"dataset: digits\ncorruptions: {rows}\nmethods: {{A: {{kind: {kind}, repair: {repair}}}}}"
    )


@pytest.mark.parametrize("shape", [(3, 9, 7, 1), (2, 5, 6, 3), (2, 1, 8, 1), (1, 1, 1, 3)])
def test_the_median_is_that_of_each_channels_three_by_three(shape):
    images = np.random.default_rng(0).uniform(-1, 1, shape).astype(np.float32)
    repaired, damage = MedianRepair().open()(images)
    np.testing.assert_array_equal(repaired, median_filter(images, (1, 3, 3, 1), mode="nearest"))
    np.testing.assert_allclose(damage, np.abs(repaired - images).max(axis=3) / 2)


def test_every_kind_of_column_answers_the_repaired_images(tmp_path):
    digits = load_digits()
    tests = np.arange(len(digits.images)) % 3 == 2
    known, labels = digits.data[~tests] / 16, digits.target[~tests]

    def network(batch):
        nearest = ((batch.reshape(-1, 1, 64) - known) ** 2).sum(axis=2).argmin(axis=1)
        return 9.0 * np.eye(10)[labels[nearest]]

    plugin = {"kind": "sklearn.neighbors:KNeighborsClassifier", "n_neighbors": 1}
    live = {"live": {"model": KNeighborsClassifier(1)}, "network": {"model": network}}
    methods = {"ours": NEAREST, "plug-in": plugin, **live}
    cells = corruptbench.run(
        {"dataset": "digits", "corruptions": {"clean": "none"}},
        {label: given | {"repair": "median"} for label, given in methods.items()},
        out=tmp_path / "out",
        jobs=1,
    )
    filtered = median_filter(digits.images[tests], (1, 3, 3), mode="nearest") / 16
    right = network(filtered).argmax(axis=1) == digits.target[tests]
    psnr = -10 * np.log10(((filtered - digits.images[tests] / 16) ** 2).mean())
    assert right.mean() < 0.95, "the filter must matter, or nothing is shown"
    assert cells["accuracy"].tolist() == pytest.approx([100 * right.mean()] * 4, abs=0.4)
    assert cells["psnr"].tolist() == pytest.approx([psnr] * 4, abs=0.01)
    assert not cells["told"].any()
    assert "Behind a 3×3 median filter" in (tmp_path / "out/table.md").read_text("utf-8")


def test_columns_share_one_repairer_whatever_they_train_on(load, home):
    config = load(
        "dataset: digits\nseeds: 2\ncorruptions: {clean: none}\nmethods:\n"
        "  A: {kind: svm, repair: blind}\n"
        "  B: {kind: svm, augment: impulse, repair: {steps: full}}\n"
        "  C: {kind: svm, repair: {kind: blind, leave_out: blur}}\n"
        "  D: svm"
    )
    plan = plan_for(config, Cache(home), False)
    a, b, c, d = (
        [m.repair_training and m.repair_training.entry for m in plan.models(c)]
        for c in config.columns
    )
    assert a == b and len({*a, *c}) == 4 and d == [None, None]
    assert plan.models(config.columns[0])[0].parts == plan.models(config.columns[3])[0].parts
    assert {*a, *c} <= plan.entries()


ROWS = {
    "clean": ("none", None),
    "ours": ("impulse", "noise"),
    "renamed": ("{kind: blur, family: lens}", "blur"),
    "public": ("{kind: imagenet-c/snow, severity: 1}", "weather"),
    "namesake": ("contrast", "digital"),
    "filed elsewhere": ("mnist-c/fog", "weather"),
    "composed": ("{kind: compose, steps: [rotate, gaussian]}", "noise"),
    "stored": ("{kind: stored, path: ., family: blur}", "blur"),
    "lines": ("dead-rows", "noise or occlusion"),
    "unknown": ("{kind: stored, path: .}", None),
    "unlisted": ("rotate", None),
}


@pytest.mark.parametrize("left_out", ["null", "noise", "blur", "weather", "digital", "occlusion"])
def test_the_rows_of_imitated_families_are_told(load, left_out):
    rows = "{" + ", ".join(f"{label}: {kind}" for label, (kind, _) in ROWS.items()) + "}"
    config = load(with_repair(f"{{leave_out: {left_out}}}", rows=rows))
    told = [row.label for row in config.rows if config.columns[0].is_told(row)]
    assert told == [label for label, (_, family) in ROWS.items() if family not in (None, left_out)]


@pytest.mark.parametrize(
    ("repair", "kind", "message"),
    [
        ("blnd", "svm", r"t.yaml:3: methods.A.repair: unknown repair 'blnd'.*blind"),
        ("true", "svm", "unknown repair 'true'"),
        ("[blind]", "svm", "should be pretrained, blind, median, a saved repairer's path"),
        ("{steps: fast}", "svm", "repair.steps: should be"),
        ("{leave_out: fog}", "svm", "repair.leave_out: should be 'noise'"),
        ("{kind: median, steps: 3}", "svm", "unknown key 'steps'"),
        ("{kind: pretrained, trained: 3}", "svm", "unknown key 'trained'"),
        ("lost.h5", "svm", "lost.h5: No such file"),
        ("t.yaml", "svm", "t.yaml: not a corruptbench model file"),
        ("{path: r.h5, steps: quick}", "svm", "trained already"),
        ("median", "predictions, path: p.csv", "predictions were made elsewhere"),
    ],
)
def test_a_bad_repair_is_refused_at_its_line(load, repair, kind, message):
    with pytest.raises(InputError, match=message):
        load(with_repair(repair, kind))


def test_a_repairer_needs_training_images(tmp_path):
    np.savez(tmp_path / "test.npz", images=np.zeros((4, 8, 8), np.uint8), labels=[0, 1, 0, 1])
    config = DIGITS | {"dataset": {"kind": "files", "test": tmp_path / "test.npz"}}
    with pytest.raises(InputError, match=r"A: its repairer must be trained.*no `train`"):
        corruptbench.run(config, {"A": {"model": np.ravel, "repair": "blind"}}, jobs=1)


@pytest.mark.parametrize("parameter", ["repair=None", "**settings"])
def test_the_key_repair_is_never_a_plugins_own(load, tmp_path, parameter):
    (tmp_path / "own.py").write_text(f"class Mine:\n  def __init__(self, {parameter}): pass")
    (column,) = load(with_repair("median", '"own:Mine"')).columns
    assert column.repair == MedianRepair() and column.method.plugin.settings == {}


def test_a_config_may_leave_out_a_column_that_it_inherits(load):
    config = load("extends: cifar10-c\nmethods: {ResNet-20: null, Repair + ResNet-20: null}")
    assert [column.label for column in config.columns] == ["Median + ResNet-20"]
    with pytest.raises(InputError, match="expected a kind"):
        load("extends: cifar10-c\nmethods: {Mine: null}")


def test_a_repairer_is_trained_once_saved_and_used_again(cli, tmp_path):
    digits = load_digits(n_class=3)
    np.savez("train.npz", images=digits.images[:60], labels=digits.target[:60])
    np.savez("test.npz", images=digits.images[60:90], labels=digits.target[60:90])
    (tmp_path / "t.yaml").write_text(
        "dataset: {kind: files, train: train.npz, test: test.npz, scale: [0, 16], resize: 32}\n"
        "corruptions: {clean: none, noise: {kind: impulse, rate: 0.2}}\nmethods:\n"
        "  A: {kind: nearest-neighbour, repair: {steps: 4}}\n"
        "  B: {kind: 'sklearn.naive_bayes:GaussianNB', repair: {steps: 4}}\n"
    )
    assert "train repairer" in cli("run", "t.yaml", "--jobs", 1).stderr
    saving = cli("train-prior", "t.yaml", "--method", "B", "--save", "r.h5").stderr
    assert "its repairer alone" in saving and "train repairer" not in saving
    cli("run", "t.yaml", "--set", "methods.B.repair=r.h5", "--out", "again", "--jobs", 1)
    first, again = (pd.read_csv(f"{folder}/cells.csv") for folder in ("results/t", "again"))
    same = ["accuracy", "psnr", "mask_auc", "told"]
    pd.testing.assert_frame_equal(first[same], again[same])
    assert first["told"].tolist() == [False, False, True, True] and first["psnr"].nunique() == 2
    methods = json.loads((tmp_path / "again/provenance.json").read_text())["config"]["methods"]
    assert methods["A"]["repair"] == {"kind": "blind", "steps": 4, "leave_out": None}
    assert methods["B"]["repair"]["path"] == "r.h5"
