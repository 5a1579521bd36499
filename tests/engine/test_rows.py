"""Rows: suites, the limits, and the same pixels however a row is cut into chunks."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_digits

from corruptbench.config.load import load_config, select
from corruptbench.datasets.base import image_set
from corruptbench.datasets.subsets import first_images
from corruptbench.engine.plan import Plan
from corruptbench.errors import InputError
from corruptbench.images import PixelScale

NOISY = "import numpy as np\nclass Noisy:\n    def __call__(self, images, rng):\n"
NOISY += "        return images * np.random.default_rng().random(), None\n"


@pytest.fixture
def load(tmp_path):
    def load(text, *overrides):
        (tmp_path / "t.yaml").write_text(f"dataset: digits\n{text}\n")
        return load_config(str(tmp_path / "t.yaml"), ["methods.NN=nearest-neighbour", *overrides])

    return load


def test_a_suite_adds_clean_and_a_row_for_each_corruption_and_severity(load):
    labels = [row.label for row in load("suite: cifar10-c").rows]
    assert (len(labels), labels[:2], labels[-1]) == (
        76,
        ["clean", "gaussian_noise 1"],
        "jpeg_compression 5",
    )
    assert [row.label for row in load("suite: mnist-c").rows][:2] == ["clean", "shot_noise"]
    narrowed = load(
        "suite: {kind: imagenet-c, names: [spatter, fog], severities: 3}\n"
        "corruptions: {mine: {kind: blur, family: weather}}\n"
        "published: {accuracy: {snow 1: {NN: 50}}}"
    )
    assert [row.label for row in narrowed.rows] == ["clean", "spatter 3", "fog 3", "mine"]
    assert [row.family for row in narrowed.rows[1:]] == ["weather"] * 3


@pytest.mark.parametrize(
    ("suite", "message"),
    [
        ("cifar-10-c", "did you mean 'cifar10-c'"),
        ("{kind: cifar10-c, names: [fgo]}", "did you mean 'fog'"),
        ("{kind: cifar10-c, names: []}", "needs at least one"),
        ("{kind: cifar10-c, severities: [6]}", "unknown severity '6'"),
        ("{kind: mnist-c, severities: [1]}", "one severity for each"),
        ("{kind: mnist-c, path: nowhere}", "nowhere: no such folder"),
    ],
)
def test_a_bad_suite_is_named(load, suite, message):
    with pytest.raises(InputError, match=message):
        load(f"suite: {suite}")


def test_a_folder_with_some_names_and_the_first_images_says_what_it_has(cli, shared):
    source = shared / "samples/mnist_c/fog"
    Path("mnist_c/fog").mkdir(parents=True)
    for name in "test_images.npy", "test_labels.npy":
        np.save(f"mnist_c/fog/{name}", np.load(source / name)[:30])
    Path("t.yaml").write_text(
        "dataset: {kind: mnist, train_limit: 100}\nsuite: {kind: mnist-c, path: mnist_c}\n"
        "methods: {NN: nearest-neighbour}"
    )
    printed = cli("run", "t.yaml").stdout
    assert "30" in printed and "shot_noise" in printed and "2 cells" in printed
    np.save("mnist_c/fog/test_labels.npy", np.load(source / "test_labels.npy")[1:31])
    assert "label" in cli("run", "t.yaml", code=2).stderr


def test_augment_rules_pick_from_the_whole_table(load):
    config = load(
        "corruptions: {clean: none, a: {kind: impulse, rate: 0.1}, b: impulse, c: gaussian,\n"
        "  d: blur, e: {kind: compose, steps: [blur, shift]}, f: shift}",
        "methods.Same={kind: svm, augment: same-corruption}",
        "methods.Others={kind: svm, augment: other-families}",
    )
    labels = {row.source: row.label for row in config.rows}
    _, same, others = select(config, [], ["a"]).columns
    picked = [
        ["".join(labels[source] for source in column.trained_on(row)) for row in config.rows]
        for column in (same, others)
    ]
    assert picked[0] == ["", "ab", "ab", "c", "d", "e", "f"]
    assert picked[1] == ["abcdef", "def", "def", "def", "abcf", "abc", "abcd"]
    assert [same.is_told(row) for row in config.rows] == [False] + [True] * 6
    assert not any(others.is_told(row) for row in config.rows)


def bound_rows(config):
    plan = Plan(config, config.dataset.open(None), None)
    return [plan.bound(row) for row in config.rows]


def pixels_of(config, indices):
    return [row.read(0, indices).images for row in bound_rows(config)]


ROWS = (
    "corruptions: {a: impulse, b: mnist-c/shot_noise, c: 'mine:Noisy', d: patch,"
    " e: {kind: compose, steps: [patch, 'mine:Noisy', gaussian]}}"
)


def test_any_images_of_a_row_are_those_that_the_columns_saw(load, tmp_path):
    images = np.random.default_rng(0).integers(0, 256, (520, 8, 8, 3), dtype=np.uint8)
    np.savez(tmp_path / "set.npz", images=images, labels=np.arange(520) % 2)
    np.save(tmp_path / "held.npy", 255 - images)
    (tmp_path / "mine.py").write_text(NOISY)
    files = f"dataset={{kind: files, test: '{tmp_path}/set.npz', colour: true}}"
    config = load(ROWS, files, f"corruptions.f={{kind: stored, path: '{tmp_path}/held.npy'}}")
    some = np.array([3, 511, 512, 519])
    for row in bound_rows(config):
        whole = np.concatenate([row.source(0, c).loaded().read().images for c in row.chunks])
        np.testing.assert_array_equal(row.read(0, some[::-1]).images, whole[some[::-1]])
        narrowed = replace(row, positions=some)
        np.testing.assert_array_equal(narrowed.read(0, np.arange(4)).images, whole[some])
        assert narrowed.key(0) != row.key(0)


def test_a_limit_that_is_spread_over_the_classes_changes_no_pixel(load, tmp_path):
    images = np.random.default_rng(0).integers(0, 256, (20, 8, 8), dtype=np.uint8)
    np.savez(tmp_path / "set.npz", images=images, labels=np.arange(20) // 10)
    (tmp_path / "mine.py").write_text(NOISY)
    files = f"dataset={{kind: files, test: '{tmp_path}/set.npz'}}"
    np.testing.assert_array_equal(
        pixels_of(load(ROWS, files), np.array([0, 1, 10, 11])),
        pixels_of(load(ROWS, files, "dataset.test_limit=4"), np.arange(4)),
    )


def test_a_row_that_cannot_be_drawn_fails_alone(cli):
    Path("mine.py").write_text(NOISY.replace("return", "import os; os._exit(3); return"))
    Path("t.yaml").write_text(
        "dataset: digits\ncorruptions: {a: blur, b: 'mine:Noisy'}\nmethods: {N: nearest-neighbour}"
    )
    limit = "--set", "dataset.test_limit=20", "--jobs", 1
    assert "1 failed" in cli("run", "t.yaml", *limit, "--out", "report", code=1).stdout
    assert "b failed" in cli("corrupt", "t.yaml", *limit, "--export", "out", code=1).stderr
    assert Path("out/a").is_dir() and not Path("out/b").exists()


@given(st.lists(st.integers(1, 9), min_size=2, max_size=6), st.integers(1, 60), st.integers(1, 3))
def test_a_limit_takes_even_shares_of_a_sorted_set(sizes, limit, groups):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    members = np.concatenate([np.arange(size) * groups // size for size in sizes])
    pixels, classes = np.zeros((len(labels), 1, 1)), np.arange(len(sizes))
    kept = first_images(image_set(pixels, labels, classes, PixelScale(0, 1), members), limit)
    assert len(set(kept)) == min(limit, len(labels)) and (np.diff(kept) > 0).all()
    counts = np.bincount(labels[kept], minlength=len(sizes))
    assert (counts >= np.minimum(sizes, counts.max() - 1)).all()
    for label, count in enumerate(counts):
        present = len(set(members[labels == label]))
        assert len(set(members[kept][labels[kept] == label])) == min(count, present)


def test_a_column_that_trains_needs_training_images(cli):
    np.savez(
        "set.npz", images=np.eye(8, dtype=np.uint8)[None].repeat(4, 0) * 255, labels=[0, 1, 0, 1]
    )
    Path("t.yaml").write_text(
        "dataset: {kind: files, test: set.npz}\ncorruptions: {a: none}\nmethods: {S: svm}"
    )
    assert (
        "S: it must be trained, and the data set has no `train`"
        in cli("run", "t.yaml", code=2).stderr
    )


def test_much_disk_is_announced_before_it_is_taken(cli, config, monkeypatch):
    monkeypatch.setattr("corruptbench.engine.disk._WORTH_SAYING", 30_000)
    assert "the predictions will take about" in cli("infer", config).stderr
    assert "will take" not in cli("infer", config).stderr


def test_only_the_network_gets_its_damage_drawn_again(load):
    pytest.importorskip("torch")
    told = "methods.{0}={{kind: {0}, augment: [impulse, blur, shift]}}"
    config = load("corruptions: {clean: none}", told.format("svm"), told.format("cnn"))
    plan = Plan(config, config.dataset.open(None), None)
    assert [len(plan.models(column)[0].recipe.augment) for column in config.columns] == [0, 3, 15]


def test_a_row_with_part_of_the_test_set_gets_no_verdict(cli):
    np.save("few.npy", load_digits().images[2::3][:20])
    Path("t.yaml").write_text(
        "dataset: digits\ncorruptions: {few: {kind: stored, path: few.npy}}\n"
        "methods: {NN: nearest-neighbour}\npublished: {accuracy: {few: {NN: 50}}}"
    )
    assert "1 not comparable" in cli("run", "t.yaml").stdout
