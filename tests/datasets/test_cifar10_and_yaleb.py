import hashlib
import io
import tarfile
import zipfile

import numpy as np
import pytest
from PIL import Image

from corruptbench.datasets.cifar10 import CIFAR10
from corruptbench.datasets.yaleb import YaleB, faces_digest, faces_in
from corruptbench.errors import InputError
from corruptbench.io.downloads import Downloader

OFFICIAL_MD5 = [
    "5dd7e06a14cb22eb9f671a540d1b7c25",
    "5ea93a67294ea407fff1d09f752e9692",
    "942cd6a4bcdd0dd3c604fbe906cb4421",
    "ae636b3ba5c66a11e91e8cb52e771fcb",
    "53f37980c15c3d472c316c40844f3f0d",
    "803d5f7f4d78ea53de84dbe85f74fb6d",
]


def opened(source, mirror):
    (file,) = source.remote_files
    path = mirror / file.dataset / file.name
    if not path.exists():
        pytest.skip(f"the mirror has no {file.name}")
    assert file.digest(path) == file.sha256
    return source.load({file.name: path})


def test_cifar10_is_the_official_batches_with_names_for_labels(mirror):
    data = opened(CIFAR10(), mirror)
    batches = [data.train.take(rows) for rows in np.arange(50_000).reshape(5, -1)] + [data.test]
    for batch, md5 in zip(batches, OFFICIAL_MD5, strict=True):
        planes = batch.pixels.read().transpose(0, 3, 1, 2).reshape(10_000, -1)
        records = np.column_stack([batch.labels.astype(np.uint8), planes])
        assert hashlib.md5(records.tobytes()).hexdigest() == md5
    assert data.test.shape == (32, 32, 3)
    assert data.test.classes[data.test.labels[:4]].tolist() == ["cat", "ship", "ship", "airplane"]


@pytest.mark.parametrize(
    ("kept", "message"),
    [(slice(None), "other data"), (slice(2000), "cut off"), (slice(9, None), "cut off")],
)
def test_a_wrong_cifar10_archive_is_refused(kept, message, tmp_path):
    packed, member = io.BytesIO(), tarfile.TarInfo("cifar-10-batches-bin/test_batch.bin")
    member.size = 9000
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        archive.addfile(member, io.BytesIO(np.random.default_rng(0).bytes(member.size)))
    (tmp_path / "copy").write_bytes(packed.getvalue()[kept])
    with pytest.raises(InputError, match=message):
        Downloader(tmp_path / "downloads", tmp_path / "copy").fetch(CIFAR10.remote_files[0])


def test_yaleb_trains_on_two_lighting_subsets_and_tests_on_the_third(mirror):
    data = opened(YaleB(), mirror)
    assert (len(data.train), len(data.test), data.test.shape) == (719, 455, (96, 84, 1))
    assert len(set(data.train.labels)) == len(set(data.test.labels)) == 38
    with zipfile.ZipFile(mirror / "yaleb/CroppedYale.zip") as archive:
        subsets = [face.subset for face in faces_in(archive)]
        whole = np.asarray(Image.open(archive.open(f"CroppedYale/{data.test.ids[-1]}")))
    assert np.bincount(subsets)[1:].tolist() == [263, 456, 455, 526, 714]
    halved = whole.reshape(96, 2, 84, 2).mean(axis=(1, 3))
    assert np.abs(data.test.pixels.read()[-1, ..., 0] - halved).mean() < 1
    assert data.test.ids[-1].startswith(data.test.classes[data.test.labels[-1]])


def test_yalebs_checksum_covers_only_the_flash_lit_faces(tmp_path):
    with zipfile.ZipFile(tmp_path / "github.zip", "w") as archive:
        for name, content in {
            "yaleB02/yaleB02_P00A+000E+00.pgm": b"second",
            "yaleB01/yaleB01_P00A-005E+10.pgm": b"first",
            "yaleB01/yaleB01_P00A+095E+00.pgm.bad": b"x",
            "yaleB01/yaleB01_P00_Ambient.pgm": b"x",
        }.items():
            archive.writestr(f"recognition-55008b/CroppedYale/{name}", content)
    assert faces_digest(tmp_path / "github.zip") == hashlib.sha256(b"firstsecond").hexdigest()


def test_yaleb_is_not_fetched_before_its_terms_are_accepted(tmp_path, monkeypatch):
    monkeypatch.delenv("CORRUPTBENCH_MIRROR", raising=False)
    monkeypatch.setattr("requests.Session.send", lambda *_, **__: pytest.fail("it was fetched"))
    with pytest.raises(InputError, match="download yaleb --accept-terms"):
        Downloader(tmp_path).fetch(YaleB.remote_files[0])
