"""`corruptbench.corrupt`."""

import re
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from corruptbench import corrupt

KINDS = ["cifar10-c/glass_blur", "mnist-c/zigzag", "impulse", "blur", "affine", "none"]


def levels(*shape):
    return np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("shape", [(2, 9, 12), (3, 9, 12, 1), (3, 9, 12, 3), (0, 9, 12, 3)])
@pytest.mark.parametrize(
    ("dtype", "scale", "stated"),
    [
        ("f2", (0, 1), False),
        ("f4", (0, 1), False),
        ("f8", (0, 1), False),
        (">f4", (-1, 1), True),
        ("f4", (0, 255), True),
        ("u2", (0, 65535), True),
        ("i8", (0, 255), True),
    ],
)
def test_any_type_and_scale_comes_back_with_the_same_damage(kind, shape, dtype, scale, stated):
    black, step = scale[0], (scale[1] - scale[0]) / 255
    images = np.asfortranarray((black + step * levels(*shape)).astype(dtype))
    images.flags.writeable = False
    damaged = corrupt(images, kind, seed=0, scale=scale if stated else None)
    assert (damaged.shape, damaged.dtype) == (shape, images.dtype)
    assert not np.shares_memory(damaged, images)
    expected = corrupt(levels(*shape), kind, seed=0)
    assert expected.dtype == np.uint8
    np.testing.assert_allclose((damaged.astype(float) - black) / step, expected, atol=0.7)


@pytest.mark.parametrize("kind", ["impulse", "mnist-c/impulse_noise"])
def test_pixels_that_were_left_alone_keep_every_bit(kind):
    images = np.random.default_rng(0).random((4, 16, 16))
    damaged = corrupt(images, kind)
    assert ((damaged == images) | (damaged == 0) | (damaged == 1)).all()


def test_seeds_and_settings_may_be_numpys_numbers():
    images = levels(2, 8, 8)
    plain = corrupt(images, "cifar10-c/fog", severity=2, seed=5)
    assert np.array_equal(
        corrupt(images, "cifar10-c/fog", severity=np.int64(2), seed=np.int8(5)), plain
    )
    assert not np.array_equal(corrupt(images, "cifar10-c/fog", severity=2, seed=6), plain)


@pytest.mark.parametrize("kind", ["gaussian", "cifar10-c/gaussian_noise"])
def test_without_a_seed_every_call_draws_afresh(kind):
    images = levels(1, 8, 8)
    assert not np.array_equal(corrupt(images, kind), corrupt(images, kind))
    rng, twin = np.random.default_rng(1), np.random.default_rng(1)
    first, second, again = (corrupt(images, kind, seed=seed) for seed in (rng, rng, twin))
    assert np.array_equal(first, again) and not np.array_equal(first, second)


@pytest.mark.parametrize("mode", ["P", "CMYK", "YCbCr", "HSV", "LAB", "RGBX", "RGB", "L", "1"])
def test_a_pillow_image_counts_as_the_picture_that_it_shows(mode):
    image = Image.fromarray(levels(8, 9, 3)).convert(mode)
    shown = np.asarray(image.convert("L" if mode in ("L", "1") else "RGB"))
    assert np.array_equal(corrupt([image], "blur"), corrupt(shown[None], "blur"))


def test_three_grey_images_can_be_told_from_one_in_colour():
    images = levels(3, 8, 9)
    assert np.array_equal(corrupt(list(images), "blur"), corrupt(images[..., None], "blur")[..., 0])


def test_a_tensor_counts_as_its_array():
    torch = pytest.importorskip("torch")
    images = torch.rand(2, 8, 8, 3, requires_grad=True).bfloat16()
    expected = corrupt(images.detach().float().numpy(), "blur")
    assert np.array_equal(corrupt(images, "blur"), expected)
    with pytest.raises(ValueError, match=re.escape("images.permute(0, 2, 3, 1)")):
        corrupt(images.permute(0, 3, 1, 2), "blur")
    with pytest.raises(ValueError, match=re.escape("images.permute(1, 2, 0)[None]")):
        corrupt(images[0].permute(2, 0, 1), "blur")


