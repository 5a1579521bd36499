"""Each ordinary network gets its right figure, or fails with the line that mends it."""

import json
import re
import threading
from collections import namedtuple
from pathlib import Path

import numpy as np
import pytest
from scipy.special import log_softmax, softmax
from scipy.stats import binom
from sklearn.datasets import load_digits

import corruptbench
from corruptbench.columns.base import Chunk
from corruptbench.columns.class_order import better_order, log_binomial_tail
from corruptbench.columns.input import Input
from corruptbench.columns.live import live_column
from corruptbench.columns.networks.huggingface import HuggingFace
from corruptbench.columns.networks.onnx_file import Onnx
from corruptbench.columns.networks.torch_module import Torch
from corruptbench.errors import InputError
from corruptbench.images import Domain, PixelScale

DIGITS = Domain(np.arange(10).astype(str), (8, 8), PixelScale(0, 16))
PIXELS = (load_digits().images[2:300:3, None] / 16).astype(np.float32)
TRUTH = load_digits().target[2:300:3]
IMAGES = 2 * PIXELS.transpose(0, 2, 3, 1) - 1


def opened(column, **settings):
    column = column if isinstance(column, Onnx | Torch) else live_column(column, settings)[1]
    return column.prepare(DIGITS, None).open(DIGITS, {})


def answer(column, **settings):
    return opened(column, **settings).label(Chunk(IMAGES, None, None))


@pytest.fixture
def logits(linear):
    return lambda pixels: 8 * (pixels.reshape(-1, 64) @ linear.weights.T + linear.bias)


def test_of_several_outputs_the_class_scores_are_taken_or_asked_for(logits):
    right, pair = logits(PIXELS).argmax(axis=1), namedtuple("Pair", "aux_logits main")
    for network in (
        lambda x: {"aux": -logits(x), "logits": logits(x)},
        lambda x: pair(-logits(x), logits(x)),
        lambda x: (x.reshape(-1, 64), [x, x[:, :, :4]], logits(x)),
        lambda x: (logits(x).argmax(axis=1), logits(x), softmax(logits(x), axis=1)),
        lambda x: logits(x).tolist(),
    ):
        assert (answer(network).labels == right).all()
    with pytest.raises(InputError, match="add `output: 0` or `output: 1`"):
        answer(lambda x: (-logits(x), logits(x)))
    assert (answer(lambda x: (-logits(x), logits(x)), output=1).labels == right).all()


@pytest.mark.parametrize(
    "ending",
    [
        lambda z: softmax(z, axis=1).astype(np.float16),
        lambda z: softmax(z, axis=1).round(2),
        lambda z: (255 * softmax(z, axis=1)).round().astype(np.uint8),
        lambda z: log_softmax(z, axis=1).astype(np.float16),
        lambda z: np.where(z < z.max(axis=1, keepdims=True) - 9, -np.inf, z),
        lambda z: z + 100,
        lambda z: 100 * softmax(z, axis=1),
        lambda z: (
            softmax(z, axis=1)
            + softmax(z, axis=1).max(axis=1, keepdims=True) * 0.5 * (z < z.mean())
        ),
    ],
)
def test_confidence_is_the_same_however_the_network_ends(logits, ending):
    found = answer(lambda x: ending(logits(x))).error_probability
    np.testing.assert_allclose(1 - found, softmax(logits(PIXELS), axis=1).max(axis=1), atol=0.025)


def test_a_wrong_pixel_scale_is_named_and_the_line_mends_it(logits):
    def takes_bytes(x):
        return logits(x / 255)

    assert "`mean: 0, std: 0.00392157`" in opened(takes_bytes).find_fault(IMAGES, TRUTH)
    assert opened(takes_bytes, mean=0, std=0.00392157).find_fault(IMAGES, TRUTH) is None
    centred = opened(lambda x: logits(x / 2 + 0.5) + 3 * logits(0 * x + 0.5) * (x.min() >= 0))
    assert "`mean: 0.5, std: 0.5`" in centred.find_fault(IMAGES, TRUTH)
    assert "answers '0' for all" in opened(lambda x: 0 * logits(x)).find_fault(IMAGES, TRUTH)


def test_other_mistakes_are_named_and_an_honest_scale_can_be_confirmed(logits):
    def fault(network, count=100, **settings):
        return opened(network, **settings).find_fault(IMAGES[:count], TRUTH[:count])

    noise = np.random.default_rng(0).normal(size=(100, 10))
    assert "far below chance" in fault(
        lambda x: (noise - np.eye(10)[TRUTH] * noise.clip(0))[: len(x)]
    )
    assert fault(lambda x: -logits(x)) is None
    assert '["9", "0", "1",' in fault(lambda x: np.roll(logits(x), 1, axis=1), count=10)
    assert "own scale (`mean: 0, std: 0.0625`)" in fault(lambda x: logits(x / 16))
    assert fault(logits, classes=list(range(10))) is None

    def biased(x):
        return logits(x) + 12 * (np.arange(10) < 5)

    assert "`mean: 0, std: 1` confirms" in fault(biased) and not fault(biased, mean=0, std=1)


