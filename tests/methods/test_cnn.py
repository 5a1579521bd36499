"""The trained network: what it is shown, what it keeps, and that a seed fixes it."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import log_softmax
from sklearn.datasets import load_digits

import corruptbench
from corruptbench.corruptions import CORRUPTIONS
from corruptbench.errors import InputError
from corruptbench.images import Domain, PixelScale
from corruptbench.methods.cnn import classifier
from corruptbench.methods.cnn.classifier import CNNClassifier
from corruptbench.methods.cnn.sampling import Versions, random_warps, split
from corruptbench.methods.part import fit_part
from corruptbench.methods.training_set import TrainingSet

torch = pytest.importorskip("torch")
training = pytest.importorskip("corruptbench.methods.cnn.training")

DIGITS = load_digits()
IMAGES, LABELS = DIGITS.images / 8 - 1, DIGITS.target


def training_set(images, labels, origins=None):
    return TrainingSet(images, labels, np.unique(labels), np.zeros_like(labels), origins)


def test_a_seed_fixes_the_network_and_leaves_torchs_own_generator_alone():
    before = torch.get_rng_state()
    first, again, other = (
        CNNClassifier(epochs=2, random_state=seed)
        .fit(IMAGES[:200], LABELS[:200])
        .predict_proba(IMAGES[200:260])
        for seed in (0, 0, 1)
    )
    assert np.array_equal(first, again) and not np.allclose(first, other)
    assert torch.equal(before, torch.get_rng_state())


@pytest.mark.parametrize("shape", [(8, 8, 3), (9, 31, 3), (33, 25, 3), (8, 70), (65, 50)])
def test_it_learns_grey_or_colour_of_any_size(shape):
    rng = np.random.default_rng(0)
    labels = np.arange(60) % 2
    images = rng.normal(0, 0.1, (60, *shape))
    if len(shape) == 3:
        images[np.arange(60), :, :, labels] += 0.5  # only the colour tells the classes apart
    else:
        images[labels == 0, : shape[0] // 2] += 0.5
        images[labels == 1, shape[0] // 2 :] += 0.5
    train, model = training_set(images[:40], labels[:40]), CNNClassifier(epochs=20, width=4)
    parts = {"network": fit_part(train, model.parts()["network"], 0)}
    domain = Domain(train.classes, shape[:2], PixelScale(-1, 1), *shape[2:])
    found = model.assemble(domain, parts).infer(images[40:]).probabilities
    assert np.array_equal(found.argmax(axis=1), labels[40:])


def test_training_stops_early_and_keeps_the_best_epoch(monkeypatch):
    losses, held_out = [], []

    def spy(network, unseen, real=training._held_out_loss):
        loss, temperature = real(network, unseen)
        loss += len(losses) >= 5  # so that no later epoch is the best by luck
        losses.append(loss)
        held_out.append(unseen)
        return loss, temperature

    monkeypatch.setattr(training, "_held_out_loss", spy)
    labels = np.random.default_rng(0).integers(2, size=120)  # nothing to learn but by heart
    model = CNNClassifier(epochs=30).fit(IMAGES[:120], labels)
    trained, unseen = model.parts_["network"], held_out[0]
    assert trained.best_epoch == 1 + np.argmin(losses) and len(losses) < 30

    log_shares = np.log(model.infer(unseen.images).probabilities)
    surprise = -log_softmax(log_shares * trained.temperature, axis=1)
    targets = 0.05 + 0.9 * np.eye(2)[unseen.labels]
    assert (targets * surprise).sum(axis=1).mean() == pytest.approx(min(losses), rel=1e-4)


@pytest.mark.parametrize("copies", [0, 1, 40])
def test_an_epoch_shows_each_original_once_and_no_copy_of_a_held_out_image(copies, monkeypatch):
    origins = np.tile(np.arange(200), copies + 1)
    images = np.arange(len(origins), dtype=float)[:, None, None] * np.ones((8, 8))  # its own row
    shown, held_out = [], []

    def spy(images, warps, is_copy, real=training.warped):
        shown.extend(images[:, 0, 0].astype(int))
        assert np.array_equal(is_copy, images[:, 0, 0] >= 200)
        return real(images, warps, is_copy)

    def score(network, unseen):
        held_out[:] = unseen.origins
        return 0.0, 1.0

    monkeypatch.setattr(training, "warped", spy)
    monkeypatch.setattr(training, "_held_out_loss", score)
    part = CNNClassifier(epochs=3, width=2).parts()["network"]
    fit_part(training_set(images, origins % 2, origins), part, 0)
    times = np.bincount(origins[shown], minlength=200)
    assert len(held_out) == 20 and np.array_equal(times, 3 * ~np.isin(np.arange(200), held_out))
    assert np.mean(np.less(shown, 200)) == pytest.approx(max(0.25, 1 / (copies + 1)), abs=0.06)


def test_versions_stay_with_their_original_whatever_their_number():
    origins = np.array([7, 3, 5, 3, 7, 7])
    versions = Versions.of(training_set(IMAGES[:6], LABELS[:6], origins))
    drawn = versions.draw(np.tile([0, 1, 2], 50), np.random.default_rng(0)).reshape(50, 3)
    assert list(versions.clean) == [1, 2, 0]
    assert [set(rows) for rows in drawn.T] == [{1, 3}, {2}, {0, 4, 5}]


def test_a_small_class_keeps_all_its_images_for_training():
    labels = np.repeat([0, 1, 2], [9, 10, 45])
    _, held_out = split(labels, np.random.default_rng(0))
    assert list(np.bincount(labels[held_out])) == [0, 1, 4]


def test_a_warp_does_not_smooth_a_copys_damage():
    rng = np.random.default_rng(0)
    images, is_copy = rng.choice([-1.0, 1.0], (40, 12, 12)), np.arange(40) < 20
    found = training.warped(images, random_warps(40, (12, 12), False, rng), is_copy).cpu().numpy()
    assert set(np.unique(found[is_copy])) == {-1, 1} and np.abs(found[~is_copy]).min() < 0.1
    assert not np.array_equal(found[is_copy, 0], images[is_copy])


@pytest.mark.parametrize(("flip", "share"), [(False, 0), (True, 0.5)])
def test_only_flip_mirrors_images(flip, share):
    warps = random_warps(2000, (20, 30), flip, np.random.default_rng(0))
    assert_allclose(np.mean(np.linalg.det(warps[:, :, :2]) < 0), share, atol=0.04)


def test_the_kinds_that_it_imitates_exist():
    assert {"shift", "mnist-c/rotate"} < CNNClassifier().anticipates() <= set(CORRUPTIONS)


def test_a_table_is_refused():
    with pytest.raises(InputError, match="at least 8×8 pixels, not 1×64"):
        CNNClassifier().fit(DIGITS.data, LABELS)


def test_a_missing_torch_is_named_with_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match=r"pip install '\.\[torch\]'"):
        CNNClassifier().fit(IMAGES, LABELS)


def test_describing_the_method_does_not_import_torch():
    code = f"import sys, {classifier.__name__} as cnn; cnn.CNNClassifier().parts()\n"
    code += "print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_a_colour_model_is_saved_and_opened(tmp_path):
    images = IMAGES[:150, :, :, None] * [1, 0.5, -1]
    model = CNNClassifier(epochs=2, width=4).fit(images[:100], LABELS[:100])
    corruptbench.save(model, tmp_path / "cnn.h5")
    again = corruptbench.load(tmp_path / "cnn.h5")
    assert np.array_equal(again.predict_proba(images[100:]), model.predict_proba(images[100:]))
