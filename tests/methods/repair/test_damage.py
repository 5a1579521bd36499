import ast
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import fft, ndimage

from corruptbench.methods import repair
from corruptbench.methods.repair import damage
from corruptbench.methods.repair.damage import KINDS, damaged, digital, fields
from corruptbench.methods.repair.examples import Examples
from corruptbench.methods.repair.part import RepairPart
from corruptbench.plugins.footprint import imported_names

EVERY_KIND = [kind for kinds in KINDS.values() for kind in kinds]
sides, seeds = st.integers(8, 40), st.integers(0, 2**32)


def picture(*shape):
    return np.random.default_rng(0).integers(30, 226, shape).astype(np.float32) / 255


@pytest.mark.parametrize("kind", EVERY_KIND)
@given(sides, sides, st.sampled_from([1, 3]), st.floats(1, 3), seeds)
def test_a_kind_takes_any_image_and_leaves_it_untouched(kind, height, width, channels, reach, seed):
    image = picture(height, width, channels)
    found = kind(image, np.random.default_rng(seed), reach)
    assert np.atleast_3d(found).shape == image.shape and np.isfinite(found).all()
    assert np.array_equal(image, picture(height, width, channels))


@pytest.mark.parametrize("kind", EVERY_KIND)
def test_a_kind_does_damage(kind):
    image, rng = picture(32, 32, 3), np.random.default_rng(0)
    assert np.median([np.abs(kind(image, rng, 1.0) - image).max() for _ in range(9)]) > 0.03


def test_copies_have_8_bits_and_some_are_clean():
    image, rng = picture(16, 16, 3), np.random.default_rng(0)
    copies = np.array([damaged(image, KINDS, rng, 1.0) for _ in range(300)])
    assert np.isin(copies, np.arange(256, dtype=np.float32) / 255).all()
    assert 0.1 < (copies == image).all(axis=(1, 2, 3)).mean() < 0.25


@pytest.mark.parametrize("family", KINDS)
def test_a_family_that_is_left_out_is_never_drawn(family, monkeypatch):
    drawn = set()
    spies = {name: {lambda x, *_, name=name: drawn.add(name) or x: 1} for name in KINDS}
    monkeypatch.setattr(damage, "KINDS", spies)
    part = RepairPart(leave_out=family)
    Examples(picture(2, 8, 8, 1), part.families, np.random.default_rng(0)).batch()
    assert drawn == part.families == KINDS.keys() - {family}


def test_nothing_comes_from_a_benchmark_or_a_classifier():
    sources = Path(repair.__file__).parent.rglob("*.py")
    names = {name for source in sources for name in imported_names(ast.parse(source.read_bytes()))}
    barred = "corruptbench.corruptions", "corruptbench.columns", "corruptbench.io.downloads", "PIL"
    assert "cv2" in names and not [name for name in names if name.startswith(barred)]


@given(st.floats(1.5, 27), seeds)
def test_a_path_blurs_without_shifting(length, seed):
    kernel = fields.path_kernel(np.random.default_rng(seed), length)
    assert kernel.sum() == pytest.approx(1, abs=1e-5)
    assert ndimage.center_of_mass(kernel) == pytest.approx([len(kernel) // 2] * 2, abs=0.05)


def test_block_coding_agrees_with_a_loop_over_the_blocks():
    plane, steps = picture(8, 12).astype(float), 0.1 + picture(4, 4)
    found = digital._quantised(plane, steps)
    for top, left in np.ndindex(2, 3):
        block = np.s_[4 * top : 4 * top + 4, 4 * left : 4 * left + 4]
        rounded = np.rint(fft.dctn(plane[block], norm="ortho") / steps) * steps
        assert found[block] == pytest.approx(fft.idctn(rounded, norm="ortho"))


@pytest.mark.parametrize(
    ("shape", "side"), [((9, 30, 1), 8), ((32, 32, 3), 32), ((200, 230, 3), 64)]
)
def test_a_batch_has_as_many_pixels_whatever_the_images(shape, side):
    copies, clean = Examples(2 * picture(2, *shape) - 1, KINDS, np.random.default_rng(0)).batch()
    assert copies.shape == clean.shape == (16384 // side**2, shape[2], side, side)
