"""A column's input: the function, and a table whose columns see the same damage at other sizes."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from PIL import Image
from sklearn.datasets import load_digits

import corruptbench
from corruptbench.columns.base import Answer, Chunk, Model
from corruptbench.columns.fitted import OpenColumn
from corruptbench.columns.input import Input
from corruptbench.errors import InputError
from corruptbench.formats.preprocessing import Preprocessing

SIDES = st.integers(3, 12)
SIZES = st.tuples(SIDES, SIDES)
CHANNELS = st.sampled_from([1, 3])
INPUTS = st.builds(Input, st.none() | SIDES | SIZES, st.none() | SIZES, st.none() | CHANNELS)


def noise(*shape):
    return np.random.default_rng(0).uniform(-1, 1, shape).astype(np.float32)


@given(INPUTS, SIZES, CHANNELS)
def test_it_gives_the_shape_that_it_promises_and_then_leaves_that_alone(taken, size, channels):
    images = noise(2, *size, channels)
    try:
        shape = taken.shape_after(images.shape[1:])
    except InputError:
        assume(False)
    seen = taken.give(images)
    assert seen.shape == (2, *shape) and seen.dtype == np.float32
    assert taken.give_mask(images[..., 0] > 0).shape == (2, *shape[:2])
    np.testing.assert_array_equal(taken.simplified(images.shape[1:]).give(images), seen)
    np.testing.assert_array_equal(taken.give(seen), seen)
    assert taken.simplified(shape) == Input()


def test_it_resizes_and_crops_as_a_data_set_does():
    images = noise(1, 20, 31, 3)
    expected = Preprocessing(True, 9, (8, 7)).resize_and_crop(images[0])
    np.testing.assert_array_equal(Input(9, (8, 7)).give(images)[0], expected)
    plane = Image.fromarray(images[0, ..., 1]).resize((5, 4), Image.Resampling.BICUBIC)
    np.testing.assert_allclose(Input((4, 5), filter="bicubic").give(images)[0, ..., 1], plane)


def test_a_restoration_is_put_back_where_it_was_taken():
    blocks = noise(1, 6, 6, 1).repeat(2, axis=1).repeat(2, axis=2)
    pasted = Input(6, (4, 4)).put_back(blocks[:, 2:10:2, 2:10:2], np.zeros_like(blocks))
    np.testing.assert_array_equal(pasted[:, 2:10, 2:10], blocks[:, 2:10, 2:10])
    assert np.count_nonzero(pasted) == 64


def test_an_enlarged_input_is_made_a_few_images_at_a_time(monkeypatch):
    monkeypatch.setattr("corruptbench.images._MOST_CHUNK_VALUES", 4 * 16 * 16)
    sizes = []

    class Echo(Model):
        def label(self, chunk):
            sizes.append(len(chunk.images))
            return Answer(chunk.positions)

    answer, _ = OpenColumn(Echo(), Input(16), None).answer(Chunk.of(noise(10, 4, 4, 1)))
    assert sizes == [4, 4, 2] and answer.labels.tolist() == list(range(10))


class Witness:
    """Restores every image to itself, and scores white pixels as damaged."""

    takes_images = True

    def __init__(self, name):
        self.name = name

    def fit(self, images, labels):
        np.save(f"{self.name}-train.npy", images)

    def predict(self, images):
        np.save(f"{self.name}-test.npy", images)
        return np.zeros(len(images), int)

    def restore(self, images):
        return images, images


@pytest.fixture
def dataset(in_empty_folder):
    digits = load_digits(n_class=2)
    images = (digits.images[:40] * 7 + 70).astype(np.uint8).repeat(2, axis=1).repeat(2, axis=2)
    np.savez("set.npz", images=images, labels=digits.target[:40])
    return {"kind": "files", "path": "set.npz", "scale": [0, 255]}


def test_columns_of_any_size_are_given_the_same_damage_and_the_table_says_so(dataset):
    inputs = {"whole": {}, "small": {"resize": 8}, "middle": {"resize": 32, "crop": 20}}
    columns = {k: {"model": Witness(str(Path(k).absolute())), **v} for k, v in inputs.items()}
    config = {"dataset": dataset, "corruptions": {"bright": {"kind": "brightness", "offset": 0.5}}}
    cells = corruptbench.run(config, columns, out="out", jobs=1, quiet=True).set_index("method")
    for name, taken in {"small": Input(8), "middle": Input(32, (20, 20))}.items():
        for split in ("train", "test"):
            expected = taken.give(np.load(f"whole-{split}.npy")[..., None])[..., 0]
            np.testing.assert_array_equal(np.load(f"{name}-{split}.npy"), expected)
    # An offset survives resizing, so each is as far from the clean image at its own size.
    assert cells["psnr"].tolist() == pytest.approx([20 * np.log10(2 / 0.5)] * 3, abs=0.01)
    notes = Path("out/table.md").read_text()
    assert "at their own 16×16: whole" in notes and "resized to 8×8: small" in notes
    assert "resized to 32×32, cropped to 20×20: middle" in notes


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ({"kind": "lda", "crop": 20}, "16×16 pixels are too few for a `crop` of 20×20"),
        ({"kind": "lda", "colour": True}, "grey images only"),
        ({"kind": "lda", "resize": 0}, "resize"),
        ({"kind": "predictions", "path": "p.csv", "resize": 8}, "made elsewhere"),
    ],
)
def test_an_input_that_cannot_be_given_is_refused(dataset, column, message):
    with pytest.raises(InputError, match=message):
        corruptbench.run({"dataset": dataset, "corruptions": {"clean": "none"}}, {"M": column})
