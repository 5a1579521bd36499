from functools import cache

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from corruptbench.methods.repair import cues, fill, network
from corruptbench.methods.repair.inference import Restorer
from corruptbench.methods.repair.loss import photograph_loss, thumbnail_loss, whitening_filters
from corruptbench.methods.repair.optimiser import orthogonalised
from corruptbench.methods.repair.training import TorchOperations
from corruptbench.methods.repair.weights import Trained


def shaken(design):
    """With no branch near zero, so that a fault in any of them shows."""
    rng = np.random.default_rng(0)
    start = network.as_flat(network.untrained(design, rng))
    return network.from_flat(start + rng.normal(0, 0.01, len(start)).astype(np.float32), design)


TRAINED = Trained(shaken(network.RESTORER), [shaken(network.FINDER)])


@cache
def restorer(finds=False, **settings):
    return Restorer(TRAINED if finds else TRAINED._replace(finders=[]), **settings)


def pictures(*shape):
    """Brighter and rougher to the right, so that no tile is like the whole."""
    ramp = np.linspace(0.1, 1, shape[2])[:, None]
    return (ramp * np.random.default_rng(1).uniform(-0.1, 0.5, shape)).astype(np.float32)


def in_torch(trained, images):
    output = TorchOperations(trained).output(images.transpose(0, 3, 1, 2), min(images.shape[1:3]))
    return output[0].detach().permute(0, 2, 3, 1)


def test_onnxruntime_runs_the_networks_that_torch_trains():
    images = pictures(3, 40, 48, 3)
    found, probability = restorer(finds=True)(images)
    wanted = in_torch(TRAINED.finders[0], images).sigmoid()[..., 0].numpy()
    assert probability == pytest.approx(wanted, abs=0.51 / 255)
    hidden = probability > fill.THRESHOLD
    assert 0.05 < hidden.mean() < 0.99
    whole = fill.filled(images, hidden)
    change = in_torch(TRAINED.restorer, whole).numpy()
    assert found == pytest.approx((whole + change).clip(-1, 1), abs=1e-4)
    assert np.abs(change).mean() > 0.01


def test_without_a_finder_the_map_is_the_size_of_the_change():
    found, damage = restorer()(images := pictures(2, 16, 24, 3))
    assert damage == pytest.approx(np.abs(found - images).mean(axis=3) / 2, abs=1e-6)


@given(st.integers(1, 20), st.integers(1, 330), st.booleans())
def test_tiles_give_what_the_whole_image_gives(short, long, is_tall):
    image = pictures(1, short, long, 3)
    image = image.transpose(0, 2, 1, 3) if is_tall else image
    tiled, whole = restorer(tile=72)(image)[0], restorer()(image)[0]
    assert tiled.shape == image.shape and np.abs(tiled - whole).max() < 1e-4
    tiled, whole = restorer(True, tile=72)(image)[1], restorer(True)(image)[1]
    assert np.abs(tiled - whole).max() < 1.1 / 255


@pytest.mark.parametrize("design", [network.RESTORER, network.FINDER])
def test_the_margin_holds_all_that_a_pixel_depends_on(design):
    do = TorchOperations(shaken(design))
    stacked = torch.rand(1, 9, 208, 16, generator=torch.manual_seed(0)).requires_grad_()
    code = torch.ones(1, network.layout(design)["from code"].before, 1, 1)
    found = network.decode(do, *stacked.split(3, 1)[1:], network.encode(do, stacked), code)
    found[..., 96:104, :].sum().backward()
    rows = stacked.grad.abs().sum((0, 1, 3)).nonzero()
    reach = max(96 - rows.min(), rows.max() - 103) + 1  # the detail is made from a pixel more
    assert design.margin - 3 * design.multiple < reach <= design.margin


@given(st.integers(0, 2**32), st.floats(0.05, 0.9))
def test_a_fill_keeps_what_is_trusted_and_takes_nothing_from_what_is_not(seed, share):
    image, hidden = pictures(1, 30, 45, 3), np.random.default_rng(seed).random((1, 30, 45)) < share
    black, white = (fill.filled(np.where(hidden[..., None], v, image), hidden) for v in (-1, 1))
    assert np.array_equal(black[~hidden], image[~hidden])
    assert np.abs(black - white).max() < 0.05
    assert image.min() - 0.03 < black.min() and white.max() < image.max() + 0.03