def test_a_network_for_blue_first_is_not_told_to_swap_its_classes():
    colours, truth = DIGITS._replace(classes=np.array(list("rgb")), channels=3), np.arange(30) % 3
    images = np.tile(2 * np.eye(3, dtype=np.float32)[truth, None, None] - 1, (1, 8, 8, 1))
    for settings in {}, {"bgr": True}:
        column = live_column(lambda x: 9 * x.mean(axis=(2, 3))[:, ::-1], settings)[1]
        fault = column.prepare(colours, None).open(colours, {}).find_fault(images, truth)
        assert fault is None if settings else "bgr: true" in fault


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
def test_a_trace_in_training_mode_is_refused(linear):
    torch = pytest.importorskip("torch")
    example = torch.zeros(2, 1, 8, 8)
    with pytest.raises(InputError, match="in training mode"):
        opened(torch.jit.trace(linear.module(), example, check_trace=False))
    module = torch.nn.Sequential(
        torch.nn.InstanceNorm2d(1), torch.nn.BatchNorm2d(1), linear.module()
    )
    opened(torch.jit.script(module)), opened(torch.jit.trace(module.eval(), example))


def test_weak_and_untrained_networks_keep_their_figures(linear):
    rng = np.random.default_rng(0)
    for noise in np.repeat([0.2, 0.4, 1, 3], 20):
        weights = linear.weights + noise * rng.normal(size=(10, 64))
        weights -= (weights @ PIXELS.mean(axis=0).ravel())[:, None] / PIXELS.mean(axis=0).sum()
        network = opened(lambda x, w=weights: x.reshape(-1, 64) @ w.T)
        assert network.find_fault(IMAGES, TRUTH) is None
        assert network.find_fault(IMAGES[:25], TRUTH[:25]) is None


@pytest.mark.parametrize(("classes", "each"), [(12, 1), (12, 2), (12, 30), (150, 1)])
def test_text_order_is_found_on_small_sets(classes, each):
    names, truth = np.arange(1, classes + 1).astype(str), np.arange(classes).repeat(each)
    order = better_order(truth, np.argsort(np.argsort(names))[truth], names)
    assert order.is_text_order and names[order.meanings].tolist() == sorted(names)


def test_any_order_is_found_but_guesses_are_not_taken_for_one():
    rng, classes = np.random.default_rng(0), np.array(list("abcdefghij"))
    truth, swap = np.arange(30) % 10, np.array([1, 0, *range(2, 10)])
    assert better_order(truth, swap[truth], classes).meanings.tolist() == swap.tolist()
    assert better_order(truth % 2, 1 - truth % 2, classes[:2]).meanings.tolist() == [1, 0]
    for count in 2, 3, 10:
        guesses = rng.integers(0, count, (100, 30))
        assert not any(better_order(truth % count, g, classes[:count]) for g in guesses)
    assert log_binomial_tail(7, 20, 0.1) == pytest.approx(binom.logsf(6, 20, 0.1))


def test_a_wrong_order_gives_no_figure_on_any_row_until_its_line_is_added(cli, linear):
    linear.save_onnx("net.onnx", order=[0, 1, 9, 2, 3, 4, 5, 6, 7, 8])
    rows = "dataset: {kind: digits, test_limit: 30}\ncorruptions: {noise: impulse, clean: none}"
    Path("t.yaml").write_text(rows + "\nmethods: {Net: {kind: onnx, path: net.onnx}}")
    for command in "run", "report":
        failed = cli(command, "t.yaml", "--corruption", "noise", "--jobs", 1, code=1)
    line = re.search("`(classes: .*)`", failed.stderr)[1]
    assert json.loads(line.partition(":")[2]) == list("0192345678")
    mended = f"methods.Net={{kind: onnx, path: net.onnx, {line}}}"
    cli("run", "t.yaml", "--set", mended, "--jobs", 1)


def test_a_collapse_under_heavy_damage_keeps_its_figure(logits):
    def network(x):
        return logits(x) * (x.mean(axis=(1, 2, 3)) < 0.45)[:, None]

    network.lock = threading.Lock()  # so it stays in this process
    config = {"dataset": "digits", "corruptions": {"noise": {"kind": "impulse", "rate": 1}}}
    assert 5 < corruptbench.run(config, {"net": network}, quiet=True).accuracy[0] < 15


