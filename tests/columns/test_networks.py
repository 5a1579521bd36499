import io
import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_digits

from corruptbench.columns.base import NO_CLASS, Chunk
from corruptbench.columns.networks.class_names import ClassNames
from corruptbench.columns.networks.export_archive import refuse_code
from corruptbench.columns.networks.onnx_file import Onnx
from corruptbench.columns.networks.torch_module import Torch
from corruptbench.errors import InputError
from corruptbench.images import Domain, PixelScale

SHUFFLED = [3, 1, 4, 0, 5, 9, 2, 6, 8, 7]
DIGITS = Domain(np.arange(10).astype(str), (8, 8), PixelScale(0, 16))
PETS = DIGITS._replace(classes=np.array(["cat", "sea_lion"]))
BUILD = """\
import os
import torch
from safetensors.torch import load_file

def build():
    with open(os.environ["LOADS"], "a") as log:
        log.write("load\\n")
    net = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Dropout(0.9), torch.nn.Linear(64, 10))
    net.load_state_dict(load_file("weights.safetensors"))
    return net
"""


def export(module, path, **options):
    torch = pytest.importorskip("torch")
    program = torch.export.export(module.eval(), (torch.zeros(7, 1, 8, 8),), **options)
    torch.export.save(program, path)


def test_every_runtime_gives_scikit_learns_accuracy(table, linear, tmp_path, monkeypatch):
    torch = pytest.importorskip("torch")
    from safetensors.torch import save_file

    monkeypatch.setenv("LOADS", str(tmp_path / "loads"))
    linear.save_onnx("net.onnx")
    linear.save_onnx("fixed.onnx", shape=(1, 1, 8, 8), save_as_external_data=True)
    linear.save_onnx("shuffled.onnx", order=SHUFFLED)
    save_file(linear.module().state_dict(), "weights.safetensors")
    Path("mine.py").write_text(BUILD)
    export(linear.module(), "fixed.pt2")
    export(linear.module(), "free.pt2", dynamic_shapes=({0: torch.export.Dim.AUTO},))
    result = table(
        [
            "A: {kind: onnx, path: net.onnx}",
            "B: {kind: onnx, path: fixed.onnx}",
            f"C: {{kind: onnx, path: shuffled.onnx, classes: {SHUFFLED}}}",
            "D: {kind: torch, model: 'mine:build', depends: [weights.safetensors]}",
            "E: {kind: torch, path: fixed.pt2}",
            "F: {kind: torch, path: free.pt2}",
        ],
        "dataset: digits\ncorruptions: {clean: none, noise: impulse}",
    )
    for column in "ABCDEF":
        assert result.accuracy["clean", column] == pytest.approx(linear.accuracy, abs=0.006)
        assert result.accuracy["noise", column] == result.accuracy["noise", "A"] < 80
    assert Path("loads").read_text() == "load\n"  # for four chunks


def test_each_fault_fails_its_own_column_and_is_named(table, linear):
    linear.save_onnx("net.onnx")
    linear.save_onnx("large.onnx", shape=("n", 1, 4, 16))
    linear.save_onnx("nine.onnx", order=range(9))
    linear.save_onnx("shuffled.onnx", order=SHUFFLED)
    names = ("net", "large", "nine", "shuffled")
    result = table([f"{n}: {{kind: onnx, path: {n}.onnx}}" for n in names], code=1)
    assert "large failed: the network takes (n, 1, 4, 16), but the images are 8×8" in result.stderr
    assert "nine failed: the network has 9 classes, but the data set has 10" in result.stderr
    assert "shuffled failed: its classes are in another order" in result.stderr
    assert f"`classes: {json.dumps(list(map(str, SHUFFLED)))}`" in result.stderr
    assert "net:" not in result.stderr and result.accuracy["clean", "net"] > 90


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ("{kind: onnx, path: none.onnx}", "none.onnx: No such file"),
        ("{kind: onnx, path: t.yaml}", "t.yaml: not a whole ONNX network"),
        ("{kind: onnx, path: net.onnx, mean: [0.4, 0.4, 0.4]}", "`mean` has 3 values"),
        ("{kind: onnx, path: net.onnx, std: 0}", "std"),
        ("{kind: onnx, path: net.onnx, classes: [a, b]}", "the data set's class '0'"),
        ("{kind: onnx, path: net.onnx, augment: impulse}", "is not trained here"),
        ("{kind: onnx, path: net.onnx, device: tpu}", "should be auto, cpu"),
        ("{kind: onnx, path: net.onnx, mean: 127.5}", "divide it and `std` by 255"),
        ("{kind: torch, model: 'mine.py:build'}", "without .py"),
        ("{kind: torch}", "give either"),
        ("{kind: torch, model: 'absent:build'}", "model: absent is not installed"),
    ],
)
def test_bad_settings_are_refused_before_any_work(table, linear, column, message):
    linear.save_onnx("net.onnx")
    Path("mine.py").touch()
    assert message in table([f"Net: {column}"], code=2).stderr


