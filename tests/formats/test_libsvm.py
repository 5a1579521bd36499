"""LIBSVM files, which state neither their width nor their first index."""

import numpy as np
import pytest
from sklearn.datasets import dump_svmlight_file, load_digits

from corruptbench.errors import InputError
from corruptbench.formats.base import Layout
from corruptbench.formats.reading import read_set

DIGITS, LABELS = load_digits(return_X_y=True)
NOISE = np.random.default_rng(0).integers(1, 256, (40, 64)).astype(float)


@pytest.fixture
def dump(tmp_path):
    def write(flat, name="a.svm", **options):
        dump_svmlight_file(flat, LABELS[: len(flat)], str(tmp_path / name), **options)
        return tmp_path / name

    return write


def flat(path, **settings):
    pixels = read_set(path, None, Layout(**settings)).pixels.read()
    return pixels.reshape(len(pixels), -1)


def blanked(images, columns):
    images = images.copy()
    images[:, columns] = 0
    return images


@pytest.mark.parametrize("zero_based", [True, False])
@pytest.mark.parametrize("shape", [None, (8, 8)])
@pytest.mark.parametrize("images", [DIGITS, NOISE], ids=["digits", "noise"])
def test_either_counting_gives_the_same_pixels(dump, images, shape, zero_based):
    np.testing.assert_array_equal(flat(dump(images, zero_based=zero_based), shape=shape), images)


@pytest.mark.parametrize("zero_based", [True, False])
def test_the_edges_tell_the_counting_where_the_first_and_last_pixels_are_zero(dump, zero_based):
    images = blanked(DIGITS, [0, 62, 63])
    np.testing.assert_array_equal(flat(dump(images, zero_based=zero_based), shape=(8, 8)), images)


@pytest.mark.parametrize("zero_based", [True, False])
@pytest.mark.parametrize("images", [DIGITS[:12], NOISE], ids=["few digits", "noise"])
def test_where_nothing_tells_the_counting_it_must_be_stated(dump, images, zero_based):
    images = blanked(images, [0, 63])
    path = dump(images, zero_based=zero_based)
    with pytest.raises(InputError, match=r"a\.svm: .*cannot be told.*`zero_based`"):
        flat(path, shape=(8, 8))
    np.testing.assert_array_equal(flat(path, shape=(8, 8), zero_based=zero_based), images)
    commented = dump(images, zero_based=zero_based, comment="mine")
    np.testing.assert_array_equal(flat(commented, shape=(8, 8)), images)


def test_a_stated_counting_that_the_file_contradicts_is_refused(dump):
    with pytest.raises(InputError, match="has the index 0"):
        flat(dump(NOISE), zero_based=False)
    with pytest.raises(InputError, match="65 pixels an image, not 8×8"):
        flat(dump(NOISE, zero_based=False), shape=(8, 8), zero_based=True)


@pytest.mark.parametrize("zero_based", [True, False])
def test_blank_last_pixels_do_not_make_a_smaller_square(dump, zero_based):
    images = blanked(DIGITS, slice(49, None))
    path = dump(images, zero_based=zero_based)
    with pytest.raises(InputError, match=r"would fill 7×7, but .* rows of 8; set `shape"):
        flat(path)
    np.testing.assert_array_equal(flat(path, shape=(8, 8)), images)


@pytest.mark.parametrize("zero_based", [True, False])
def test_the_two_sets_share_their_width_and_counting(dump, zero_based):
    narrow = blanked(NOISE, [0, *range(49, 64)])
    one, other = dump(NOISE, zero_based=zero_based), dump(narrow, "b.svm", zero_based=zero_based)
    np.testing.assert_array_equal(flat(other, partner=one), narrow)
    np.testing.assert_array_equal(flat(one, partner=other), NOISE)


def test_the_other_set_may_be_in_another_format(dump, tmp_path):
    np.savez(tmp_path / "b.npz", images=NOISE)
    for partner in (tmp_path / "b.npz", tmp_path, tmp_path / "absent.svm"):
        np.testing.assert_array_equal(flat(dump(NOISE), partner=partner), NOISE)


def test_queries_comments_and_blank_images(dump):
    images = np.vstack([NOISE, np.zeros(64)])
    path = dump(images, query_id=np.arange(41) // 5)
    path.write_text("\ufeff# mine\n\n" + path.read_text().replace("\n", " # 99:1\r\n"), "utf-8")
    np.testing.assert_array_equal(flat(path), images)


def test_a_number_is_one_class_however_it_is_spelled(tmp_path):
    for name, labels in (("a.svm", "+1 1.0 -1.0 cat 1e0 +2"), ("b.svm", "1 -1")):
        (tmp_path / name).write_text("".join(f"{label} 1:1 4:2\n" for label in labels.split()))
    raw = read_set(tmp_path / "a.svm", None, Layout(partner=tmp_path / "b.svm"))
    assert list(raw.labels) == ["1", "1", "-1", "cat", "1", "+2"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1,2 1:1 4:1", r"a\.svm:2: several labels"),
        ("1:1 4:1", r"a\.svm:2: expected LIBSVM"),
        ("1 1:1 4:", r"a\.svm:2: expected LIBSVM"),
        ("1 1:1 2:x 4:1", r"a\.svm: expected LIBSVM.*x"),
        ("1 4:1 1:1", r"a\.svm: expected LIBSVM.*sorted"),
    ],
)
def test_a_bad_line_is_refused(tmp_path, line, message):
    (tmp_path / "a.svm").write_text(f"1 1:1 4:1\n{line}\n")
    with pytest.raises(InputError, match=message):
        flat(tmp_path / "a.svm")