def save_onnx(path, linear, dtype, shape, **options):
    """With a first output that is not the answer."""
    onnx = pytest.importorskip("onnx")
    make, single = onnx.helper, onnx.TensorProto.FLOAT
    weights = linear.weights / np.float32(255 if dtype == "uint8" else 1)
    arrays = {"weights": weights, "bias": linear.bias}
    nodes = [
        make.make_node("Cast", ["image"], ["single"], to=single),
        make.make_node("Flatten", ["single"], ["flat"]),
        make.make_node("Gemm", ["flat", *arrays], ["logits"], transB=1),
        make.make_node("Neg", ["logits"], ["aux"]),
    ]
    kind = make.np_dtype_to_tensor_dtype(np.dtype(dtype))
    graph = make.make_graph(
        nodes,
        "linear",
        [make.make_tensor_value_info("image", kind, shape)],
        [make.make_tensor_value_info(name, single, ["n", 10]) for name in ("aux", "logits")],
        [onnx.numpy_helper.from_array(values, name) for name, values in arrays.items()],
    )
    model = make.make_model(graph, opset_imports=[make.make_opsetid("", 17)], ir_version=9)
    onnx.save(model, path, **options)


@pytest.mark.parametrize("dtype", ["float16", "float64", "uint8"])
@pytest.mark.parametrize("shape", [("n", 1, 8, 8), (7, 8, 8, 1), ("n", "h", "w", 1), ("n", 64)])
def test_onnx_inputs_of_any_usual_type_and_layout(linear, logits, tmp_path, dtype, shape):
    save_onnx(tmp_path / "net.onnx", linear, dtype, shape)
    assert (answer(Onnx(path=tmp_path / "net.onnx")).labels == logits(PIXELS).argmax(1)).all()


def test_onnx_weights_behind_links_as_in_a_hub_cache(linear, logits, tmp_path):
    path, options = tmp_path / "net.onnx", {"save_as_external_data": True, "size_threshold": 0}
    save_onnx(path, linear, "float32", ("n", 1, 8, 8), location="net.data", **options)
    (tmp_path / "blobs").mkdir()
    for file in path, tmp_path / "net.data":
        file.symlink_to(file.rename(tmp_path / "blobs" / file.suffix[1:]))
    assert (answer(Onnx(path=path)).labels == logits(PIXELS).argmax(axis=1)).all()


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
@pytest.mark.slow
def test_modules_that_pickle_refuses_are_run_and_left_as_they_were(linear):
    torch = pytest.importorskip("torch")
    program = torch.export.export(linear.module().eval(), (torch.zeros(7, 1, 8, 8),))
    old, new = linear.module(), linear.module()
    torch.nn.utils.weight_norm(old[2]), torch.nn.utils.parametrizations.weight_norm(new[2])
    script = torch.jit.script(linear.module())
    methods = {"export": program.module(), "program": program, "script": script, "new": new}
    config = {"dataset": "digits", "corruptions": {"clean": "none"}}
    cells = corruptbench.run(config, methods, jobs=1, quiet=True)
    assert cells.accuracy.tolist() == [round(linear.accuracy, 2)] * 4
    assert (answer(old).labels == answer(new).labels).all()
    assert script.training and new[1].training


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_an_export_with_instance_norm_is_in_evaluation_mode(linear, tmp_path):
    torch = pytest.importorskip("torch")
    norms = torch.nn.InstanceNorm2d(1), torch.nn.InstanceNorm2d(1, track_running_stats=True)
    module = torch.nn.Sequential(*norms, linear.module()).eval()
    program = torch.export.export(module, (torch.zeros(7, 1, 8, 8),))
    for saved in program, program.run_decompositions():
        torch.export.save(saved, tmp_path / "net.pt2")
        found = answer(Torch(path=tmp_path / "net.pt2")).labels
        assert found.tolist() == module(torch.tensor(PIXELS)).argmax(1).tolist()


@pytest.mark.parametrize(
    ("processor", "resize", "crop"),
    [
        ({"size": 224, "crop_pct": 0.875}, 256, (224, 224)),
        ({"size": {"shortest_edge": 384}, "crop_pct": 0.875}, (384, 384), None),
        ({"size": 224}, (224, 224), None),
        (
            {"size": {"height": 32, "width": 48}, "crop_size": 24, "do_center_crop": False},
            (32, 48),
            None,
        ),
        (
            {"size": {"shortest_edge": 256}, "crop_size": {"height": 224, "width": 224}},
            256,
            (224, 224),
        ),
    ],
)
def test_a_hub_model_states_its_processors_sizes(tmp_path, processor, resize, crop):
    pytest.importorskip("transformers")
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(processor))
    (tmp_path / "config.json").touch(), (tmp_path / "model.safetensors").touch()
    assert HuggingFace(name=str(tmp_path)).stated_input(DIGITS) == Input(resize, crop, 3)