def test_a_missing_extra_is_named_with_its_install_command(table, monkeypatch):
    monkeypatch.setattr("corruptbench.plugins.extras.find_spec", lambda module: None)
    assert "pip install '.[torch]'" in table(["Net: {kind: torch, path: n}"], code=2).stderr


def test_the_network_gets_pixels_from_0_to_1_less_mean_over_std(linear, tmp_path):
    linear.save_onnx(tmp_path / "net.onnx")
    model = (
        Onnx(path=tmp_path / "net.onnx", mean=0.25, std=0.5).prepare(DIGITS, None).open(DIGITS, {})
    )
    images = np.random.default_rng(0).uniform(-1, 1, (5, 8, 8, 1)).astype(np.float32)
    answer = model.label(Chunk(images, None, None))
    weights = np.exp(
        ((images.reshape(5, 64) + 1) / 2 - 0.25) / 0.5 @ linear.weights.T + linear.bias
    )
    assert answer.labels.tolist() == weights.argmax(axis=1).tolist()
    np.testing.assert_allclose(
        1 - answer.error_probability, weights.max(axis=1) / weights.sum(axis=1), 1e-5
    )


def test_new_weights_under_the_same_name_are_run_again(table, linear):
    column = ["Net: {kind: onnx, path: net.onnx}"]
    for order, is_right in (range(10), True), (SHUFFLED, False):
        linear.save_onnx("net.onnx", order, save_as_external_data=True, location=f"{is_right}.data")
        assert (table(column, code=int(not is_right)).accuracy["clean", "Net"] > 90) == is_right


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("c.txt", "Sea lion\ndog\ncat\n"),
        ("c.txt", "\ufeffsea_lion Otariinae\r\ndog Canis\r\ncat Felis\r\n\r\n"),
        ("c.csv", 'index,name,also\n0,sea_lion,"a, b"\n1,dog,c\n2,cat,d\n'),
        ("c.csv", "The classes\n\nindex|name\n0|sea_lion\n1|dog\n2|cat\n"),
        ("c.csv", "0;sea_lion\n1;dog\n2;cat\n;\n"),
        ("c.json", '{"2": ["n2", "cat"], "0": ["n0", "sea_lion"], "1": ["n1", "dog"]}'),
        ("c.json", '{"cat": 2, "dog": 1, "sea_lion": 0}'),
        ("c.txt", "0 sea lion\n1 dog\n2 cat\n"),
        ("c.json", '["sea lion", "dog", "cat"]'),
    ],
)
def test_class_lists_as_people_save_them(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert ClassNames.stated(tmp_path / name, PETS).labels(3, PETS).tolist() == [1, NO_CLASS, 0]


@pytest.mark.parametrize(
    ("name", "text"), [("c.json", '{"0": 1, "1": 2, "2": 0}'), ("c.txt", "0 2\n1 0\n2 1\n")]
)
def test_numbered_classes_are_not_taken_for_their_indices(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    three = DIGITS._replace(classes=DIGITS.classes[:3])
    assert ClassNames.stated(tmp_path / name, three).labels(3, three).tolist() == [2, 0, 1]


def test_a_class_list_that_cannot_be_right_is_refused():
    with pytest.raises(InputError, match="'cat' twice"):
        ClassNames.stated(["cat", "sea_lion", "cat"], PETS)
    with pytest.raises(InputError, match="has 3 classes, but `classes` lists 2"):
        ClassNames.stated(["cat", "sea_lion"], PETS).labels(3, PETS)
    with pytest.raises(InputError, match="class 'sea_lion'"):
        ClassNames.stated(None, PETS, ["dog", "cat"])
    assert ClassNames.stated(None, PETS, ["LABEL_0", "LABEL_1"]).labels(2, PETS).tolist() == [0, 1]


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_an_export_that_would_run_code_is_refused(linear, tmp_path):
    torch = pytest.importorskip("torch")
    path, touched = tmp_path / "net.pt2", tmp_path / "touched"
    export(linear.module(), path, dynamic_shapes=({0: torch.export.Dim.AUTO},))
    refuse_code(path, path.read_bytes())
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    graph, weights = "net/models/model.json", "net/data/weights/model_weights_config.json"
    call = json.dumps(f"open({str(touched)!r}, 'w') and ")[:-1].encode()
    for name, content in [
        ("net/data/sample_inputs/model.pt", pickle.dumps(Touch(touched), 2)),
        ("net/data/constants/opaque_obj_0", pickle.dumps(Touch(touched))),
        (weights, members[weights].replace(b'"use_pickle": false', b'"use_pickle": true')),
        (graph, members[graph].replace(b'"expr_str": "', b'"expr_str": ' + call)),
        (graph, members[graph].replace(b"torch.ops.aten.linear.default", b"torch.load")),
    ]:
        changed = io.BytesIO()
        with zipfile.ZipFile(changed, "w") as archive:
            for member in (members | {name: content}).items():
                archive.writestr(*member)
        with pytest.raises(InputError, match="could run code"):
            refuse_code(path, changed.getvalue())
    torch.save({"weights": Touch(touched)}, path)
    with pytest.raises(InputError, match="Load a checkpoint"):
        refuse_code(path, path.read_bytes())
    assert not touched.exists()


def test_a_network_on_lazy_files_gives_the_local_table_on_dask(
    cli, table, linear, home, monkeypatch
):
    distributed = pytest.importorskip("distributed")
    linear.save_onnx("net.onnx")
    digits = load_digits()
    np.save("images.npy", digits.images[:600] / 16)
    np.save("labels.npy", digits.target[:600])
    np.save("dim.npy", digits.images[:550] / 20)
    table(
        ["Net: {kind: onnx, path: net.onnx}"],
        "dataset: {kind: files, test: images.npy}\n"
        "corruptions: {drawn: mnist-c/shot_noise, stored: {kind: stored, path: dim.npy}}",
    )
    monkeypatch.setenv("CORRUPTBENCH_HOME", str(home / "second"))
    options = {"n_workers": 1, "threads_per_worker": 2, "host": "127.0.0.1"}
    with distributed.LocalCluster(**options, dashboard_address="127.0.0.1:0") as cluster:
        cli("run", "t.yaml", "--scheduler", cluster.scheduler_address, "--out", "remote")
    assert Path("remote/table.csv").read_text() == Path("out/table.csv").read_text()


def test_an_export_in_training_mode_is_refused(linear, tmp_path):
    torch = pytest.importorskip("torch")
    program = torch.export.export(linear.module().train(), (torch.zeros(2, 1, 8, 8),))
    torch.export.save(program, tmp_path / "net.pt2")
    with pytest.raises(InputError, match="exported in training mode"):
        Torch(path=tmp_path / "net.pt2").prepare(DIGITS, None).open(DIGITS, {})


def test_a_function_without_depends_is_told_that_it_is_not_cached(cli):
    for depends, is_warned in ("", True), (", depends: []", False):
        column = f"methods.Net={{kind: torch, model: 'builtins:object'{depends}}}"
        assert ("`depends`" in cli("download", "demo", "--set", column).stderr) == is_warned
