"""The classifiers of photographs: on a tiny transformer with random weights, and the real one."""

import io
import json
import pickle
import shutil
import zipfile
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import yaml
from PIL import Image
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

import corruptbench
from corruptbench import PhotoClassifier
from corruptbench.errors import InputError
from corruptbench.methods.photo import density
from corruptbench.methods.photo.base import chosen_shots
from corruptbench.methods.photo.probe import ProbeClassifier
from corruptbench.methods.training_set import LazyTrainingSet

COLOURS = {"grass": (60, 160, 60), "sea": (50, 70, 190), "sun": (220, 190, 40)}
both = pytest.mark.parametrize("kind", [PhotoClassifier, ProbeClassifier])


def scenes(count, seed=0, size=(40, 48)):
    rng, labels = np.random.default_rng(seed), np.resize(list(COLOURS), count)
    coarse = [(COLOURS[name] + rng.normal(0, 15, (5, 5, 3))).clip(0, 255) for name in labels]
    return np.stack([Image.fromarray(x.astype("u1")).resize(size[::-1]) for x in coarse]), labels


def write(folder, images, labels):
    for number, (image, label) in enumerate(zip(images, labels, strict=True)):
        Path(folder, label).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(Path(folder, label, f"{number}.png"))


def save_transformer(folder, seed):
    import transformers

    torch.manual_seed(seed)
    sizes = {"hidden_size": 24, "intermediate_size": 24, "num_attention_heads": 2}
    config = transformers.ViTConfig(num_hidden_layers=1, patch_size=28, **sizes)
    transformers.ViTModel(config).save_pretrained(folder)
    Path(folder, "preprocessor_config.json").write_text('{"image_mean": 0.5, "image_std": 0.5}')
    return str(folder)


@pytest.fixture(scope="module")
def backbone(tmp_path_factory):
    return save_transformer(tmp_path_factory.mktemp("vit"), 0)


def test_the_evidence_is_the_sum_over_which_patches_are_outliers():
    rng = np.random.default_rng(0)
    training, labels = rng.normal(size=(6, 4, 4, 5)), np.array([0, 1, 2, 0, 1, 2])
    patches = rng.normal(size=(2, 3, 5))
    blank = patches[0, 0] + 0.5 * rng.normal(size=5)
    model = density.fit_densities(training, labels, np.arange(6), np.tile(blank, (1, 2, 2, 1)), rng)
    votes, outliers = density.evidence(model, patches, np.ones((2, 3)))

    def cosine(first, second):
        pairs = [
            ((first - model.centre) @ view, (second - model.centre) @ view) for view in model.views
        ]
        return np.mean([a @ b / np.linalg.norm(a) / np.linalg.norm(b) for a, b in pairs])

    floors = [max(model.floor, cosine(p, blank) + 0.15) for p in patches.reshape(-1, 5)]
    assert max(floors) > model.floor == min(floors)
    for label in range(3):
        exemplars = training[labels == label].reshape(2, 2, 2, 2, 2, 5).mean(axis=(2, 4))
        nearest = [
            max(cosine(p, e) for e in exemplars.reshape(-1, 5)) for p in patches.reshape(-1, 5)
        ]
        masks = np.array(list(product([False, True], repeat=6)))
        joint = np.exp(20 * np.where(masks, floors, nearest).sum(axis=1))
        assert 6 * votes[label] == pytest.approx(np.log(joint.sum() / joint[-1]), abs=0.03)
        assert outliers[..., label].ravel() == pytest.approx(joint @ masks / joint.sum(), abs=0.01)


def test_the_exemplars_stop_growing_with_the_images(monkeypatch):
    monkeypatch.setattr(density, "_MOST_EXEMPLARS", 200)
    rng, labels = np.random.default_rng(0), np.arange(100) % 2
    patches = rng.normal(size=(101, 8, 8, 3))
    model = density.fit_densities(patches[1:], labels, np.arange(100), patches[:1], rng)
    assert model.starts.tolist() == [0, 100, 200]


def test_shots_keep_so_many_images_a_class_with_their_copies():
    origins = np.tile(np.arange(9), 2)
    train = LazyTrainingSet(None, np.array([0, 0, 0, 0, 0, 1, 1, 1, 2])[origins], origins)
    chosen = chosen_shots(train, 2, np.random.default_rng(0))
    assert np.bincount(train.labels[chosen]).tolist() == [4, 4, 2]
    assert set(np.bincount(origins[chosen])) == {0, 2}