def test_it_takes_chains_and_plug_ins(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text("def flip():\n    return lambda x, rng: (-x, None)\n")
    monkeypatch.chdir(tmp_path)
    images, steps = levels(2, 8, 8), ["mine:flip", {"kind": "blur", "sigma": 2}]
    expected = corrupt(255 - images, "blur", sigma=2)
    assert np.array_equal(corrupt(images, "compose", steps=steps), expected)


@pytest.mark.parametrize(
    ("images", "arguments", "message"),
    [
        (levels(32, 32, 3), {}, "not (32, 32, 3); for a single image, pass image[None]"),
        (levels(32, 32, 2), {}, "pass image[None]"),
        (levels(3, 32, 32), {}, "pass images.transpose(1, 2, 0)[None] for the one, or images[..."),
        (list(levels(2, 3, 32, 32)), {}, "pass np.stack(images).transpose(0, 2, 3, 1)"),
        ([levels(8, 8), levels(8, 8) / 255], {}, "such as (8, 8) float64 and (8, 8) uint8"),
        (Image.new("P", (8, 8)), {}, "for a single image, pass [image]"),
        ([Image.new("RGBA", (8, 8))], {}, "mode RGBA has alpha"),
        ([Image.new("PA", (8, 8))], {}, "mode PA has alpha"),
        (levels(32, 32), {}, "pass image[None]"),
        (levels(2, 3, 32, 32), {}, "the channels seem to come first"),
        (levels(2, 32, 32, 4), {}, "with 1 or 3 channels, not (2, 32, 32, 4)"),
        (levels(2, 32, 32) * 1.0, {}, "the pixels run from 0 to 255, but black is taken as 0 and"),
        (levels(2, 32, 32) / 128 - 1, {}, "the pixels run from -1 to"),
        (np.full((1, 8, 8), np.inf), {}, "the pixels run from inf"),
        (levels(2, 8, 8).astype("i4"), {}, "int32 images need scale=(black, white)"),
        (levels(2, 8, 8) > 9, {}, "integers or floats, not bool"),
        (levels(2, 8, 8), {"scale": (0, 4095)}, "both within uint8"),
        (levels(2, 8, 8), {"scale": 255}, "scale should be (black, white), not 255"),
        (levels(2, 8, 8), {"seed": 1.5}, "seed should be a whole number, a Generator or None, not"),
        (levels(2, 8, 8), {"severity": 6}, "severity: should be less than or equal to 5, not 6"),
        (levels(2, 8, 8), {"severty": 1}, "did you mean 'severity'?"),
        (levels(2, 8, 8), {"kind": "cifar10c/fog"}, "did you mean 'cifar10-c/fog'?"),
        (levels(2, 8, 8), {"kind": "fog"}, "as in cifar10-c/fog or imagenet-c/fog or"),
        (levels(2, 8, 8), {"kind": "mnist-c/fog", "severity": 2}, "mnist-c/fog takes no settings"),
    ],
)
def test_bad_input_is_named(images, arguments, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        corrupt(images, **{"kind": "cifar10-c/fog", **arguments})


@pytest.mark.parametrize("channels", [1, 3])
def test_it_gives_the_pixels_of_a_tables_row(cli, tmp_path, channels):
    images = levels(520, 8, 8, channels).squeeze()  # more than a chunk
    np.savez(tmp_path / "set.npz", images=images, labels=np.arange(520) % 2)
    (tmp_path / "my.yaml").write_text(
        "seed: 4\n"
        f"dataset: {{kind: files, train: set.npz, test: set.npz, colour: {channels == 3}}}\n"
        "corruptions: {ours: blocks, public: {kind: cifar10-c/snow, severity: 2}}\n"
        "methods: {NN: nearest-neighbour}\n"
    )
    cli("corrupt", "my.yaml", "--export", "out", "--jobs", 1)
    expected = {
        "ours": corrupt(images, "blocks", seed=4),
        "public": corrupt(images, "cifar10-c/snow", severity=2, seed=4),
    }
    for row, pixels in expected.items():
        assert (
            np.abs(np.load(tmp_path / "out" / row / "arrays.npz")["images"] - pixels).max() < 0.501
        )


def run_script(tmp_path, source, *arguments):
    (tmp_path / "script.py").write_text(source)
    subprocess.run([sys.executable, tmp_path / "script.py", *arguments], check=True, timeout=300)


def test_it_imports_none_of_the_heavy_libraries(tmp_path):
    source = """
import sys, numpy, corruptbench
corruptbench.corrupt(numpy.zeros((1, 8, 8)), "imagenet-c/fog")
assert not {"sklearn", "pandas", "matplotlib", "h5py", "torch"} & set(sys.modules)
"""
    run_script(tmp_path, source)


LOADER = """
import cv2, numpy as np, torch, corruptbench

IMAGES = np.random.default_rng(0).integers(256, size=(4, 400, 400, 3), dtype=np.uint8)
NAMES = ["elastic_transform", "snow", "spatter", "contrast"]

class Damaged(torch.utils.data.Dataset):
    def __len__(self):
        return len(IMAGES)

    def __getitem__(self, index):
        return corruptbench.corrupt(IMAGES[[index]], "imagenet-c/" + NAMES[index], seed=index)[0]

def limit_threads(worker):
    cv2.setNumThreads(1)  # crashes on a pool that was copied by a fork

if __name__ == "__main__":
    cv2.setNumThreads(4)
    expected = np.stack([Damaged()[index] for index in range(4)])  # starts OpenCV's threads
    for start in set(torch.multiprocessing.get_all_start_methods()) & {"fork", "spawn"}:
        loader = torch.utils.data.DataLoader(
            Damaged(), 2, num_workers=2 if start == "fork" else 1, timeout=120,
            multiprocessing_context=start, worker_init_fn=limit_threads,
        )
        assert np.array_equal(torch.cat(list(loader)), expected), start
    assert cv2.getNumThreads() == 4
"""


@pytest.mark.slow
def test_a_data_loaders_workers_give_the_same_pixels_forked_or_spawned(tmp_path):
    pytest.importorskip("torch")
    run_script(tmp_path, LOADER)
