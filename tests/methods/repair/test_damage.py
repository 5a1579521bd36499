import ast
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import fft, ndimage

from corruptbench.methods import repair
from corruptbench.methods.repair import damage
from corruptbench.methods.repair.damage import EVERY_KIND, KINDS, SHAPES, covers, digital, fields
from corruptbench.methods.repair.examples import Examples
from corruptbench.methods.repair.network import RESTORER
from corruptbench.methods.repair.stages import PRETRAINING, user_stages
from corruptbench.plugins.footprint import imported_names

sides, seeds = st.integers(8, 40), st.integers(0, 2**32)


def picture(*shape):
    return np.random.default_rng(0).integers(30, 226, shape).astype(np.float32) / 255


@pytest.mark.parametrize("kind", EVERY_KIND)
@given(sides, sides, st.floats(1, 6), seeds)
def test_a_kind_takes_any_image_and_leaves_it_untouched(kind, height, width, reach, seed):
    image = picture(height, width, 3)
    found = kind(image, np.random.default_rng(seed), reach)
    assert found.shape == image.shape and np.isfinite(found).all()
    assert np.array_equal(image, picture(height, width, 3))


@pytest.mark.parametrize("kind", EVERY_KIND)
def test_a_kind_does_damage(kind):
    image, rng = picture(32, 32, 3), np.random.default_rng(0)
    assert np.median([np.abs(kind(image, rng, 1.0) - image).max() for _ in range(9)]) > 0.03


@pytest.mark.parametrize("shape", [*SHAPES, None])
@given(sides, st.floats(1, 6), seeds)
def test_an_occluders_mask_is_where_pixels_change(shape, side, reach, seed):
    image, rng = picture(side, side, 3), np.random.default_rng(seed)
    found, mask = damage.overwritten(image, {shape: 1} if shape else {}, not shape, rng, reach)
    assert mask.shape == image.shape[:2] and mask.dtype == bool
    assert np.abs(found - image)[~mask].max(initial=0) < 0.11  # the faint rim of a soft edge


@pytest.mark.parametrize("shape", SHAPES)
def test_a_shape_hides_a_part(shape):
    rng = np.random.default_rng(0)
    assert 0.03 < np.mean([shape((96, 96), rng, 5.0).astype(bool) for _ in range(12)]) < 0.5


def examples(stage, *shape):
    return Examples(2 * picture(2, *shape) - 1, np.arange(2), stage, np.random.default_rng(0))


def test_copies_have_8_bits_and_some_are_clean():
    copies, clean, *_ = examples(user_stages(1, None)[1], 12, 12, 3).batch()
    assert np.abs(127.5 * (copies + 1) - np.rint(127.5 * (copies + 1))).max() < 1e-3
    assert 0.05 < (copies == clean).all(axis=(1, 2, 3)).mean() < 0.25


@pytest.mark.parametrize("family", damage.FAMILIES)
def test_a_family_that_is_left_out_is_never_drawn(family, monkeypatch):
    drawn = set()
    spies = {name: {lambda x, *_, name=name: drawn.add(name) or x: 1} for name in KINDS}
    monkeypatch.setattr(damage, "KINDS", spies)
    monkeypatch.setattr(covers, "painted", lambda x, *_: drawn.add("occlusion") or (x, x[..., 0]))
    monkeypatch.setattr(covers, "impulses", lambda x, _: drawn.add("noise") or (x, x[..., 0]))
    for stage in user_stages(1, family):
        examples(replace(stage, pixels=8000), 8, 8, 1).batch()
    assert drawn == set(damage.FAMILIES) - {family}


def test_the_first_finder_meets_no_text_and_no_grid(monkeypatch):
    drawn = set()
    monkeypatch.setattr(damage, "one_of", lambda odds, _: drawn.update(odds) or next(iter(odds)))
    examples(next(stage for stage in PRETRAINING if stage.finds), 40, 40, 3).batch()
    assert SHAPES.keys() - drawn == {covers.text, covers.grid}


def test_nothing_comes_from_a_benchmark_or_a_column():
    sources = Path(repair.__file__).parent.rglob("*.py")
    names = {name for source in sources for name in imported_names(ast.parse(source.read_bytes()))}
    barred = "corruptbench.corruptions", "corruptbench.columns", "corruptbench.io.downloads"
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
    ("shape", "side"), [((9, 30, 1), 8), ((32, 32, 3), 32), ((150, 230, 3), 96)]
)
def test_a_batch_has_as_many_pixels_unless_the_images_are_tiny(shape, side):
    copies, clean, mask, kinds, size = examples(user_stages(1, None)[0], *shape).batch()
    assert copies.shape == clean.shape == (min(32768 // side**2, 96), 3, side, side)
    assert mask.shape == (len(clean), 1, side, side) and size == shape[0]
    assert kinds.shape == (len(clean), RESTORER.kinds)