@both
def test_it_is_an_estimator_that_takes_any_size_and_scale(kind, backbone, tmp_path):
    (images, labels), (others, truth) = scenes(12), scenes(6, seed=1)
    assert cross_val_score(kind(backbone=backbone), images, labels, cv=2).min() == 1
    model = clone(kind(backbone=backbone, shots=3)).fit(images, labels)
    wanted = model.predict_proba(others)
    assert wanted.sum(axis=1) == pytest.approx(1) and (model.predict(others) == truth).all()
    for given in others / 255, others.astype(float), others * np.uint16(257):
        assert model.predict_proba(given) == pytest.approx(wanted, abs=1e-3)
    mixed = [Image.fromarray(others[0]).resize((400, 390)), others[1, :9]]
    assert model.predict(mixed).tolist() == truth[:2].tolist()
    assert model.predict_proba(others[..., 0]).shape == (6, 3) and not len(
        model.predict(others[:0])
    )
    corruptbench.save(model, tmp_path / "m.h5")
    for twin in corruptbench.load(tmp_path / "m.h5"), pickle.loads(pickle.dumps(model)):
        assert twin.predict_proba(others) == pytest.approx(wanted, abs=1e-6)


@both
def test_duplicates_two_classes_and_a_class_of_one_give_finite_results(kind, backbone):
    images, _ = scenes(3)
    for labels in [0, 0, 0, 1], [0, 1]:
        model = kind(backbone=backbone).fit(images[labels], labels)
        assert np.isfinite(model.predict_proba(np.concatenate([images, 0 * images]))).all()
        assert model.predict(images[:2]).tolist() == [0, 1]


def test_it_sees_past_an_occluder_maps_it_and_knows_a_stranger(backbone):
    model = PhotoClassifier(backbone=backbone).fit(*scenes(12, size=(64, 64)))
    images, truth = scenes(3, seed=1, size=(64, 64))
    waves = np.sin(np.arange(64) / 1.3)[:, None, None] * np.sin(np.arange(64) / 1.1)[:, None]
    stranger = np.uint8(128 + 120 * waves).repeat(3, axis=2)
    hidden = images.copy()
    hidden[:, :, 24:] = stranger[:, 24:]
    assert (model.predict(hidden) == truth).all()
    repaired, damage = model.restore(hidden)
    assert repaired.shape == damage.shape == hidden.shape and repaired.max() > 100
    assert damage[:, :, 32:].mean() > 0.8 > 0.4 > damage[:, :, :16].mean()
    assert model.score_samples(hidden).min() > 0.5 > model.score_samples(stranger[None])[0]


@pytest.mark.parametrize(
    ("images", "message"),
    [
        (scenes(4)[0].transpose(0, 3, 1, 2), "channels seem to come first"),
        (scenes(4)[0] / 50 - 2, "not normalised"),
        (scenes(4)[0] * np.nan, "NaN"),
        (scenes(1)[0][0], r"image\[None\]"),
        (["a.jpg"] * 4, "not their paths"),
    ],
)
def test_bad_images_are_named(backbone, images, message):
    with pytest.raises(InputError, match=message):
        PhotoClassifier(backbone=backbone).fit(images, [0, 1, 0, 1])


def test_a_model_file_names_its_backbone_and_refuses_another(backbone, tmp_path):
    own = shutil.copytree(backbone, tmp_path / "vit")
    corruptbench.save(ProbeClassifier(backbone=str(own)).fit(*scenes(6)), tmp_path / "m.h5")
    assert (tmp_path / "m.h5").stat().st_size < Path(own, "model.safetensors").stat().st_size / 4
    save_transformer(own, seed=1)
    with pytest.raises(InputError, match="is not the one that the model was trained on"):
        corruptbench.load(tmp_path / "m.h5")


def test_a_backbone_that_is_cut_off_or_absent_is_named(backbone, tmp_path):
    weights = shutil.copytree(backbone, tmp_path / "vit") / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:5000])
    with pytest.raises(InputError, match=r"the backbone in .*vit cannot be read"):
        ProbeClassifier(backbone=str(weights.parent)).fit(*scenes(6))
    weights.unlink()
    with pytest.raises(InputError, match="the model's backbone cannot be had"):
        ProbeClassifier(backbone=str(weights.parent)).fit(*scenes(6))


def test_three_commands_give_a_model_of_photographs(cli, backbone):
    write("photos", *scenes(12, size=(120, 150)))
    damaged, truth = scenes(3, seed=1, size=(130, 110))
    write("damaged", corruptbench.corrupt(damaged, "impulse", seed=0), truth)
    cli("init", "photos")
    config = yaml.safe_load(Path("photos.yaml").read_text("utf-8"))
    assert list(config["methods"]) == ["Photo", "Probe"] and "resize" not in config["dataset"]
    shutil.copytree(backbone, "vit")
    local = [f"--set=methods.{label}.backbone=vit" for label in config["methods"]]
    augmented = (
        "--set=methods.Told={kind: probe, backbone: vit, shots: 2, augment: [patch, blocks]}"
    )
    cli("run", "photos.yaml", *local, augmented, "--out", "out", "--jobs", 1)
    cells = pd.read_csv("out/cells.csv", index_col=["method", "corruption"])
    assert cells.loc["Photo", "accuracy"].tolist() == [100] * 3
    assert (
        cells.loc["Photo", "told"].tolist() == [False, True, True]
        and not cells.loc["Probe", "told"].any()
    )
    assert cells.loc[("Photo", "impulse"), "mask_auc"] > 0.95
    assert (
        "penalty"
        in json.loads(Path("out/provenance.json").read_text())["config"]["methods"]["Probe"]
    )
    cli("train-prior", "photos.yaml", *local, "--method", "Photo", "--save", "m.h5", "--jobs", 1)
    answers = cli("classify", "m.h5", "damaged", "--reject", 0.5, "--restored", "mended").stdout
    assert pd.read_csv(io.StringIO(answers))["label"].tolist() == truth.tolist()
    assert Image.open("mended/sea/1.png").size == (110, 130)


