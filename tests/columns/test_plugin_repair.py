from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_digits

import corruptbench
from corruptbench.config.load import load_config
from corruptbench.engine.session import plan_for
from corruptbench.errors import InputError
from corruptbench.store.cache import Cache

CODE = """\
import numpy as np
from scipy.ndimage import median_filter

class Median:
    def __init__(self, side=3):
        self.side = side

    def transform(self, images):
        assert images.ndim == 4 and images.dtype == np.float32
        return median_filter(images, (1, self.side, self.side, 1), mode="nearest")

class Mean:
    def fit(self, images):
        self.mean = images.mean(axis=0)

    def transform(self, images):
        images[:] = self.mean
        return images

class Noisy:
    def transform(self, images):
        return images + np.random.uniform(-0.1, 0.1, images.shape)

class Gives:
    def __init__(self, answer):
        self.answer = answer

    def transform(self, images):
        return eval(self.answer)

def function(images): ...
"""
IMAGES = np.random.default_rng(0).uniform(-1, 1, (2, 4, 4, 1)).astype(np.float32)


@pytest.fixture(autouse=True)
def mine(in_empty_folder):
    Path("mine.py").write_text(CODE)


def config(repair):
    Path("t.yaml").write_text(
        "dataset: digits\ncorruptions: {clean: none}\n"
        f"methods: {{A: {{kind: nearest-neighbour, repair: {repair}}}}}"
    )
    return load_config("t.yaml")


def test_a_plugin_repairs_and_is_fitted_on_the_training_images(home):
    repairs = {"ours": "median", "median": "mine:Median", "mean": "mine:Mean"}
    methods = {name: {"kind": "nearest-neighbour", "repair": r} for name, r in repairs.items()}
    table = {"dataset": "digits", "corruptions": {"clean": "none"}, "methods": methods}
    cells = corruptbench.run(table, out="out", jobs=1, quiet=True).set_index("method")
    measures = ["accuracy", "psnr"]
    assert cells.loc["median", measures].tolist() == cells.loc["ours", measures].tolist()
    digits = load_digits().images / 16
    is_test = np.arange(len(digits)) % 3 == 2
    error = ((digits[is_test] - digits[~is_test].mean(axis=0)) ** 2).mean()
    assert cells.loc["mean", "psnr"] == pytest.approx(-10 * np.log10(error), abs=0.01)
    assert len(Cache(home).contents()["parts"]) == 1  # the classifier's: no pickle is stored
    assert "Behind the repair mine:Mean" in Path("out/table.md").read_text("utf-8")


def test_its_code_and_settings_are_in_the_key(home):
    def key(repair):
        table = config(repair)
        return plan_for(table, Cache(home), False).models(table.columns[0])[0].column.key

    first = key("'mine:Median'")
    assert first == key("{kind: 'mine:Median'}") != key("{kind: 'mine:Median', side: 5}")
    Path("mine.py").write_text(CODE.replace("nearest", "wrap"))
    assert first != key("'mine:Median'")


def test_a_random_repair_repeats_in_any_order():
    repair = config("'mine:Noisy'").columns[0].repair.open()
    first, other, again = (repair(images)[0] - images for images in (IMAGES, -IMAGES, IMAGES))
    assert np.array_equal(first, again) and not np.allclose(first, other, atol=0.05)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ("images.squeeze()", r"the shape \(2, 4, 4\), not .* \(2, 4, 4, 1\)"),
        ("None", "gave a NoneType"),
        ("(images, 1)", "gave a tuple"),
        ("images * 255", "black is 0, and white 1"),
        ("images * 2 - 1", "black is 0, and white 1"),
        ("images * np.nan", "from nan"),
    ],
)
def test_a_wrong_answer_is_named(answer, message):
    repair = config(f"{{kind: 'mine:Gives', answer: '{answer}'}}").columns[0].repair.open()
    with pytest.raises(InputError, match=message):
        repair(IMAGES)


def test_what_is_no_repair_is_refused(cli):
    with pytest.raises(InputError, match="must be a class with `transform"):
        config("'mine:function'").columns[0].repair.open()
    with pytest.raises(InputError, match=r"t\.yaml:3: .*did you mean 'Median'"):
        config("'mine:Medain'")
    config("'mine:Median'")
    assert "is a plug-in" in cli("train-prior", "t.yaml", "--save", "m.h5", code=2).stderr


@pytest.mark.slow
def test_a_cluster_gives_the_local_cells(home, monkeypatch):
    distributed = pytest.importorskip("distributed", reason="needs the [dask] extra")
    methods = {r: {"kind": "nearest-neighbour", "repair": r} for r in ("mine:Mean", "mine:Noisy")}
    table = {"dataset": "digits", "corruptions": {"clean": "none"}, "methods": methods}
    local = corruptbench.run(table, jobs=1, quiet=True)
    monkeypatch.setenv("CORRUPTBENCH_HOME", str(home / "other"))
    loopback = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, **loopback) as cluster:
        remote = corruptbench.run(table, scheduler=cluster.scheduler_address, quiet=True)
    measures = ["accuracy", "psnr"]
    assert local[measures].notna().all(axis=None) and remote[measures].equals(local[measures])
