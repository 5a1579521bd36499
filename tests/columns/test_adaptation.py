"""Networks that adapt, against plain loops; and columns that adapt without saying so."""

import copy
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.datasets import load_digits
from torch import nn

import corruptbench
from corruptbench.columns.adaptation.batch_statistics import BatchStatistics
from corruptbench.config.load import load_config
from corruptbench.errors import InputError

MINE = """\
import os
import numpy as np
import torch
from torch import nn

def build():
    return nn.Sequential(
        nn.Conv2d(1, 6, 3), nn.BatchNorm2d(6), nn.ReLU(), nn.Flatten(), nn.Dropout(0.1),
        nn.Linear(216, 24), nn.BatchNorm1d(24), nn.ReLU(), nn.Linear(24, 10),
    )

class Recording:
    def __init__(self, module):
        self.module = module
        self.write(None)

    def __call__(self, pixels):
        self.write(pixels.numpy())
        return self.module(pixels)

    def write(self, batch):
        with open(os.environ["BATCHES"], "ab") as log:
            np.save(log, np.empty(0) if batch is None else batch)

class Drifting:
    def __init__(self, module, pace=0.3):
        self.module, self.pace, self.bias = module, pace, 0

    def __call__(self, pixels):
        logits = self.module(pixels).detach()
        self.bias = self.bias + self.pace * (torch.randn(10) - logits.mean(0))
        return logits + self.bias
"""
NET = "kind: torch, model: 'mine:build', weights: w.pt"
ROWS = """\
dataset: {kind: digits, test_limit: 90}
corruptions:
  clean: none
  noise: {kind: gaussian, sigma: 0.6}
  dim: {kind: contrast}
"""
DIGITS = load_digits()
IS_TEST = np.arange(len(DIGITS.target)) % 3 == 2
PIXELS = torch.tensor(DIGITS.images[:, None] / 16).float()


@pytest.fixture(scope="module")
def trained():
    exec(MINE, scope := {})
    torch.manual_seed(0)
    net = scope["build"]()
    optimiser = torch.optim.Adam(net.parameters(), 0.02)
    for _ in range(30):
        optimiser.zero_grad()
        logits = net(PIXELS[~IS_TEST][:400])
        nn.functional.cross_entropy(logits, torch.tensor(DIGITS.target[~IS_TEST][:400])).backward()
        optimiser.step()
    return net.eval()


@pytest.fixture
def run(cli, trained, tmp_path, monkeypatch):
    """Each image's answers, by column, row and index."""
    Path("mine.py").write_text(MINE), torch.save(trained.state_dict(), "w.pt")
    monkeypatch.setenv("BATCHES", str(tmp_path / "batches"))

    def run(columns, *options, rest=ROWS, code=0):
        methods = "".join(f"  {label}: {{{NET}, {more}}}\n" for label, more in columns.items())
        Path("t.yaml").write_text(f"{rest}methods:\n{methods}")
        result = cli("run", "t.yaml", "--out", "out", "--jobs", 1, *options, code=code)
        if code:
            return result.stderr
        index = ["method", "corruption", "index"]
        return pd.read_csv("out/predictions.csv.gz", index_col=index).sort_index()

    return run


def episodes():
    """The batches that `Recording` got after each start."""
    found = []
    with Path("batches").open("rb") as log:
        while log.peek():
            found[-1].append(batch) if (batch := np.load(log)).size else found.append([])
    Path("batches").unlink()
    return [batches for batches in found if batches]


def indices_of(batches):
    """Among the clean test images."""
    given = np.concatenate(batches).reshape(-1, 1, 64)
    return np.abs(given - PIXELS[IS_TEST].numpy().reshape(-1, 64)).sum(axis=2).argmin(axis=1)


@pytest.mark.parametrize("kind", ["batch-statistics", "tent"])
def test_the_answers_are_those_of_a_plain_loop(run, trained, kind):
    rest = "dataset: digits\ncorruptions: {clean: none}\nstream: {batch: 40}\n"
    answers = run({"A": f"adapt: {kind}", "Seen": "adapt: 'mine:Recording'"}, rest=rest).loc["A"]
    [batches] = episodes()
    net = copy.deepcopy(trained).requires_grad_(False)
    norms = [layer.train().requires_grad_() for layer in (net[1], net[6])]
    optimiser, wanted = torch.optim.Adam([p for n in norms for p in n.parameters()], 1e-3), []
    for batch in batches:
        wanted.append(probabilities := net(torch.tensor(batch)).softmax(1))
        if kind == "tent":
            optimiser.zero_grad()
            torch.distributions.Categorical(probabilities).entropy().mean().backward()
            optimiser.step()
    best, found = torch.cat(wanted).detach().max(1), answers.loc["clean"].loc[indices_of(batches)]
    assert [len(batch) for batch in batches] == [40] * 14 + [39]
    assert found["label"].tolist() == best.indices.tolist()
    assert found["probability"].to_numpy() == pytest.approx(best.values.numpy(), abs=2e-4)


