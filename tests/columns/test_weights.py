from pathlib import Path

import pytest

from corruptbench.columns.networks.base import NetworkFile
from corruptbench.columns.networks.state_dict import load_state
from corruptbench.errors import InputError

torch = pytest.importorskip("torch")

BUILD = """\
import torch

def untrained():
    return torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Dropout(0.9), torch.nn.Linear(64, 10))

def build():
    net = untrained()
    net.load_state_dict(torch.load("runs/last" + ".pt"))
    return net
"""


def test_new_weights_give_new_cells(table, linear):
    Path("mine.py").write_text(BUILD.split("def build")[0])
    Path("loads.py").write_text(BUILD)
    Path("runs").mkdir()
    columns = [
        "Given: {kind: torch, model: 'mine:untrained', weights: runs/last.pt}",
        "Unlisted: {kind: torch, model: 'loads:build'}",
    ]
    for sign in (1, -1):
        torch.save({k: sign * v for k, v in linear.module().state_dict().items()}, "runs/last.pt")
        found = table(columns).accuracy
        assert found["clean", "Given"] == found["clean", "Unlisted"]
        assert (found["clean", "Given"] > 90) == (sign == 1)


@pytest.mark.parametrize("form", ["plain", "safetensors", "checkpoint", "parallel"])
def test_weights_as_training_scripts_save_them(tmp_path, form):
    from safetensors.torch import save_file

    trained, fresh, path = torch.nn.Linear(2, 2), torch.nn.Linear(2, 2), tmp_path / f"net.{form}"
    state = (torch.nn.DataParallel(trained) if form == "parallel" else trained).state_dict()
    save = save_file if form == "safetensors" else torch.save
    save({"epoch": 9, "state_dict": state} if form == "checkpoint" else state, path)
    load_state(fresh, NetworkFile.read(path))
    assert torch.equal(fresh.weight, trained.weight)


@pytest.mark.parametrize(
    ("saved", "message"),
    [({"weight": torch.eye(2)}, 'Missing key.*"bias"'), (torch.nn.Linear(2, 2), "state_dict()")],
)
def test_weights_that_do_not_fit_are_refused(tmp_path, saved, message):
    torch.save(saved, tmp_path / "net.pt")
    with pytest.raises(InputError, match=message):
        load_state(torch.nn.Linear(2, 2), NetworkFile.read(tmp_path / "net.pt"))
