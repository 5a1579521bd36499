"""The shipped weights, on photographs that they never trained on."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageDraw
from sklearn.datasets import load_sample_images
from sklearn.metrics import roc_auc_score

import corruptbench
from corruptbench.api import pretrain
from corruptbench.errors import InputError
from corruptbench.methods.repair import pretrained
from corruptbench.methods.repair.stages import Stage

PHOTOS = np.stack(
    [np.asarray(Image.fromarray(x).resize((336, 224))) for x in load_sample_images().images]
)


def psnr(found, clean=PHOTOS):
    return -10 * np.log10(np.mean(((found.astype(float) - clean) / 255) ** 2) + 1e-12)


@pytest.fixture(scope="module")
def repairer():
    return corruptbench.load("pretrained")


def test_it_ships_small_and_with_its_credits():
    folder = pretrained.WEIGHTS.parent
    assert pretrained.WEIGHTS.stat().st_size < 6e6
    assert len(pd.read_csv(folder / "credits.csv").dropna()) == 800


def test_clean_photographs_and_pages_stay(repairer):
    images, probability = repairer.restore(PHOTOS)
    assert psnr(images) > 40 and probability.mean() < 0.01
    page = Image.new("RGB", (300, 240), "white")
    ImageDraw.Draw(page).text(
        (8, 8), "It was the best of times, it was\n" * 10, "black", font_size=18
    )
    assert psnr(repairer.transform(np.asarray(page)[None]), np.asarray(page)) > 30


@pytest.mark.parametrize(
    ("kind", "severity", "gain"),
    [("speckle_noise", 3, 6), ("gaussian_blur", 2, 0.7), ("spatter", 5, 5)],
)
def test_it_undoes_the_tuning_corruptions(repairer, kind, severity, gain):
    damaged = corruptbench.corrupt(PHOTOS, f"imagenet-c/{kind}", severity=severity, seed=0)
    assert psnr(repairer.transform(damaged)) > psnr(damaged) + gain


@pytest.mark.parametrize("kind", ["random-impulse", "dead-rows", "stripes", "mesh"])
@pytest.mark.parametrize("is_grey", [False, True])
def test_it_finds_and_fills_what_is_overwritten(repairer, kind, is_grey):
    clean = PHOTOS[..., 1] if is_grey else PHOTOS
    damaged = corruptbench.corrupt(clean, kind, seed=0)
    images, probability = repairer.restore(damaged)
    changed = (damaged != clean).reshape(*probability.shape, -1).any(axis=3)
    assert roc_auc_score(changed.ravel(), probability.ravel()) > 0.92
    assert psnr(images, clean) > psnr(damaged, clean) + 8


def test_every_way_to_name_it_gives_the_same(cli, repairer):
    damaged = corruptbench.corrupt(PHOTOS[:1, :64, :64], "impulse", seed=0)
    Image.fromarray(damaged[0]).save("x.png")
    Path("pretrained").write_text("a file of that name is not meant")
    corruptbench.save(repairer, "copy.h5")
    for model in "pretrained", "copy.h5":
        cli("repair", model, "x.png", "--out", "out")
        assert (
            np.abs(np.asarray(Image.open("out/x.png"), int) - repairer.transform(damaged)).max() < 2
        )
    assert (
        "not a corruptbench model"
        in cli("repair", "./pretrained", "x.png", "--out=o", code=2).stderr
    )


def test_evaluate_adds_each_model_behind_it(capsys):
    def brighter_half(batch):
        rough = np.abs(np.diff(batch, axis=3)).mean(axis=(1, 2, 3))
        return np.stack([batch.mean(axis=(1, 2, 3)) - 0.5, 10 * rough - 0.1], axis=1)

    labels = np.arange(24) % 2
    images = np.where(labels, 40, 200).astype(np.uint8)[:, None, None, None] + np.zeros(
        (32, 32, 3), "u1"
    )
    suite = {"kind": "cifar10-c", "names": ["impulse_noise"], "severities": [5]}
    cells = corruptbench.evaluate(brighter_half, (images, labels), suite=suite, repair=True, jobs=1)
    noisy = cells[cells["corruption"] != "clean"].set_index("method")
    assert noisy["accuracy"].to_dict() == {"model": 50, "model, repaired": 100}
    assert noisy["told"].tolist() == [False, True]
    assert "Verdict: model, repaired is better than model" in capsys.readouterr().out


def test_it_is_not_tested_on_its_own_photographs(shared, tmp_path):
    for number, source in enumerate(sorted((shared / "samples/photos/train").iterdir())[:4]):
        (tmp_path / f"val/{number % 2}").mkdir(parents=True, exist_ok=True)
        (tmp_path / f"val/{number % 2}/{source.name}").write_bytes(source.read_bytes())
    with pytest.raises(InputError, match="its repair was trained on 100%"):
        corruptbench.evaluate(lambda x: x[:, :2, 0, 0], tmp_path / "val", repair=True, jobs=1)


@pytest.mark.slow
def test_the_command_that_trains_it_writes_such_weights(tmp_path, monkeypatch):
    stages = (
        Stage(True, 1, 32, 1024, 1, 0.5, 0.5),
        Stage(False, 1, 32, 1024, 1, 0.5, 0.5, feature_weight=1),
    )
    monkeypatch.setattr(pretrain, "PRETRAINING", stages)
    (tmp_path / "photos").mkdir()
    Image.fromarray(PHOTOS[0]).save(tmp_path / "photos/0.png")
    pretrain.pretrain(tmp_path / "photos", tmp_path / "new.npz")
    with np.load(tmp_path / "new.npz") as new, np.load(pretrained.WEIGHTS) as old:
        for name in "restorer", "finder":
            assert new[name].shape == old[name].shape and np.isfinite(new[name]).all()
        assert len(new["trained_on"]) == 2
