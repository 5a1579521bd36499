"""`evaluate`, as a command and as a call."""

import json
import shlex
import threading
from pathlib import Path

import numpy as np
import pytest
import yaml
from PIL import Image
from sklearn.datasets import load_digits

import corruptbench
from corruptbench.columns.base import NO_CLASS
from corruptbench.columns.input import Input
from corruptbench.columns.networks.class_names import ClassNames
from corruptbench.config.candidates import Candidate, candidate
from corruptbench.config.document import from_values
from corruptbench.config.draft import Options, as_yaml, draft, labelled
from corruptbench.config.load import load_config
from corruptbench.errors import InputError
from corruptbench.images import Domain, PixelScale

IMAGES = np.rint(load_digits().images[2:360:3] * 255 / 16).astype(np.uint8)
LABELS = load_digits().target[2:360:3]
FEW_ROWS = {"kind": "mnist-c", "names": ["impulse_noise", "shot_noise"]}
QUICK = ("--set", f"suite={json.dumps(FEW_ROWS)}", "--jobs", 1, "--quiet")
PLAIN = ("--mean", 0, "--std", 1)


def save_folder(folder, images=IMAGES, labels=LABELS):
    for index, (image, label) in enumerate(zip(images, labels, strict=True)):
        Path(folder, str(label)).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(Path(folder, str(label), f"{index:03}.png"))
    return str(folder)


@pytest.fixture
def network(linear):
    def network(images):
        return images.reshape(-1, 64) @ linear.weights.T + linear.bias

    network.lock = threading.Lock()  # so it runs in this process, which is quicker
    return network


def test_the_command_gates_a_worse_model_and_run_repeats_it(cli, linear, monkeypatch):
    save_folder("val"), save_folder("wet", IMAGES // 2)
    linear.save_onnx("old.onnx")
    monkeypatch.setattr(linear, "bias", linear.bias + np.float32([0.9] * 3 + [0] * 7))
    linear.save_onnx("new.onnx")
    rest = "val", *PLAIN, *QUICK, "--budget", 330, "--max-drop", 1, "--stored", "wet"
    worse = cli("evaluate", "old.onnx", "new.onnx", *rest, "--out", "out", code=1)
    assert "FAIL" in worse.stdout and "corruptbench run out/config.yaml" in worse.stdout
    (comparison,) = json.loads(Path("out/summary.json").read_text())["comparisons"]
    assert comparison["second"] == "new.onnx" and comparison["interval"][1] < -1
    cells = Path("out/cells.csv").read_text()
    assert "wet,old.onnx" in cells
    better = cli("evaluate", "new.onnx", "old.onnx", *rest).stdout
    *_, command, gate = better.splitlines()
    assert shlex.split(command)[:3] == ["corruptbench", "evaluate", "new.onnx"]
    assert gate.startswith("PASS")
    monkeypatch.chdir("out")
    cli("run", "config.yaml", "--out", ".", "--jobs", 1)
    assert Path("cells.csv").read_text() == cells and Path("config.yaml").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("net.onnx", "val"), "give --mean and --std"),
        (("none.onnx", "val", *PLAIN), "none.onnx: no such file"),
        (("cut.onnx", "val", *PLAIN), "cut.onnx: not a whole ONNX network"),
        (("last.pt", "val"), "give it as module:function"),
        (("absent:build", "val"), "absent is not installed"),
        (("net.onnx", "val", *PLAIN, "--budget", 3), "too few for 2 damaged rows"),
        (("net.onnx", "nine.onnx", "val", *PLAIN), "nine.onnx failed: the network has 9 classes"),
        (("net.onnx", "val", *PLAIN, "--classes", "a,b"), "does not have the data set's class"),
    ],
)
def test_each_mistake_gets_one_message_and_writes_nothing(cli, linear, arguments, message):
    save_folder("val", IMAGES[:40], LABELS[:40])
    linear.save_onnx("net.onnx"), linear.save_onnx("nine.onnx", order=range(9))
    Path("cut.onnx").write_bytes(Path("net.onnx").read_bytes()[:99]), Path("last.pt").touch()
    result = cli("evaluate", *arguments, *QUICK, "--out", "out", code=2)
    assert message in result.stderr and result.stderr.count("error:") == 1
    assert not result.stdout and not Path("out").exists()


class Pairs:
    def __init__(self, convert, count=120):
        self.convert, self.count = convert, count

    def __len__(self):
        return self.count

    def __getitem__(self, index):
        return self.convert(IMAGES[index]), int(LABELS[index])


def test_a_folder_arrays_and_a_dataset_give_the_same_clean_figure(network, tmp_path, capsys):
    right = 100 * np.mean(network(IMAGES / 255).argmax(axis=1) == LABELS)
    for data in (
        save_folder(tmp_path / "val"),
        (IMAGES, LABELS),
        (IMAGES[:, None] / 255, list(LABELS)),
        Pairs(Image.fromarray),
    ):
        cells = corruptbench.evaluate(network, data, suite=FEW_ROWS, budget="all")
        assert cells.accuracy[0] == pytest.approx(right, abs=0.006) and len(cells) == 3
        assert f"{right:.1f}" in capsys.readouterr().out