def test_a_fill_carries_a_slope_under_a_bar():
    slope = np.broadcast_to(np.linspace(-1, 1, 80, dtype="f4")[:, None], (1, 60, 80, 3))
    hidden = np.zeros((1, 60, 80), bool)
    hidden[:, :, 37:43] = True
    found = fill.filled(np.where(hidden[..., None], 1, slope), hidden)
    assert np.abs(found - slope).max() < 0.03


def test_a_region_is_filled_as_the_whole_is():
    image, hidden = pictures(1, 20, 400, 3), np.ones((1, 20, 400), bool)
    hidden[:, :, ::70] = False
    start = 2 * fill.MULTIPLE
    part = fill.filled(image[:, :, start:330], hidden[:, :, start:330])
    whole = fill.filled(image, hidden)[:, :, start:330]
    assert np.abs(part - whole)[:, :, fill.REACH : -fill.REACH].max() < 1e-5


def test_the_colour_table_agrees_with_counting():
    image = np.random.default_rng(0).choice(np.float32([-1, 0.3]), (1, 3, 9, 7))
    (share, edge), *_ = cues.survey([(image, image)], 9, finds=True).colours
    black = (image[0] == -1).all(axis=0)
    steps = np.maximum(
        *(np.abs(np.diff(image[0], 1, a, np.take(image[0], [0], a))) for a in (1, 2))
    )
    assert share[0] == pytest.approx(black.mean()) and share.sum() == pytest.approx(1)
    assert edge[0] == pytest.approx(steps.max(axis=0)[black].sum() / (black.sum() + 4))


def test_an_image_is_repaired_alike_in_any_company():
    images = pictures(11, 32, 32, 3) * np.linspace(0, 2, 11, dtype=np.float32)[:, None, None, None]
    alone = np.concatenate([restorer()(image[None])[0] for image in images])
    assert np.abs(restorer()(images)[0] - alone).max() < 1e-5


def test_the_statistics_show_the_direction_of_a_blur():
    stripes = np.tile(pictures(1, 1, 16, 1)[..., 0], (1, 1, 16, 1))  # constant down each column
    curvature = cues.survey([(stripes, stripes)], 16, False).statistics[0, 2:-2, 0, 0]
    assert {cues.OFFSETS[index] for index in curvature.argsort()[:2]} == {(1, 0), (2, 0)}


def test_the_loss_agrees_with_its_formula():
    repaired, clean = pictures(2, 3, 12, 12)
    filters = whitening_filters([torch.from_numpy(clean[None])])

    def filtered(image):
        patches = np.lib.stride_tricks.sliding_window_view(image, (3, 3), axis=(1, 2))
        return np.einsum("cyxij,fcij->fyx", patches, filters.numpy())

    found, wanted = filtered(repaired), filtered(clean)
    texture = (np.abs(found) - np.abs(wanted)).reshape(16, 2, 5, 2, 5).mean(axis=(2, 4))
    terms = repaired - clean, found - wanted, 3 * texture
    computed = thumbnail_loss(
        torch.from_numpy(repaired[None]), torch.from_numpy(clean[None]), filters
    )
    assert computed.item() == pytest.approx(sum(np.abs(term).mean() for term in terms), rel=1e-4)
    covariance = np.cov(wanted.reshape(16, -1))
    assert covariance == pytest.approx(np.diag(covariance.diagonal().clip(0.5, 1)), abs=1e-4)


def test_the_loss_for_photographs_agrees_with_its_formula():
    repaired, clean = pictures(4, 3, 6, 5).reshape(2, 2, 3, 6, 5)
    wanted = sum(
        np.sqrt(np.mean(term**2) + 2e-4) / 2
        for e in repaired - clean
        for term in (e, e[:, 1:] - e[:, :-1], e[..., 1:] - e[..., :-1])
    )
    assert photograph_loss(*map(torch.from_numpy, (repaired, clean))).item() == pytest.approx(
        wanted
    )


@pytest.mark.parametrize("shape", [(16, 40), (40, 16)])
def test_orthogonalising_keeps_the_singular_vectors_and_evens_the_values(shape):
    matrix = torch.randn(shape, generator=torch.manual_seed(0))
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    values = (left.T @ orthogonalised(matrix) @ right.T).numpy()
    assert values == pytest.approx(np.diag(values.diagonal().clip(0.65, 1.2)), abs=1e-3)
