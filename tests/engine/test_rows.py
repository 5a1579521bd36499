"""Rows: suites, the limits, and the same pixels however a row is cut into chunks."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_digits

from corruptbench.config.load import load_config, select
from corruptbench.datasets.base import image_set
from corruptbench.datasets.limiting import first_images
from corruptbench.engine.plan import Plan
from corruptbench.engine.request import Request
from corruptbench.engine.session import open_stages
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


def pixels_of(config, rows):
    with open_stages(Request("", jobs=1, quiet=True), config) as stages:
        stages.corrupt()
    bound = [stages.plan.bound(row) for row in config.rows]
    return [row.read(0, rows, stages.outputs.block).images for row in bound]


def test_any_images_of_a_colour_row_are_those_that_the_columns_saw(load, tmp_path, entries):
    images = np.random.default_rng(0).integers(0, 256, (600, 8, 8, 3), dtype=np.uint8)
    np.savez(tmp_path / "set.npz", images=images, labels=np.arange(600) % 2)
    (tmp_path / "mine.py").write_text(NOISY)
    rows = "corruptions: {a: impulse, b: {kind: cifar10-c/fog, severity: 3}, c: 'mine:Noisy'}"
    files = f"dataset={{kind: files, test: '{tmp_path}/set.npz', colour: true}}"
    config, some = load(rows, files), np.array([599, 3, 512, 511])
    whole = pixels_of(config, np.arange(600))
    for every, few in zip(whole, pixels_of(config, some), strict=True):
        np.testing.assert_array_equal(every[some], few)
    assert len(entries()) == 2  # the plug-in's chunks alone, since it may not draw them again
    assert not np.array_equal(np.abs(whole[0][:88]) == 1, np.abs(whole[0][512:]) == 1)


def test_a_limit_that_is_spread_over_the_classes_changes_no_pixel(load, tmp_path):
    images = np.random.default_rng(0).integers(0, 256, (20, 8, 8), dtype=np.uint8)
    np.savez(tmp_path / "set.npz", images=images, labels=np.arange(20) // 10)
    rows, files = (
        "corruptions: {a: mnist-c/shot_noise}",
        f"dataset={{kind: files, test: '{tmp_path}/set.npz'}}",
    )
    whole = pixels_of(load(rows, files), np.array([0, 1, 10, 11]))
    np.testing.assert_array_equal(
        whole, pixels_of(load(rows, files, "dataset.test_limit=4"), np.arange(4))
    )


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
    monkeypatch.setattr("corruptbench.engine.disk._WORTH_SAYING", 300_000)
    assert "the damaged images will take about" in cli("corrupt", config).stderr
    assert "will take" not in cli("corrupt", config).stderr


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
