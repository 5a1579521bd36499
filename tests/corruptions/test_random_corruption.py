"""`corruptbench.RandomCorruption`."""

import multiprocessing
import pickle
import re

import numpy as np
import pytest
from PIL import Image

from corruptbench import RandomCorruption, corrupt

FADE = "cifar10-c/contrast"  # draws nothing, so that `corrupt` says what is right
PICTURE = np.random.default_rng(0).integers(256, size=(12, 10, 3), dtype=np.uint8)
FADED = corrupt(PICTURE[None], FADE, severity=5)[0]


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.mark.parametrize("dtype", ["u1", "f2", "f4", "f8"])
@pytest.mark.parametrize(
    "arranged",
    [
        lambda x: x,
        lambda x: x[..., 0],
        lambda x: x[..., :1],
        lambda x: x.transpose(2, 0, 1),
        lambda x: x.transpose(2, 0, 1)[:1],
    ],
)
def test_an_array_keeps_its_dtype_and_layout(arranged, dtype):
    white = 255 if dtype == "u1" else 1
    image = (arranged(PICTURE) * (white / 255)).astype(dtype)
    image.flags.writeable = False
    damaged = RandomCorruption(FADE, 5)(image)
    assert damaged.dtype == image.dtype and damaged.flags.writeable
    np.testing.assert_allclose(damaged * (255 / white), arranged(FADED), atol=0.2, strict=False)


@pytest.mark.parametrize("dtype", ["uint8", "float32", "bfloat16"])
@pytest.mark.parametrize("axes", [(2, 0, 1), (0, 1, 2)])
def test_a_tensor_keeps_its_dtype_and_layout(torch, dtype, axes):
    step = 1 if dtype == "uint8" else 1 / 255
    image = (torch.tensor(PICTURE).permute(axes) * step).to(getattr(torch, dtype))
    damaged = RandomCorruption(FADE, 5)(image)
    assert (type(damaged), damaged.dtype) == (torch.Tensor, image.dtype)
    np.testing.assert_allclose(damaged.float() / step, FADED.transpose(axes), atol=1.6)


@pytest.mark.parametrize(
    "mode", ["RGB", "RGBA", "RGBX", "P", "PA", "CMYK", "YCbCr", "HSV", "L", "LA"]
)
def test_a_pillow_image_keeps_its_mode_and_alpha(mode):
    image = Image.fromarray(PICTURE).convert(mode)
    if mode.endswith("A"):
        image.putalpha(Image.fromarray(PICTURE[..., 0]))
    damaged = RandomCorruption(FADE, 5)(image)
    assert (damaged.mode, damaged.size) == (mode, image.size)
    expected = corrupt([image.convert("RGB")], FADE, severity=5)[0]
    assert np.abs(np.asarray(damaged.convert("RGB"), int) - expected).mean() < 2
    if mode.endswith("A"):
        assert np.array_equal(damaged.getchannel("A"), PICTURE[..., 0])


def test_sixteen_bits_and_one_bit_keep_their_black_and_white():
    damaged = RandomCorruption(FADE, 5)(Image.fromarray(PICTURE[..., 0] * np.uint16(257)))
    assert damaged.mode == "I;16" and np.array_equal(damaged, FADED[..., 0] * np.uint16(257))
    struck = RandomCorruption({"kind": "impulse", "rate": 1}, seed=0)(Image.new("1", (40, 40)))
    assert struck.mode == "1" and np.mean(struck) == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("shape", [(1, 1), (5, 7, 3), (3, 40, 3), (33, 65, 4)])
def test_a_whole_suite_takes_any_size(shape):
    damage, image = RandomCorruption(["mnist-c", "patch"], seed=0), np.resize(PICTURE, shape)
    assert {damage(image).shape for _ in range(60)} == {shape}


def test_each_kind_and_each_of_its_strengths_is_as_likely():
    kinds = [FADE, {"kind": "contrast", "loss": [0.1, 1]}]
    damage = RandomCorruption(kinds, [1, 3, 5], p=0.75, seed=0)
    _, counts = np.unique([damage(PICTURE).std() for _ in range(1600)], return_counts=True)
    assert counts == pytest.approx([300, 200, 200, 200, 300, 400], abs=55)


def draws(damage, count=4):
    return [damage(PICTURE).tobytes() for _ in range(count)]


def test_a_seed_repeats_and_a_pickle_goes_on_alike():
    first, second = (RandomCorruption("gaussian", seed=1) for _ in range(2))
    assert draws(first) == draws(second) != draws(RandomCorruption("gaussian", seed=2))
    assert draws(pickle.loads(pickle.dumps(first))) == draws(first)
    assert len({*draws(RandomCorruption("gaussian")), *draws(RandomCorruption("gaussian"))}) == 8


class Damaged:
    def __init__(self, damage):
        self.damage = damage

    def __len__(self):
        return 4

    def __getitem__(self, index):
        return self.damage(PICTURE)


def two_epochs(torch, damage, start, **options):
    if start not in multiprocessing.get_all_start_methods():
        pytest.skip(f"no {start} here")
    loader = torch.utils.data.DataLoader(
        Damaged(damage), num_workers=2, multiprocessing_context=start, timeout=120, **options
    )
    return [image.numpy().tobytes() for _ in range(2) for image in loader]


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("persistent", [False, True])
@pytest.mark.parametrize("seed", [None, 3])
def test_forked_workers_differ_in_every_epoch_and_repeat(torch, seed, persistent):
    runs = []
    for run, damage in enumerate([RandomCorruption("gaussian", seed=seed) for _ in range(2)]):
        torch.manual_seed(0 if seed is None else run)
        runs.append(two_epochs(torch, damage, "fork", persistent_workers=persistent))
    assert runs[0] == runs[1] and len(set(runs[0])) == 8


@pytest.mark.slow
@pytest.mark.parametrize("seed", [None, 3])
def test_spawned_workers_draw_what_forked_ones_do(torch, seed):
    runs = []
    for start in "spawn", "fork":
        torch.manual_seed(0)
        runs.append(two_epochs(torch, RandomCorruption("gaussian", seed=seed), start))
    assert runs[0] == runs[1] and len(set(runs[0])) == 8


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.parametrize("seed", [None, 3])
def test_the_workers_of_any_other_pool_differ(seed):
    with multiprocessing.get_context("fork").Pool(2) as pool:
        images = pool.map(RandomCorruption("gaussian", seed=seed), [PICTURE] * 6, 1)
    assert len({image.tobytes() for image in images}) == 6


@pytest.mark.parametrize(
    ("arguments", "image", "message"),
    [
        ({"kinds": "fog"}, PICTURE, "needs its suite"),
        ({"kinds": "imagenetc"}, PICTURE, "did you mean 'imagenet-c'"),
        ({"kinds": []}, PICTURE, "at least one"),
        ({"severities": 6}, PICTURE, "less than or equal to 5"),
        ({"severities": []}, PICTURE, "one or more"),
        ({"kinds": "blur", "severities": 2}, PICTURE, "only cifar10-c and imagenet-c"),
        ({"p": 2}, PICTURE, "from 0 to 1"),
        ({}, PICTURE[None], "for a batch, use `corruptbench.corrupt`"),
        ({}, PICTURE / 64 - 2, "black is taken as 0"),
        ({}, "cat.png", "not a str"),
    ],
)
def test_bad_input_is_named(arguments, image, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        RandomCorruption(**{"kinds": FADE} | arguments)(image)
