"""What each kind draws."""

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from corruptbench.corruptions.baboon import Baboon
from corruptbench.corruptions.base import Compose
from corruptbench.corruptions.camera import Blur, Brightness, Contrast, Shift
from corruptbench.corruptions.lines import DeadRows, Scribbles, Stripes
from corruptbench.corruptions.noise import Gaussian, Impulse, RandomImpulse, RandomPixels
from corruptbench.corruptions.occlusion import Block, Blocks, Mesh, Patch
from corruptbench.corruptions.warps import Affine, Rotate, Scale
from corruptbench.io.downloads import Downloader


def grey(count=300, height=32, width=32):
    return np.zeros((count, height, width), np.float32)


def draw(corruption, images):
    return corruption(images, np.random.default_rng(0))


@pytest.mark.parametrize("rate", [0, 0.3, 0.5, 1])
def test_impulse_strikes_at_its_rate_half_black_and_half_white(rate):
    images, mask = draw(Impulse(rate), grey())
    assert mask.mean() == pytest.approx(rate, abs=0.005)
    assert (images == -1).mean() == pytest.approx(rate / 2, abs=0.005)
    assert (images == 1).mean() == pytest.approx(rate / 2, abs=0.005)


def test_impulse_marks_a_pixel_overwritten_with_its_own_value():
    images, mask = draw(Impulse(0.4), grey() - 1)
    assert (images[mask] == -1).mean() == pytest.approx(0.5, abs=0.01)


def test_random_impulse_is_uniform():
    images, mask = draw(RandomImpulse(0.4), grey())
    assert mask.mean() == pytest.approx(0.4, abs=0.005)
    assert np.quantile(images[mask], [0, 0.25, 0.5, 1]) == pytest.approx([-1, -0.5, 0, 1], abs=0.02)


def test_gaussian_has_its_deviation():
    assert draw(Gaussian(0.2), grey()).images.std() == pytest.approx(0.2, rel=0.01)


@pytest.mark.parametrize(
    ("height", "tops", "thickness"), [(32, {3, 12, 22}, 8), (40, {4, 15, 28}, 10)]
)
def test_block_is_one_of_three_bands_in_one_grey(height, tops, thickness):
    images, masks = draw(Block(), grey(60, height))
    assert set(masks[:, :, 0].argmax(axis=1)) == tops
    for image, mask in zip(images, masks, strict=True):
        top = mask[:, 0].argmax()
        assert mask[top : top + thickness].all() and mask.sum() == thickness * 32
        assert np.ptp(image[mask]) == 0
    assert len(np.unique(images[masks])) == 60


def test_mesh_is_fixed_and_hides_23_percent():
    images, masks = draw(Mesh(), grey(20))
    assert (masks == masks[0]).all()
    assert masks.mean() == 1 - (7 / 8) ** 2
    assert (np.ptp(images[:, masks[0]], axis=1) == 0).all()


def test_one_of_blocks_is_a_whole_rectangle_that_reaches_every_corner():
    _, masks = draw(Blocks(0.25, count=1), grey(2000, 8, 12))
    assert (masks.any(axis=2).sum(axis=1) == 4).all() and (masks.sum(axis=(1, 2)) == 24).all()
    assert masks.any(axis=0).all()


def test_blocks_have_a_grey_each():
    images, masks = draw(Blocks(0.25, count=3), grey())
    assert np.median([len(np.unique(i[m])) for i, m in zip(images, masks, strict=True)]) == 3
    assert 0.2 < masks.mean() <= 0.25


def test_patch_is_an_unbroken_piece_of_another_image():
    codes = np.arange(30 * 8 * 8).reshape(30, 8, 8)
    images, masks = draw(Patch(0.25), (codes / 2048).astype(np.float32))
    for index, (image, mask) in enumerate(zip(images, masks, strict=True)):
        piece = np.rint(image[mask] * 2048).reshape(4, 4)
        donor, top, left = np.unravel_index(int(piece[0, 0]), codes.shape)
        assert donor != index
        assert np.array_equal(piece, codes[donor, top : top + 4, left : left + 4])


@pytest.mark.parametrize("cover", [0.1, 0.4])
def test_stripes_hide_their_share(cover):
    assert draw(Stripes(cover), grey()).mask.mean() == pytest.approx(cover, abs=0.005)


@pytest.mark.parametrize("kind", [Stripes, DeadRows, Patch, Block, RandomImpulse])
def test_full_severity_hides_everything(kind):
    assert draw(kind(1.0), grey()).mask.all()


def test_dead_rows_are_whole_rows_of_black_or_white():
    images, masks = draw(DeadRows(0.3), grey())
    assert (images == images[:, :, :1]).all()
    assert set(np.unique(images[masks])) == {-1, 1}
    assert masks.mean() == pytest.approx(0.3, abs=0.02)


