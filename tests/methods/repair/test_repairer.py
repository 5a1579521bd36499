import copy
import subprocess
import sys
from functools import wraps

import numpy as np
import pytest
from scipy import ndimage
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import corruptbench
from corruptbench import Repairer
from corruptbench.errors import InputError
from corruptbench.methods.repair import network, part, stages
from corruptbench.methods.repair.part import RepairPart


def scenes(count, side=16, channels=3, seed=0):
    """Smooth, from 0 to 1."""
    noise = np.random.default_rng(seed).normal(size=(count, side, side, channels))
    return (0.5 + 1.5 * ndimage.gaussian_filter(noise, (0, 2, 2, 0.6))).clip(0, 1)


def as_bytes(images):
    return np.rint(255 * images).astype(np.uint8)


def same_weights(first, second):
    return np.array_equal(*(network.as_flat(r.repair_.trained.restorer) for r in (first, second)))


@pytest.fixture(scope="module")
def fitted():
    return corruptbench.load("pretrained")


@pytest.fixture
def rounds(monkeypatch):
    """Rounds of two small steps. Lists how many came before each one."""
    starts, advance = [], RepairPart.advance

    @wraps(advance)
    def counted(self, images, state, seed):
        starts.append(state.rounds if state else 0)
        return advance(self, images, state, seed)

    monkeypatch.setattr(part, "_STEPS_IN_ROUND", 2)
    monkeypatch.setattr(part, "_SHARES_KEPT", [1])
    monkeypatch.setattr(stages, "_USER_PIXELS", 512)
    monkeypatch.setattr(RepairPart, "advance", counted)
    return starts


@pytest.mark.slow
def test_from_nothing_it_learns_to_repair_and_to_leave_alone(monkeypatch):
    monkeypatch.setattr(stages, "_USER_PIXELS", 4096)
    fitted = Repairer(steps=200, leave_out="weather", verbose=False).fit(scenes(200))
    clean = scenes(20, side=24, seed=1)
    noisy = corruptbench.corrupt(clean, "cifar10-c/speckle_noise", severity=5, seed=0)
    error = np.abs(noisy - clean).mean()
    assert np.abs(fitted.transform(noisy) - clean).mean() < 0.6 * error
    assert np.abs(fitted.transform(clean) - clean).mean() < 0.2 * error


def test_training_that_does_harm_is_not_kept(fitted, monkeypatch):
    monkeypatch.setattr(stages, "_USER_PIXELS", 2048)
    monkeypatch.setattr("corruptbench.methods.repair.optimiser._MUON_RATE", 3.0)
    assert same_weights(fitted, Repairer(steps=4, verbose=False).fit(scenes(20)))


def test_the_map_finds_the_damage(fitted):
    images = scenes(20, seed=1)
    hit = np.random.default_rng(0).random(images.shape[:3]) < 0.05
    images[hit] = images[hit] < 0.5
    found = fitted.restore(images).corruption
    assert found[hit].mean() > 5 * found[~hit].mean()


@pytest.mark.parametrize(
    ("dtype", "scale"),
    [("f4", None), ("f2", None), ("u2", (0, 65535)), ("f8", (-1, 1)), ("i2", (-1000, 3000))],
)
def test_every_scale_gives_the_same_picture_in_its_own_type(fitted, dtype, scale):
    images = as_bytes(scenes(3))
    black, white = scale or (0, 1)
    given = (black + (white - black) * (images / 255)).astype(dtype)
    found = copy.copy(fitted).set_params(scale=scale).transform(given)
    assert found.dtype == given.dtype and fitted.transform(images).dtype == np.uint8
    as_255 = 255 * (found.astype(float) - black) / (white - black)
    assert np.abs(as_255 - fitted.transform(images)).max() < 0.8


@pytest.mark.parametrize("shape", [(0, 8, 8, 3), (1, 1, 1, 3), (2, 5, 67, 3), (200, 17, 16, 3)])
def test_any_size_comes_back(fitted, shape):
    images, damage = fitted.restore(np.full(shape, 0.5))
    assert images.shape == shape and damage.shape == shape[:3]
    assert (np.abs(images - 0.5) < 0.1).all()


def test_grey_images_need_no_channel_axis(rounds):
    grey = scenes(4, channels=1)
    repairer = Repairer(steps=1).fit(grey[..., 0])
    assert np.array_equal(repairer.transform(grey[..., 0]), repairer.transform(grey)[..., 0])


