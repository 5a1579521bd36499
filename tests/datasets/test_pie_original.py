"""The way in for the licensed PIE faces, on faces that are drawn here."""

import os
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from corruptbench.config.load import load_config
from corruptbench.datasets.pie_original import PIEOriginal, aligned
from corruptbench.errors import InputError

COLUMNS = "path,subject,pose,flash"
LANDMARKS = ",left_eye_x,left_eye_y,right_eye_x,right_eye_y,mouth_x,mouth_y"
SPOTS = np.array([6 + 9j, 25 + 9j, 15.5 + 32j])  # eyes and mouth in the crop, as x + iy
SLOTS = list(product(["04000", "04001"], ["c05", "c27"], [2, 3, 4]))


def face(shape, spots, radius):
    y, x = np.indices(shape)
    distances = np.abs((x + 1j * y)[..., None] - spots)
    return 200 - 150 * np.exp(-((distances / radius) ** 2)).sum(axis=2)


def small(lines):
    Path("pie.csv").write_text("\n".join(lines))
    return PIEOriginal(Path("pie.csv"), subjects=2, poses=2, flashes=3).load({})


@pytest.fixture
def cropped(tmp_path, monkeypatch):
    """A manifest's lines. Each image's grey is ten times its number."""
    monkeypatch.chdir(tmp_path)
    for number in range(len(SLOTS)):
        Image.new("L", (32, 40), 10 * number).save(f"{number}.png")
    return [COLUMNS, *("{}.png,{},{},{}".format(n, *slot) for n, slot in enumerate(SLOTS))]


def test_poses_are_groups_and_flashes_split_in_any_order_of_lines(cropped):
    data = small([cropped[0], *cropped[:0:-1]])
    for images, flashes in ((data.train, {2, 4}), (data.test, {3})):
        numbers = np.round(data.scale.denormalise(images.read()[:, 0, 0, 0]) / 10).astype(int)
        subjects, poses, found = zip(*(SLOTS[number] for number in numbers), strict=True)
        assert list(images.classes[images.labels]) == list(subjects)
        assert list(images.groups) == [int(pose == "c27") for pose in poses]
        assert set(found) == flashes and len(set(numbers)) == 4 * len(flashes)


def test_the_papers_subset_gives_the_papers_counts(cropped):
    slots = list(product(range(65), range(9), range(2, 23)))
    for number in range(len(SLOTS), len(slots)):
        os.link(f"{number % len(SLOTS)}.png", f"{number}.png")
    lines = ["{}.png,{},{},{}".format(number, *slot) for number, slot in enumerate(slots)]
    Path("pie.csv").write_text("\n".join([COLUMNS, *lines]))
    data = PIEOriginal(Path("pie.csv")).load({})
    assert (len(data.train), len(data.test), data.train.shape) == (4680, 7605, (40, 32, 1))


def test_faces_of_any_place_size_and_tilt_give_the_same_crop(cropped):
    rng, lines = np.random.default_rng(0), [COLUMNS + LANDMARKS]
    for number, line in enumerate(cropped[1:]):
        step = rng.uniform(1.5, 4) * np.exp(1j * rng.uniform(-0.4, 0.4))
        spots = complex(*rng.uniform(90, 110, 2)) + step * (SPOTS - SPOTS.mean())
        photo = face((200, 220), spots, 3 * abs(step)).round().astype(np.uint8)
        Image.fromarray(photo).convert("RGB").save(f"{number}.png")
        lines.append(line + "".join(f",{spot.real},{spot.imag}" for spot in spots))
    data = small(lines)
    assert (
        np.abs(data.scale.denormalise(data.train.read()[..., 0]) - face((40, 32), SPOTS, 3)).max()
        < 6
    )


def test_shrinking_does_not_alias():
    stripes = np.tile([0.0, 255.0], (400, 200))
    crop = aligned(stripes, np.array([200, 100]), np.array([200, 192]))
    assert np.abs(crop - 127.5).max() < 1


def test_only_the_papers_subset_gets_real_verdicts():
    assert load_config("pie-original").published.not_comparable is None
    assert "2 poses" in load_config("pie-original", ["dataset.poses=2"]).published.not_comparable


def test_another_subset_must_be_stated(cropped):
    small(cropped)
    with pytest.raises(InputError, match="2 subjects, 2 poses and 3 flashes, not 65, 9 and 21"):
        PIEOriginal(Path("pie.csv")).load({})


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "no line for subject 04000 pose c05 flash 3"),
        ("1.png,04000,c05,2", "pie.csv:3: the same subject, pose and flash as pie.csv:2"),
        ("0.png,04000,c05,3", "pie.csv:3: the same file as pie.csv:2"),
        ("1.png,04000,c05,1", "pie.csv:3: PIE's flashes are 2 to 22"),
        ("gone.png,04000,c05,3", "pie.csv:3: gone.png: no such file"),
        ("wide.png,04000,c05,3", "pie.csv:3: wide.png is 32×40"),
        ("pie.csv,04000,c05,3", "pie.csv:3: pie.csv: cut off, or not an image"),
    ],
)
def test_a_bad_line_is_named(cropped, line, message):
    Image.new("L", (40, 32)).save("wide.png")
    with pytest.raises(InputError, match=message):
        small([*cropped[:2], line, *cropped[3:]])


@pytest.mark.parametrize(
    ("coordinates", "message"),
    [
        ("6,9,25,9,,", "give x and y of the mouth"),
        ("6,9,25,9,15,90", "a coordinate lies outside 0.png"),
        ("9,6,9,25,32,15", "the mouth is not below the eyes"),
    ],
)
def test_bad_coordinates_are_named(cropped, coordinates, message):
    rest = [line + ",,,15.5,9,15.5,32" for line in cropped[2:]]  # in profile, one eye is enough
    small([COLUMNS + LANDMARKS, cropped[1] + ",,,,,,", *rest])
    with pytest.raises(InputError, match=f"pie.csv:2: {message}"):
        small([COLUMNS + LANDMARKS, f"{cropped[1]},{coordinates}", *rest])


def test_a_missing_manifest_says_how_to_give_one(tmp_path):
    with pytest.raises(InputError, match=r"--set dataset\.manifest=PATH"):
        PIEOriginal(tmp_path / "pie.csv").load({})
