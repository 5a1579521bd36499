"""TENT as a column, beside a plain loop over the same batches, on one thread."""

import copy

import numpy as np
import torch

from benchmarks.measuring import seconds_in_turns, show
from corruptbench.engine import work
from corruptbench.engine.request import Request
from corruptbench.engine.session import open_stages
from corruptbench.images import Array

MEAN, STD = (torch.tensor(v).view(3, 1, 1) for v in ([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]))


def plain_tent(network: torch.nn.Module, batches: tuple[torch.Tensor, ...]) -> Array:
    network = copy.deepcopy(network).train().requires_grad_(False)
    norms = [m.requires_grad_() for m in network.modules() if isinstance(m, torch.nn.BatchNorm2d)]
    optimiser, labels = torch.optim.Adam([p for m in norms for p in m.parameters()], 1e-3), []
    for batch in batches:
        logits = network((batch - MEAN) / STD)
        (-(logits.softmax(1) * logits.log_softmax(1)).sum(1).mean()).backward()
        optimiser.step()
        optimiser.zero_grad()
        labels.append(logits.argmax(1))
    return torch.cat(labels).numpy()


def main() -> None:
    torch.set_num_threads(1)
    request = Request("adaptation", methods=("TENT",), corruptions=("gaussian_noise 5",), jobs=1)
    with open_stages(request) as stages:
        [run] = stages.plan.runs(stages.plan.config.columns[0])
        [episode], column = run.episodes.values(), run.model.column
    script = episode.script()
    order = np.concatenate([stretch.places for stretch in script.stretches])
    pixels = (episode.visits[0].row.read(0, order).images + 1) / 2
    batches = torch.from_numpy(pixels).permute(0, 3, 1, 2).contiguous().split(script.batch)
    network = column.kind.weights.load("cpu").adaptable.module
    same = np.mean(work.predict(column, script).labels[order] == plain_tent(network, batches))
    ours, plain = seconds_in_turns(
        lambda: work.predict(column, script), lambda: plain_tent(network, batches), least=0
    )
    lines = [["the column, with drawing the damage", f"{ours / plain:.2f}", f"{100 * same:.1f}"]]
    show("TENT on 1,000 images", [["", "times the plain loop's time", "same labels, %"], *lines])


if __name__ == "__main__":
    main()