@pytest.mark.parametrize(("count", "side"), [(3, 4), (1, 1)])
def test_the_prior_weighs_the_training_statistics_as_so_many_images(count, side):
    layer, maps = nn.BatchNorm2d(2, eps=1e-9).eval(), torch.randn(count, 2, side, side)
    layer.running_mean.fill_(2), layer.running_var.fill_(9)
    mean = (16 * 2 + count * maps.mean((0, 2, 3), keepdim=True)) / (16 + count)
    variance = (16 * 9 + count * maps.var((0, 2, 3), keepdim=True, correction=0)) / (16 + count)
    step = BatchStatistics(prior=16).start(nn.Sequential(layer))
    for _ in range(2):
        assert step(maps).numpy() == pytest.approx((maps - mean) / variance.sqrt(), abs=1e-5)


@pytest.mark.parametrize(
    ("stream", "sizes"),
    [
        ("{batch: 50}", [[50, 40]] * 3),
        ("{batch: 50, reset: batch}", [[50], [40]] * 3),
        ("{batch: 50, reset: never}", [[50, 40] * 3]),
        ("{batch: 50, order: mixed}", [[50, 40], [50, 50, 50, 30]]),
        ("{batch: 1}", [[1] * 90] * 3),
    ],
)
def test_the_stream_decides_the_batches_and_the_resets(run, stream, sizes):
    answers = run({"Frozen": "", "A": f"adapt: 'mine:Recording', stream: {stream}"})
    assert [[len(batch) for batch in batches] for batches in episodes()] == sizes
    pd.testing.assert_frame_equal(answers.loc["A"], answers.loc["Frozen"], atol=2e-4)


def test_the_order_is_the_streams_and_each_seeds_own(run):
    rest = "dataset: {kind: digits, test_limit: 90}\ncorruptions: {clean: none}\n"
    run({"A": "adapt: 'mine:Recording'"}, rest=rest + "seeds: 2\n")
    first, second = map(indices_of, episodes())
    assert sorted(first) == sorted(second) != first.tolist() != second.tolist()
    run({"A": "adapt: 'mine:Recording', stream: {order: by-class}"}, rest=rest)
    assert np.count_nonzero(np.diff(DIGITS.target[IS_TEST][indices_of(*episodes())])) == 9


@pytest.mark.parametrize("stream", ["order: mixed", "reset: never", "reset: row"])
def test_a_cell_does_not_depend_on_jobs_or_on_the_rows_asked_for(run, home, monkeypatch, stream):
    columns = {"A": f"adapt: 'mine:Drifting', repair: median, stream: {{batch: 16, {stream}}}"}
    whole = run(columns | {"Frozen": "repair: median"}, "--jobs", 2)
    psnr = pd.read_csv("out/cells.csv").pivot_table("psnr", "corruption", "method")
    assert psnr["A"].tolist() == psnr["Frozen"].tolist()
    assert (whole.loc["A", "label"] != whole.loc["Frozen", "label"]).any()
    monkeypatch.setenv("CORRUPTBENCH_HOME", str(home / "empty"))
    alone = run(columns, "--corruption", "dim")
    pd.testing.assert_frame_equal(alone, whole.loc[alone.index])


def test_the_table_states_each_columns_stream(run):
    run(
        {"A": "adapt: {kind: tent, prior: 16}, stream: {batch: 1}"},
        rest=ROWS + "stream: {order: mixed}\n",
    )
    note = (
        "Adapting by TENT (rate 0.001, with a prior of 16 images), one image at a time, the "
        "corruptions of one severity shuffled together, reset for each severity: A."
    )
    assert note in Path("out/table.md").read_text("utf-8")
    column = json.loads(Path("out/provenance.json").read_text())["config"]["methods"]["A"]
    assert column["stream"] == {"batch": 1, "order": "mixed", "reset": "row"}


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ("{kind: svm, adapt: tent}", "t.yaml:3: methods.A.adapt: only a PyTorch module can adapt"),
        ("{kind: resnet20, adapt: tnt}", "unknown kind 'tnt'.*tent"),
        ("{kind: resnet20, adapt: {kind: tent, rate: 0}}", "adapt.rate: should be greater"),
        ("{kind: resnet20, stream: {batch: 1}}", "add `adapt`"),
        ("{kind: resnet20, adapt: tent, stream: {order: sorted}}", "stream.order: should be"),
        ("{kind: resnet20, adapt: tent, stream: mixed}", "stream: should be a mapping"),
    ],
)
def test_a_bad_setting_is_refused_at_its_line(tmp_path, column, message):
    path = tmp_path / "t.yaml"
    path.write_text(f"dataset: digits\ncorruptions: {{clean: none}}\nmethods: {{A: {column}}}")
    with pytest.raises(InputError, match=message):
        load_config(str(path))