@pytest.mark.parametrize(
    ("images", "message"),
    [
        (scenes(2, channels=4), "1 or 3 channels"),
        (scenes(2).transpose(0, 3, 1, 2), "channels seem to come first"),
        (scenes(1)[0].transpose(2, 0, 1), "one colour image with its channels first"),
        (scenes(1)[0], r"image\[None\]"),
        ([scenes(1)[0], scenes(1, side=20)[0]], "differ in size"),
        (scenes(3) * np.reshape([1, np.nan, 1], (3, 1, 1, 1)), "image 1 holds NaN"),
        (scenes(2) + np.inf, "image 0 holds NaN or infinity"),
        (scenes(2) * 255, "white as 1"),
        (scenes(2) * 2 - 1, "black is taken as 0"),
        (scenes(2) / 255, "run only from"),
        (scenes(2).round().astype(np.uint8), "run only from 0 to 1"),
        (as_bytes(scenes(2)).astype(np.uint16), "need scale"),
    ],
)
def test_bad_images_are_named(fitted, images, message):
    with pytest.raises(InputError, match=message):
        fitted.transform(images)


@pytest.mark.parametrize(
    ("settings", "images", "message"),
    [
        ({"steps": 0}, scenes(2), "steps"),
        ({"leave_out": "fog"}, scenes(2), "leave_out: should be 'noise'"),
        ({}, scenes(0), "at least one image"),
        ({}, scenes(2, side=7), "at least 8×8"),
        ({}, scenes(2) * np.nan, "NaN"),
    ],
)
def test_bad_training_is_refused(settings, images, message):
    with pytest.raises(InputError, match=message):
        Repairer(**settings).fit(images)


def test_a_fit_that_was_stopped_goes_on_to_the_same_weights(rounds, monkeypatch, tmp_path, capsys):
    advance = RepairPart.advance

    @wraps(advance)
    def stopping(self, images, state, seed):
        if state and state.rounds == 3:
            raise KeyboardInterrupt
        return advance(self, images, state, seed)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(RepairPart, "advance", stopping)
        Repairer(steps=5).fit(scenes(4))
    resumed = Repairer(steps=5).fit(scenes(4))
    assert rounds == [0, 1, 2, 3] and "4/4" in capsys.readouterr().err

    monkeypatch.setenv("CORRUPTBENCH_HOME", str(tmp_path / "another"))
    assert same_weights(resumed, Repairer(steps=5, verbose=False).fit(scenes(4)))
    assert rounds == [0, 1, 2, 3] * 2 and not capsys.readouterr().err


def test_only_the_same_fit_comes_from_the_cache(rounds):
    first = Repairer(steps=1).fit(scenes(4))
    assert same_weights(first, clone(first).fit(scenes(4), y=range(4))) and len(rounds) == 2
    for settings in {"random_state": 1}, {"leave_out": "blur"}, {"steps": 2}:
        assert not same_weights(first, clone(first).set_params(**settings).fit(scenes(4)))
    assert not same_weights(first, clone(first).fit(scenes(4, seed=1)))


@pytest.mark.parametrize(
    "spoil", [lambda b: b"", lambda b: b[:-99], lambda b: b[:999] + b[999:][::-1]]
)
def test_a_damaged_checkpoint_is_trained_again(rounds, home, spoil):
    first = Repairer(steps=1).fit(scenes(4))
    [path] = home.rglob("*.h5")
    path.write_bytes(spoil(path.read_bytes()))
    assert same_weights(first, clone(first).fit(scenes(4))) and len(rounds) == 4


def test_a_used_repairer_can_be_copied_and_fitted_again(fitted, rounds):
    images = scenes(2)
    wanted = fitted.transform(images)
    twin = copy.deepcopy(fitted)
    assert np.array_equal(twin.transform(images), wanted)
    assert not np.array_equal(twin.set_params(steps=1).fit_transform(images), wanted)
    with pytest.raises(NotFittedError):
        clone(fitted).transform(images)


def test_a_saved_repairer_runs_without_torch(fitted, tmp_path):
    corruptbench.save(fitted, tmp_path / "r.h5")
    np.save(tmp_path / "given.npy", scenes(2))
    script = (
        "import sys, numpy as np, corruptbench\n"
        "np.save('found.npy', corruptbench.load('r.h5').transform(np.load('given.npy')))\n"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert np.array_equal(np.load(tmp_path / "found.npy"), fitted.transform(scenes(2)))