@pytest.mark.parametrize("side", [8, 16, 64])
def test_a_scribble_is_one_unbroken_stroke(side):
    _, masks = draw(Scribbles(1), grey(100, side, side))
    assert {ndimage.label(mask, np.ones((3, 3)))[1] for mask in masks} == {1}


def test_blur_spreads_a_point_by_sigma_within_its_own_image():
    images = grey(2, 21, 21)
    images[0, 10, 10] = 1
    blurred = draw(Blur(1.5), images).images
    assert blurred[0].sum(axis=0) @ np.arange(-10, 11) ** 2 == pytest.approx(1.5**2, rel=0.01)
    assert not blurred[1].any()


def test_brightness_moves_whole_images_either_way_and_clips():
    images = draw(Brightness(0.75), grey(50) + 0.5).images
    assert set(np.unique(images)) == {-0.25, 1}
    assert (np.ptp(images, axis=(1, 2)) == 0).all()


def test_contrast_keeps_each_mean_and_scales_the_spread():
    images = np.random.default_rng(1).uniform(-1, 0.5, (5, 8, 8))
    faded = draw(Contrast(0.75), images).images
    assert faded.mean(axis=(1, 2)) == pytest.approx(images.mean(axis=(1, 2)), abs=1e-6)
    assert faded.std(axis=(1, 2)) == pytest.approx(images.std(axis=(1, 2)) / 4, abs=1e-6)


def test_shift_goes_in_eight_directions_and_never_wraps():
    images = grey(200, 9, 9)
    images[:, 4, 4], images[:, 0] = 1, -1
    shifted = draw(Shift(2), images).images
    places = {(row - 4, column - 4) for _, row, column in np.argwhere(shifted == 1)}
    assert places == {(a, b) for a in (-2, 0, 2) for b in (-2, 0, 2)} - {(0, 0)}
    assert (shifted[:, -2:] != -1).all()


def test_compose_applies_steps_in_order_and_unites_their_masks():
    rng = np.random.default_rng(0)
    first = Block()(grey(), rng)
    second = Impulse()(first.images, rng)
    images, mask = draw(Compose((Block(), Impulse())), grey())
    assert np.array_equal(images, second.images)
    assert np.array_equal(mask, first.mask | second.mask)


def test_compose_is_random_if_any_step_is():
    assert Compose((Blur(), Impulse())).random
    assert not Compose((Blur(), Contrast())).random


def test_random_pixels_strikes_exactly_its_share_of_each_image():
    images, mask = draw(RandomPixels(0.7), grey(50, 96, 84))
    assert set(mask.sum(axis=(1, 2))) == {round(0.7 * 96 * 84)}
    assert np.quantile(images[mask], [0, 0.25, 1]) == pytest.approx([-1, -0.5, 1], abs=0.01)


def test_the_baboon_is_whole_and_anywhere_inside(mirror, home):
    baboon = Baboon(0.5).prepare(Downloader(home).fetch)
    images, mask = draw(baboon, grey(200, 96, 84))
    square = np.asarray(Image.open(mirror / "yaleb/baboon.tif").convert("L").resize((63, 63)))
    assert np.abs(images[mask].reshape(200, 63, 63) - (square / 127.5 - 1)).max() < 1e-6
    assert mask.any(axis=0)[[0, -1], 42].all() and mask.any(axis=0)[48, [0, -1]].all()


def spot_after(corruption):
    """Where a spot 10 pixels right of the centre goes, as column + i·row from the centre."""
    rows, columns = np.mgrid[-20:21, -25:26]
    spot = np.exp(-((columns - 10) ** 2 + rows**2) / 4)
    images, _ = draw(corruption, np.tile(spot, (300, 1, 1)))
    return (images * (columns + 1j * rows)).sum(axis=(1, 2)) / images.sum(axis=(1, 2))


def test_rotate_turns_about_the_centre_up_to_its_angle():
    places = spot_after(Rotate(30))
    assert np.abs(places) == pytest.approx(10, abs=0.05)
    assert np.quantile(np.angle(places, deg=True), [0, 0.5, 1]) == pytest.approx(
        [-30, 0, 30], abs=3
    )


def test_scale_grows_and_shrinks_alike():
    places = spot_after(Scale(0.5))
    assert places.imag == pytest.approx(0, abs=0.05)
    assert np.quantile(places.real, [0, 0.5, 1]) == pytest.approx([10 / 1.5, 10, 15], abs=0.4)


def test_affine_shifts_by_a_share_of_each_side():
    moves = spot_after(Affine(strength=2, degrees=0, change=0, shear=0, shift=0.05)) - 10
    assert [abs(moves.real).max(), abs(moves.imag).max()] == pytest.approx([5.1, 4.1], abs=0.1)
