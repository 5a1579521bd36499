import hashlib
import os
import signal
from pathlib import Path

import numpy as np
import pytest

from corruptbench.corruptions.drawing import Draw, damage
from corruptbench.corruptions.noise import Impulse
from corruptbench.datasets.digits import Digits


def test_each_stage_adds_its_own_entries_and_shared_parts_train_once(cli, config, entries):
    cli("corrupt", config)
    assert not entries()
    cli("train-prior", config)
    assert (len(entries("parts")), len(entries("predictions"))) == (2, 0)
    before = entries()
    assert f"run `corruptbench infer {config}`" in cli("report", config, code=2).stderr
    assert entries() == before
    cli("infer", config)
    assert len(entries("predictions")) == 3 * 3 * 2  # columns, draws, chunks
    assert "6 cells" in cli("report", config).stdout.splitlines()[-1]
    assert Path("results/small/cells.csv").exists()


def test_only_what_changed_is_computed_again(cli, config, entries):
    cli("infer", config)
    before, parts = entries(), entries("parts")
    lines = config.read_text().replace("noise:", "salt:").replace("small", "other").splitlines()
    config.write_text("\n".join([*lines[:-2], lines[-1], lines[-2], "title: New"]))
    cli("infer", config, "--jobs", 1)
    assert entries() == before
    cli("infer", config, "--set", "methods.VB.pruning=0.9")
    assert (len(entries()), entries("parts")) == (len(before) + 6, parts)
    cli("train-prior", config, "--set", "methods.VB.components=2")
    assert len(entries("parts")) == len(parts) + 1


def test_a_corrupted_set_is_pinned():
    clean = Digits().load({}).test.read()
    images, mask = damage(Impulse(0.4), clean, np.arange(len(clean)), Draw(0, "test", 1))
    assert hashlib.sha256(images.tobytes() + mask.tobytes()).hexdigest()[:16] == "b47a0326d91b054e"


def test_empty_caches_and_any_jobs_give_the_same_predictions(
    cli, config, home, predictions, monkeypatch
):
    cli("infer", config, "--jobs", 1)
    monkeypatch.setenv("CORRUPTBENCH_HOME", str(home / "second"))
    cli("infer", config, "--jobs", 3)
    assert predictions(home / "second") == predictions(home) != {}


def test_a_filtered_run_writes_only_where_it_is_told(cli, config):
    table = cli("run", config, "--method", "SVM", "--corruption", "noise").stdout
    assert "SVM" in table and "GMM" not in table and "clean" not in table
    assert not Path("results").exists()
    cli("run", config, "--method", "SVM", "--out", "here")
    assert Path("here/table.csv").read_text().startswith("corruption,SVM\n")
    assert "did you mean 'SVM'" in cli("run", config, "--method", "svm", code=2).stderr


def test_damaged_entries_are_reported_and_computed_again(cli, config, home, entries, predictions):
    cli("infer", config)
    before = predictions(home)
    for path in entries():
        path.write_bytes(path.read_bytes()[:-100])
    assert "is damaged" in cli("infer", config).stderr
    assert predictions(home) == before


def test_augmenting_trains_on_the_damage(cli, config):
    told = "methods.Told={kind: svm, penalty: 10, gamma: 0.02, augment: {kind: impulse}}"
    cli("run", config, "--set", told, "--method", "SVM", "--method", "Told", "--out", "out")
    _, plain, augmented = Path("out/table.csv").read_text().splitlines()[2].split(",")
    assert float(augmented) > float(plain) + 5


@pytest.mark.slow
@pytest.mark.parametrize(
    ("shelf", "stop"),
    [
        ("parts", signal.SIGKILL),
        ("predictions", signal.SIGKILL),
        ("predictions", signal.SIGINT),
    ],
)
def test_a_stopped_run_resumes_to_the_same_table(
    cli, config, home, entries, predictions, start, wait_until, monkeypatch, shelf, stop
):
    config.write_text(config.read_text().replace("repeats: 2", "repeats: 12"))
    run = start("corruptbench", "run", config, "--quiet", start_new_session=True)
    wait_until(lambda: entries(shelf))
    os.killpg(run.pid, stop) if stop == signal.SIGINT else run.kill()
    output = run.communicate(timeout=60)[0]  # returns only once the workers have gone too
    assert run.returncode in (130, -signal.SIGKILL) and "Traceback" not in output
    finished = entries()
    cli("infer", config)
    assert finished.items() < entries().items()
    monkeypatch.setenv("CORRUPTBENCH_HOME", str(home / "second"))
    cli("infer", config)
    assert predictions(home / "second") == predictions(home)


def test_two_runs_share_one_cache(cli, config, home, start, monkeypatch):
    runs = [start("corruptbench", "run", config, "--quiet", "--out", name) for name in "ab"]
    assert [(run.communicate(), run.returncode)[1] for run in runs] == [0, 0]
    monkeypatch.setenv("CORRUPTBENCH_HOME", str(home / "second"))
    cli("run", config, "--out", "c")
    assert len({Path(name, "table.csv").read_text() for name in "abc"}) == 1


def test_pruning_spares_what_it_is_told_to(cli, config, entries):
    cli("infer", config)
    kept = entries()
    cli("infer", config, "--set", "seed=1")
    assert "total" in cli("cache").stdout
    cli("cache", "prune", code=2)
    assert "deleted 0 files" in cli("cache", "prune", "--older-than", 1).stdout
    cli("cache", "prune", "--keep", config)
    assert entries() == kept
    cli("cache", "prune", "--all")
    assert entries() == {}
