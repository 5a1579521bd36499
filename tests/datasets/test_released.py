"""The three benchmarks' released layouts."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from corruptbench.datasets.cifar10 import CIFAR10
from corruptbench.datasets.files import Files
from corruptbench.datasets.mnist import MNIST
from corruptbench.datasets.released import find_suite
from corruptbench.errors import InputError

RNG = np.random.default_rng(0)
CLEAN = RNG.integers(0, 256, (6, 8, 8, 3), dtype=np.uint8)
FOG = RNG.integers(0, 256, (5, 6, 8, 8, 3), dtype=np.uint8)
LABELS = np.array([2, 0, 1, 1, 0, 2], dtype=np.uint8)

pytestmark = pytest.mark.usefixtures("in_empty_folder")


def opened(suite, key, source, path="."):
    return find_suite(suite, Path(path))[key].open(source, source.open(None))


def cifar_like(images=FOG, labels=None, **settings):
    Path("CIFAR-10-C").mkdir(exist_ok=True)
    np.save("CIFAR-10-C/fog.npy", images.reshape(-1, *images.shape[-3:]))
    np.save("CIFAR-10-C/labels.npy", np.tile(LABELS, 5) if labels is None else labels)
    np.savez("test.npz", images=CLEAN, labels=np.array(["ant", "bee", "cat"])[LABELS])
    return Files(test=Path("test.npz"), colour=True, **settings)


@pytest.mark.parametrize(("held", "limit"), [(6, None), (4, None), (6, 3)])
def test_cifar10_c_holds_the_first_images_at_each_severity(held, limit):
    source = cifar_like(FOG[:, :held], np.tile(LABELS[:held], 5), test_limit=limit)
    assert list(find_suite("cifar10-c", Path())) == [("fog", severity) for severity in range(1, 6)]
    row = opened("cifar10-c", ("fog", 3), source, "CIFAR-10-C")
    np.testing.assert_allclose(row.images.read(), FOG[2, : limit or held] / 127.5 - 1, atol=1e-6)
    assert list(row.positions) == list(range(limit or held))


@pytest.mark.parametrize(
    ("images", "labels", "message"),
    [
        (FOG, np.tile(LABELS, 5) // 2, r"fog\.npy, image 1: its label is '1'.* 'cat'"),
        (FOG[0, :5], LABELS[:5], r"fog\.npy, image 2: its label"),
        (FOG[0], LABELS, r"fog\.npy: its 6 images .* each of 5 severities"),
        (FOG[:, :4], None, r"fog\.npy: 30 labels"),
        (FOG[:, :, :4], None, r"fog\.npy, image 1: it is 4×8"),
        (FOG / 255, None, r"fog\.npy: .* another scale .*0 to 255"),
    ],
)
def test_cifar10_c_that_does_not_fit_is_refused(images, labels, message):
    source = cifar_like(images, labels)
    with pytest.raises(InputError, match=message):
        opened("cifar10-c", ("fog", 1), source)


def test_a_folder_without_the_suite_or_with_two_is_refused():
    cifar_like()
    with pytest.raises(InputError, match=r"none of the files of mnist-c, such as fog/test_images"):
        find_suite("mnist-c", Path())
    shutil.copytree("CIFAR-10-C", "CIFAR-100-C")
    assert find_suite("cifar10-c", Path()) == find_suite("cifar10-c", Path("CIFAR-10-C"))
    Path("CIFAR-10-C").rename("other")
    with pytest.raises(InputError, match="give one of CIFAR-100-C, other"):
        find_suite("cifar10-c", Path())


def save(name, size):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(RNG.integers(0, 256, (*size, 3), dtype=np.uint8)).save(name)


@pytest.mark.parametrize("folder", ["c/fog/2", "c/weather/fog/2"])
def test_imagenet_c_is_paired_by_name_and_not_cropped_again(folder):
    for name in ("n01/val_7", "n01/val_30", "n02/val_4"):
        save(f"val/{name}.png", (300, 400))
    for name in ("n01/val_2", "n01/val_30", "n02/val_4"):
        save(f"{folder}/{name}.JPEG", (224, 224))
    source = Files(test=Path("val"), colour=True, resize=256, crop=224)
    assert list(find_suite("imagenet-c", Path())) == [("fog", 2)]
    row = opened("imagenet-c", ("fog", 2), source)
    assert list(row.positions) == [1, 2]
    for image, name in zip(row.images.pixels.read(), ("n01/val_30", "n02/val_4"), strict=True):
        with Image.open(f"{folder}/{name}.JPEG") as file:
            np.testing.assert_array_equal(image, file)
    with pytest.raises(InputError, match=r"val_2\.JPEG: it is 224×224, .* 200×200.*`crop: 224`"):
        opened("imagenet-c", ("fog", 2), Files(test=Path("val"), resize=256, crop=200))


def test_the_samples_of_cifar10_c(mirror, shared):
    source, folder = CIFAR10(), shared / "samples" / "CIFAR-10-C"
    data = source.load({file.name: mirror / "cifar10" / file.name for file in source.remote_files})
    rows = find_suite("cifar10-c", folder.parent)
    assert len(rows) == 19 * 5
    for (name, severity), row in rows.items():
        expected = np.load(folder / f"{name}.npy")[20 * severity - 20 : 20 * severity]
        images = row.open(source, data).images
        np.testing.assert_allclose(images.read(), expected / 127.5 - 1, atol=1e-6)


def test_the_samples_of_mnist_c(mirror, shared):
    source, folder = MNIST(), shared / "samples" / "mnist_c"
    data = source.load({file.name: mirror / "mnist" / file.name for file in source.remote_files})
    rows = {key: row.open(source, data) for key, row in find_suite("mnist-c", folder).items()}
    assert len(rows) == 16 and all(len(row.positions) == 200 for row in rows.values())
    clean = data.test.take(slice(200)).read()
    np.testing.assert_array_equal(rows["identity", None].images.read(), clean)
    np.testing.assert_allclose(rows["stripe", None].images.read()[:, :, :7], -clean[:, :, :7])