def in_python(caplog, **methods):
    config = {"dataset": {"kind": "digits", "test_limit": 90}, "corruptions": {"clean": "none"}}
    cells = corruptbench.run(config, methods, jobs=1, quiet=True).set_index("method")
    return cells["accuracy"], caplog.text


@pytest.mark.usefixtures("in_empty_folder")
def test_a_live_module_adapts_in_a_copy(trained, linear, caplog):
    before = copy.deepcopy(trained.state_dict())
    accuracy, log = in_python(
        caplog,
        tent={"model": trained, "adapt": "tent", "stream": {"batch": 30}},
        softmax={
            "model": nn.Sequential(trained, nn.Softmax(1)),
            "adapt": "tent",
            "stream": {"batch": 30},
        },
        own={"model": trained, "adapt": lambda module: module},
        training=copy.deepcopy(trained).train(),
        linear={"model": linear.module(), "adapt": "batch-statistics"},
        function={"model": lambda x: x.reshape(-1, 64)[:, :10], "adapt": "tent"},
        shape={"model": trained, "adapt": lambda module: lambda x: module(x)[:1]},
    )
    assert accuracy["tent"] == accuracy["softmax"] > 80 and accuracy["own"] == accuracy["training"]
    assert all(torch.equal(before[name], value) for name, value in trained.state_dict().items())
    assert "training is in training mode, but runs frozen; give it `adapt`" in log
    assert "linear failed: it has nothing to adapt" in log
    assert "function failed: `adapt` needs a PyTorch module" in log
    assert "`adapt` gave the shape (1, 10), not logits of the shape (90, 10)" in log


@pytest.mark.usefixtures("in_empty_folder")
def test_a_column_that_adapts_unannounced_fails_and_names_adapt(trained, linear, caplog):
    def logits(pixels):
        return pixels.reshape(-1, 64) @ linear.weights.T + linear.bias

    def remembering(pixels, mean=[0]):  # noqa: B006
        mean[0] = 0.99 * mean[0] + 0.01 * logits(pixels).mean(axis=0)
        return logits(pixels) - mean[0]

    class Centring:
        def fit(self, pixels, labels):
            self.means = np.array([pixels[labels == n].mean(0) for n in range(10)]) - pixels.mean(0)

        def predict(self, pixels):
            return ((pixels - pixels.mean(0)) @ self.means.T).argmax(axis=1)

    class OwnTent(nn.Sequential):
        def forward(self, pixels):
            (found := super().forward(pixels)).sum().backward()
            return found

    Path("centre.py").write_text(
        "class Centre:\n def transform(self, x): return x - x.mean(0) + .5"
    )
    stateless = copy.deepcopy(trained)
    stateless[1] = nn.BatchNorm2d(6, track_running_stats=False)
    accuracy, log = in_python(
        caplog,
        history=remembering,
        batch=lambda pixels: logits(pixels - pixels.mean(axis=0)),
        norm=stateless.eval(),
        estimator=Centring(),
        gradients=OwnTent(trained),
        stretch=lambda pixels: logits((pixels - pixels.min()) / np.ptp(pixels)),
        masked=lambda pixels: logits(pixels - pixels.mean(axis=0)) - 1e4 * np.eye(10)[9],
        repair={"model": logits, "repair": "centre:Centre"},
        random=lambda pixels: logits(
            pixels + np.random.default_rng().normal(0, 0.05, pixels.shape)
        ),
    )
    assert accuracy.dropna().index.tolist() == ["random"]
    lines = {line.split(" failed: ")[0].split()[-1]: line for line in log.splitlines()}
    assert all("`adapt" in lines[name] for name in accuracy.index.drop("random"))
    assert "the second time" in lines["history"] and "others in the batch" in lines["batch"]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["resnet20", "huggingface"])
def test_a_huge_prior_gives_a_real_networks_frozen_answers(shared, name):
    dataset, network = {"kind": "cifar10", "test_limit": 100}, {"kind": name}
    if name == "huggingface":
        folder = shared / "samples/photos/test"
        dataset = {"kind": "files", "test": folder, "colour": True, "resize": 224, "test_limit": 8}
        network["name"] = "microsoft/resnet-50"
    adapted = network | {"adapt": {"kind": "batch-statistics", "prior": 1e9}}
    config = {"dataset": dataset, "corruptions": {"noise": {"kind": "gaussian", "sigma": 0.1}}}
    cells = corruptbench.run(config, {"A": network, "B": adapted}, jobs=1, quiet=True)
    assert cells["accuracy"].nunique() == 1 and cells["accuracy"][0] > 50
    assert np.ptp(cells["calibration_error"]) < 1e-3
