from functools import cache

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from corruptbench.methods.repair import network
from corruptbench.methods.repair.inference import Restorer
from corruptbench.methods.repair.loss import loss, whitening_filters
from corruptbench.methods.repair.training import TorchOperations, orthogonalised
from corruptbench.methods.repair.weights import Trained


def weights(channels):
    """With no branch near zero, so that a fault in any of them shows."""
    rng = np.random.default_rng(0)
    start = network.initial_weights(channels, rng)
    return start + rng.normal(0, 0.02, len(start)).astype(np.float32)


@cache
def restorer(channels, **settings):
    return Restorer(Trained(network.as_layers(weights(channels), channels)), **settings)


def pictures(*shape):
    """Brighter and rougher to the right, so that no tile is like the whole."""
    ramp = np.linspace(0.1, 1, shape[2])[:, None]
    return (ramp * np.random.default_rng(1).uniform(-0.1, 0.5, shape)).astype(np.float32)


@pytest.mark.parametrize("channels", [1, 3])
def test_onnxruntime_runs_the_network_that_torch_trains(channels):
    images = pictures(3, 16, 24, channels)
    trained = TorchOperations(weights(channels), channels).repaired(images.transpose(0, 3, 1, 2))
    wanted = trained.detach().permute(0, 2, 3, 1).clamp(-1, 1).numpy()
    found, damage = restorer(channels)(images)
    assert found == pytest.approx(wanted, abs=1e-4)
    assert damage == pytest.approx(np.abs(wanted - images).mean(axis=3) / 2, abs=1e-4)
    assert damage.mean() > 0.02


@given(st.integers(1, 30), st.integers(1, 170), st.booleans())
def test_tiles_give_what_the_whole_image_gives(short, long, is_tall):
    image = pictures(1, short, long, 3)
    image = image.transpose(0, 2, 1, 3) if is_tall else image
    tiled, whole = restorer(3, tile=24)(image)[0], restorer(3)(image)[0]
    assert tiled.shape == image.shape and np.abs(tiled - whole).max() < 1e-4


def test_the_margin_holds_all_that_a_pixel_depends_on():
    do = TorchOperations(weights(1), 1)
    stacked = torch.rand(1, 3, 96, 96, generator=torch.manual_seed(0)).requires_grad_()
    summary = torch.ones(1, network.layout(1)["code.in"].before, 1, 1)
    found = network.correction(do, *stacked.split(1, 1)[1:], network.encode(do, stacked), summary)
    found[..., 48:52, 48:52].sum().backward()
    rows = stacked.grad.abs().sum((0, 1, 3)).nonzero()
    reach = max(48 - rows.min(), rows.max() - 51) + 1  # the detail is made from a pixel more
    assert network.MARGIN - 2 * network.MULTIPLE < reach <= network.MARGIN


def test_an_image_is_repaired_alike_in_any_company():
    images = pictures(11, 32, 32, 3) * np.linspace(0, 2, 11, dtype=np.float32)[:, None, None, None]
    alone = np.concatenate([restorer(3)(image[None])[0] for image in images])
    assert np.abs(restorer(3)(images)[0] - alone).max() < 1e-5


def test_the_statistics_show_the_direction_of_a_blur():
    stripes = np.tile(pictures(1, 1, 16, 1)[..., 0], (1, 1, 16, 1))  # constant down each column
    curvature = network.statistics(stripes)[0, 2:-1, 0, 0]
    assert {network._OFFSETS[index] for index in curvature.argsort()[:2]} == {(1, 0), (2, 0)}


def test_the_loss_agrees_with_its_formula():
    repaired, clean = pictures(2, 3, 12, 12)
    filters = whitening_filters(torch.from_numpy(clean[None]))

    def filtered(image):
        patches = np.lib.stride_tricks.sliding_window_view(image, (3, 3), axis=(1, 2))
        return np.einsum("cyxij,fcij->fyx", patches, filters.numpy())

    found, wanted = filtered(repaired), filtered(clean)
    texture = (np.abs(found) - np.abs(wanted)).reshape(16, 2, 5, 2, 5).mean(axis=(2, 4))
    terms = repaired - clean, found - wanted, 3 * texture
    computed = loss(torch.from_numpy(repaired[None]), torch.from_numpy(clean[None]), filters)
    assert computed.item() == pytest.approx(sum(np.abs(term).mean() for term in terms), rel=1e-4)
    covariance = np.cov(wanted.reshape(16, -1))
    assert covariance == pytest.approx(np.diag(covariance.diagonal().clip(0.5, 1)), abs=1e-4)


@pytest.mark.parametrize("shape", [(16, 40), (40, 16)])
def test_orthogonalising_keeps_the_singular_vectors_and_evens_the_values(shape):
    matrix = torch.randn(shape, generator=torch.manual_seed(0))
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    values = (left.T @ orthogonalised(matrix) @ right.T).numpy()
    assert values == pytest.approx(np.diag(values.diagonal().clip(0.65, 1.2)), abs=1e-3)
