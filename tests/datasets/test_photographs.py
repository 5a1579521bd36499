"""The `files` data set as a network's user has it: in colour, cropped, large, and untrained."""

import pickle
import shutil
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from corruptbench.datasets import base, files, scale
from corruptbench.datasets.files import Files
from corruptbench.errors import InputError
from corruptbench.formats.base import Layout
from corruptbench.formats.readers import image_files
from corruptbench.formats.reading import read_set
from corruptbench.images import chunks

pytestmark = pytest.mark.usefixtures("in_empty_folder")

DIM = np.random.default_rng(0).integers(20, 200, (6, 12, 10, 3), dtype=np.uint8)
LABELS = np.repeat(["a", "b"], 3)


def folder(images=DIM, name="set"):
    for number, image in enumerate(images):
        Path(name, "ab"[2 * number // len(images)]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(f"{name}/{'ab'[2 * number // len(images)]}/{number}.png")
    return Path(name)


def npz(images=DIM, name="set.npz"):
    np.savez(name, images=images, labels=LABELS)
    return Path(name)


def opened(**settings):
    return Files(**settings).open(fetch=None)


def light(images):
    return (images.read() + 1) / 2


FORMS = {
    "folder": folder,
    "zip": lambda: Path(shutil.make_archive("set", "zip", folder())),
    "bytes": npz,
    "channels first": lambda: npz(np.moveaxis(DIM, 3, 1)),
    "integers": lambda: npz(DIM.astype(int)),
    "sixteen bits": lambda: npz(DIM.astype(np.uint16) * 257),
    "0 to 1": lambda: npz(DIM / 255),
    "-1 to 1": lambda: npz(DIM / 127.5 - 1),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("trains", [False, True])
def test_dim_colour_images_stay_dim(form, trains):
    path = FORMS[form]()
    data = opened(train=path if trains else None, test=path, colour=True)
    assert (data.train is not None) == trains and list(data.test.classes) == ["a", "b"]
    np.testing.assert_allclose(light(data.test), DIM / 255, atol=1e-6)


@pytest.mark.parametrize("form", [folder, npz, lambda images: npz(images / 255)])
def test_dim_grey_images_stay_dim_beside_a_training_set(form):
    path = form(DIM[..., 0] // 2)
    for data in (opened(test=path), opened(train=path, test=path)):
        np.testing.assert_allclose(light(data.test), DIM[..., :1] // 2 / 255, atol=1e-6)


def test_only_an_array_on_no_usual_scale_takes_its_training_range():
    dark = DIM[..., 0] // 12
    assert opened(train=npz(dark), test=npz(dark)).scale == (1, 16)
    assert opened(train=npz(dark / 255), test=npz(dark / 255)).scale == (0, 1)
    assert opened(train=folder(dark), test=folder(dark)).scale == (0, 255)
    assert opened(test=folder(DIM[..., 0]), scale=(0, 200)).scale == (0, 200)


@pytest.mark.parametrize(
    ("images", "stated"),
    [
        (DIM, (0, 1)),
        (DIM, (0, 4095)),
        (DIM / 255, (0, 255)),
        (DIM, (0, 65535)),
        (DIM / 100 - 1.1, (0, 1)),
    ],
)
def test_a_stated_scale_is_held_against_the_pixels(images, stated):
    with pytest.raises(InputError, match="contradicts their `scale`"):
        opened(test=npz(images), scale=stated)


def test_doubtful_scales_get_a_message(caplog):
    with pytest.raises(InputError, match=r"set.npz: .*no usual scale.*`scale"):
        opened(test=npz(DIM / 40 - 2.5))
    with pytest.raises(InputError, match="another scale"):
        opened(train=npz(), test=npz(DIM / 255, "test.npz"), colour=True)
    assert "nearly black" not in caplog.text
    opened(test=npz(DIM / 16))
    assert "nearly black" in caplog.text


def test_a_limit_changes_no_pixel():
    values = DIM / 255
    values[-1] *= 255
    whole, part = (opened(test=npz(values), colour=True, test_limit=n) for n in (None, 2))
    np.testing.assert_array_equal(part.test.read(), whole.test.read()[[0, 3]])


def test_a_grey_file_among_colour_ones_has_three_channels():
    Image.fromarray(DIM[0, ..., 0].astype(np.uint16) * 257).save(folder() / "a/0.png")
    images = light(opened(test=Path("set"), colour=True).test)
    np.testing.assert_allclose(images[0], DIM[0, ..., [0, 0, 0]].transpose(1, 2, 0) / 255, 1e-5)
    np.testing.assert_allclose(images[1:], DIM[1:] / 255, atol=1e-6)


@pytest.mark.parametrize(
    ("size", "resized", "corner"),
    [
        ((375, 500), (256, 341), (16, 58)),
        ((500, 333), (384, 256), (80, 16)),
        ((90, 121), (256, 344), (16, 60)),
        ((256, 343), (256, 343), (16, 60)),
    ],
)
def test_imagenets_preprocessing(size, resized, corner):
    """torchvision truncates the long side, and rounds the crop's corner half to even."""
    photos = np.random.default_rng(0).integers(0, 256, (6, *size, 3), dtype=np.uint8)
    image = Image.fromarray(photos[0]).resize(resized[::-1], Image.Resampling.BILINEAR)
    expected = np.asarray(image)[corner[0] :, corner[1] :][:224, :224]
    for path in (folder(photos[:1]), npz(photos)):
        test = opened(test=path, colour=True, resize=256, crop=224).test
        np.testing.assert_array_equal(test.pixels.read()[0], expected)


def test_sizes_that_cannot_be_met_name_the_file():
    Image.fromarray(DIM[0].swapaxes(0, 1)).save(folder() / "b/4.png")
    with pytest.raises(InputError, match=r"4.png is 5×6, but most .* 6×5.*`crop`"):
        opened(test=Path("set"), resize=5)
    with pytest.raises(InputError, match=r"4.png: 10×12 pixels are too few for a `crop` of 11×9"):
        opened(test=Path("set"), crop=(11, 9))
    assert opened(test=Path("set"), resize=5, crop=4).test.shape == (4, 4, 1)


def test_an_image_that_is_too_large_at_any_step_is_named():
    folder(np.zeros((1, 2, 4000), np.uint8))
    with pytest.raises(InputError, match=r"a/0.png: 256×512000 pixels is past the limit"):
        opened(test=Path("set"), resize=256, crop=224)
    with pytest.raises(InputError, match=r"a/0.png: images of 20×40000 pixels are past the limit"):
        opened(test=Path("set"), resize=20)


@pytest.mark.parametrize("form", ["folder", "zip"])
def test_a_chunk_travels_as_names(form):
    part = opened(test=FORMS[form](), colour=True).test.take(np.array([4, 1]))
    sent = pickle.dumps(part)
    assert DIM[4].tobytes() not in sent and list(part.ids) == ["b/4.png", "a/1.png"]
    np.testing.assert_array_equal(pickle.loads(sent).pixels.read(), DIM[[4, 1]])


def test_the_key_follows_bytes_and_settings_but_no_name():
    def key(path, **settings):
        return opened(test=path, colour=True, **settings).test_key

    first = key(folder())
    assert first == key(folder(name="copy")) == key(FORMS["zip"]()) != key(Path("set"), crop=9)
    Image.fromarray(DIM[0]).save("set/b/5.png")
    assert key(Path("set")) != first


def test_the_key_follows_the_decoder_but_the_checksum_does_not(monkeypatch):
    before = opened(test=folder(), colour=True)
    key = before.test_key
    monkeypatch.setattr(base, "code_of", lambda module: f"another {module}")
    after = opened(test=Path("set"), colour=True)
    assert after.test_key != key and after.checksums == before.checksums


def test_a_bad_file_outside_the_sample_names_itself(monkeypatch):
    monkeypatch.setattr(image_files, "_SAMPLED_HEADERS", 1)
    monkeypatch.setattr(scale, "_sample", lambda raw: raw.pixels.take(np.arange(1)).read())
    file = folder() / "b/4.png"
    file.write_bytes(file.read_bytes()[:-40])
    test = opened(test=Path("set"), colour=True).test
    with pytest.raises(InputError, match=r"b/4.png: the image is cut off"):
        test.read()
    Image.new("1", (9000, 9000)).save(file)
    with pytest.raises(InputError, match=r"b/4.png: 9000×9000 pixels is past the limit"):
        opened(test=Path("set"), colour=True)


def test_a_set_past_the_limit_of_memory_opens_and_reads_in_little():
    Image.new("RGB", (512, 512), "teal").save("a.jpg")
    Path("set.csv").write_text("path,label\n" + "a.jpg,a\na.jpg,b\n" * 400)
    tracemalloc.start()
    test = opened(test=Path("set.csv"), colour=True).test
    test.take(next(chunks(test.pixels.shape))).read()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < np.prod(test.pixels.shape) / 5


def test_a_large_grey_set_has_the_pixels_of_a_small_one(monkeypatch):
    small = opened(path=folder(), resize=(7, 5))
    monkeypatch.setattr(files, "_MOST_KEPT_VALUES", 0)
    large = opened(path=Path("set"), resize=(7, 5))
    assert isinstance(large.test.pixels, image_files.ImageFiles)
    np.testing.assert_array_equal(large.test.read(), small.test.read())


@pytest.mark.parametrize("crop", [(8, 8), (12, 10)])
def test_finished_images_are_not_cropped_again_unless_ours_have_their_size(crop):
    data = opened(test=folder(), colour=True, resize=14, crop=crop)
    stored = folder(DIM if crop == DIM.shape[1:3] else data.test.pixels.read(), "stored")
    raw = read_set(stored, None, Layout(preprocessing=data.file_settings.preprocessing))
    np.testing.assert_array_equal(raw.pixels.read(), data.test.pixels.read())