def test_labels_from_python_are_the_outputs_numbers_though_some_are_absent(network):
    some = np.isin(LABELS, [3, 7])
    models, data = {"a": network, "b": {"model": network, "std": 1}}, (IMAGES[some], LABELS[some])
    cells = corruptbench.evaluate(models, data, suite=FEW_ROWS, quiet=True)
    assert cells.accuracy[cells.corruption == "clean"].min() > 80 and set(cells.method) == {*"ab"}


def test_images_of_several_sizes_from_python_are_brought_to_one(network):
    data = Pairs(lambda image: np.kron(image, np.ones((1 + image[3, 3] % 2,) * 2, np.uint8)), 60)
    assert corruptbench.evaluate(network, data, suite=FEW_ROWS, resize=8).accuracy[0] > 75


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ((IMAGES / 127.5 - 1, LABELS), "the normalisation as mean= and std="),
        ((IMAGES, LABELS[1:]), "120 images, but 119 labels"),
        ((IMAGES, np.eye(10)[LABELS]), "a label should be one class"),
        (IMAGES, r"should be a path, \(images, labels\)"),
    ],
)
def test_data_that_cannot_be_right_is_refused(network, data, message):
    with pytest.raises(ValueError, match=message):
        corruptbench.evaluate(network, data)


@pytest.mark.parametrize(
    ("sides", "takes", "geometry", "suite"),
    [
        ([299], [Input(256, (224, 224), 3)], {"resize": 256, "crop": [224, 224]}, "imagenet-c"),
        ([224], [Input(256, (224, 224), 3)], {}, "imagenet-c"),
        ([32], [Input(256, (224, 224), 3)], {}, "cifar10-c"),
        ([99], [Input(32, (32, 32)), Input((96, 96))], {"resize": [96, 96]}, "imagenet-c"),
        ([300, 400], [Input()], {"resize": 256, "crop": [224, 224]}, "imagenet-c"),
    ],
)
def test_the_draft_follows_the_models_and_the_images(tmp_path, sides, takes, geometry, suite):
    images = [np.full((side, side, 3), [9, 99, 199], np.uint8) for side in sides]
    dataset = {"test": save_folder(tmp_path, images, range(len(sides)))}
    models = {str(n): Candidate({"kind": "onnx"}, given) for n, given in enumerate(takes)}
    drafted = draft(models, dataset, Options())
    assert drafted["dataset"] == {"kind": "files", **dataset, "colour": True, **geometry}
    assert drafted["suite"] == suite and drafted["budget"] == 3000
    if sides in ([32], [99]):
        assert drafted["methods"]["0"]["crop"] == list(takes[0].crop)


def test_an_export_states_its_input_without_being_loaded(tmp_path):
    torch = pytest.importorskip("torch")
    program = torch.export.export(torch.nn.Conv2d(3, 2, 1), (torch.zeros(2, 3, 6, 6),))
    torch.export.save(program, tmp_path / "net.pt2")
    found = candidate(tmp_path / "net.pt2")
    assert found.takes == candidate(program).takes == Input(6, (6, 6), 3) and found.needs_scaling
    assert candidate(torch.nn.Conv2d(3, 2, 1)).takes == Input(channels=3)


def test_a_written_config_finds_its_function_from_another_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text("def build(): ...")
    methods = {"Mine": {"kind": "torch", "model": "mine:build", "classes": ["007", "no"]}}
    tree = from_values({"dataset": "digits", "suite": "mnist-c", "methods": methods}, "", Path())
    Path("out").mkdir(), Path("out/c.yaml").write_text(as_yaml(tree, Path("out")))
    (column,) = load_config("out/c.yaml").columns
    assert list(column.method.model.files) == ["mine.py"] and column.method.classes == ("007", "no")
    assert list(labelled(["a/x", "mine.py", "./mine.py", "a/x"])) == [
        *("a/x", "mine.py", "./mine.py", "a/x again")
    ]


@pytest.mark.parametrize(
    "folders",
    [("n01443537", "n01484850"), ("1", "2"), ("001", "002"), ("Goldfish", "great white shark")],
)
@pytest.mark.parametrize("classes", [None, "imagenet"])
def test_folders_named_after_imagenets_classes_need_no_list(folders, classes):
    domain = Domain(np.array(folders), (8, 8), PixelScale(0, 255))
    names = ClassNames.stated(classes, domain)
    assert names.labels(1000, domain)[:4].tolist() == [NO_CLASS, 0, 1, NO_CLASS]
    assert names.labels(1001, domain)[1:].tolist() == names.labels(1000, domain).tolist()


def test_a_folder_that_is_not_imagenets_is_named():
    domain = Domain(np.array(["goldfish", "kittens"]), (8, 8), PixelScale(0, 255))
    with pytest.raises(InputError, match="ImageNet does not have the data set's class 'kittens'"):
        ClassNames.stated(None, domain).labels(1000, domain)


def test_init_writes_a_networks_config_for_imagenets_folders(cli):
    save_folder("val", IMAGES[:20], [f"n{number:08}" for number in range(20)])
    cli("init", "val")
    assert yaml.safe_load(Path("val.yaml").read_text())["dataset"]["test"] == "val"
    assert load_config("val.yaml").budget == 3000