def test_photographs_of_several_shapes_are_neither_cropped_nor_stretched_for_good(cli, backbone):
    write("photos", *scenes(9, size=(120, 160)))
    Image.fromarray(scenes(1, seed=1, size=(160, 120))[0][0]).save("photos/grass/upright.png")
    cli("init", "photos")
    dataset = yaml.safe_load(Path("photos.yaml").read_text("utf-8"))["dataset"]
    assert min(dataset["resize"]) == 120 and "crop" not in dataset
    local = f"--set=methods.Photo.backbone={backbone}"
    cli("train-prior", "photos.yaml", local, "--method", "Photo", "--save", "m.h5", "--jobs", 1)
    cli("classify", "m.h5", "photos/grass", "--restored", "mended")
    assert Image.open("mended/upright.png").size == (120, 160)


def test_the_groceries_come_from_their_archive_and_are_verified(cli, backbone, shared, monkeypatch):
    def pack(files):
        with zipfile.ZipFile("mirror/groceries/GroceryStoreDataset.zip", "w") as archive:
            for file in files:
                split, name = file.parts[-3:-1]
                archive.write(file, f"Grocery-fc80/dataset/{split}/Fruit/{name}/{file.name}")
            archive.writestr("Grocery-fc80/dataset/train/Fruit/Banana/Banana_001.jpg", "not chosen")

    Path("mirror/groceries").mkdir(parents=True)
    monkeypatch.setenv("CORRUPTBENCH_MIRROR", str(Path("mirror").resolve()))
    files = list((shared / "samples/groceries").glob("*/*/*.jpg"))
    pack(files[1:])
    assert "other data" in cli("download", "groceries", code=2).stderr
    pack(files)
    local = f"--set=methods.Probe={{kind: probe, shots: 1, backbone: {backbone}}}"
    cli("run", "groceries", local, "--method=Probe", "--set=budget=8", "--out=out", "--jobs=1")
    answers = pd.read_csv("out/predictions.csv.gz")
    assert answers["corruption"].nunique() == 5
    assert set(answers["truth"]) <= {file.parent.name for file in files}


def test_init_asks_which_level_of_nested_folders_is_the_class(cli):
    images, _ = scenes(16, size=(8, 8))
    write("shop", images, np.resize(["fruit/apple", "fruit/pear", "milk/oat", "bread"], 16))
    asked = cli("init", "shop", code=2).stderr
    assert "class_level=1 for 3 classes" in asked and "class_level=2 for 4 classes: apple" in asked
    cli("init", "shop", "--set", "dataset.class_level=2")
    cli("run", "shop.yaml", "--method", "Nearest", "--out", "out", "--jobs", 1)
    assert set(pd.read_csv("out/predictions.csv.gz")["truth"]) == {"apple", "pear", "oat", "bread"}
    assert (
        "no image lies that" in cli("init", "shop", "--set", "dataset.class_level=3", code=2).stderr
    )


def test_init_starts_no_svm_on_many_classes(cli):
    images = np.random.default_rng(0).integers(256, size=(240, 4, 4), dtype=np.uint8)
    np.savez("many.npz", images=images, labels=np.arange(240) % 120)
    cli("init", "many.npz")
    assert "SVM" not in yaml.safe_load(Path("many.yaml").read_text("utf-8"))["methods"]


@pytest.mark.slow
def test_the_real_backbone_learns_flowers_and_withstands_impulses(shared):
    def read(pattern):
        files = sorted((shared / "samples/flowers").glob(pattern))
        images = [np.asarray(Image.open(file).convert("RGB").resize((224, 224))) for file in files]
        return np.stack(images), np.array([file.parent.name for file in files])

    images, labels = read("train/*/*.jpg")
    is_held = np.arange(len(labels)) % 10 >= 7
    model = PhotoClassifier().fit(images[~is_held], labels[~is_held])
    damaged = corruptbench.corrupt(images[is_held], "impulse", rate=0.3, seed=0)
    assert model.score(damaged, labels[is_held]) >= 0.8
    few = np.r_[0:3, 10:13]
    model = PhotoClassifier().fit(images[few], labels[few])
    noise = np.random.default_rng(1).integers(256, size=images[0].shape, dtype=np.uint8)
    junk = [noise, *(np.full_like(noise, colour) for colour in (0, 255, (200, 40, 40)))]
    assert model.score_samples(junk).max() < 0.5 < model.score_samples(images[[7, 17]]).min()
