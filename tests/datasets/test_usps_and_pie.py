import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pytest

from corruptbench.datasets.pie import PIE, catalogue, faces_digest
from corruptbench.datasets.usps import USPS

CHECKOUT = Path(__file__).parents[2]


def test_usps(mirror, cli, home):
    cli("download", "usps", "--from", mirror / "usps")
    data = USPS().load({path.name: path for path in (home / "downloads/usps").iterdir()})
    assert np.bincount(data.train.labels).tolist() == [
        1194,
        1005,
        731,
        658,
        652,
        556,
        664,
        645,
        542,
        644,
    ]
    assert np.bincount(data.test.labels).tolist() == [
        359,
        264,
        198,
        166,
        200,
        160,
        170,
        147,
        166,
        177,
    ]
    images = data.train.read()
    ones = images[data.train.labels == 1].mean(axis=0)
    assert ones[:, 7].mean() > 0 > ones[7].mean()  # upright
    assert (images.min(), images.max()) == (-1, 1)


def test_with_no_source_the_message_says_how_to_supply_a_copy(cli):
    assert "corruptbench download usps --from FOLDER" in cli("run", "usps", code=2).stderr


def test_pie_is_split_by_flash_with_poses_as_groups(mirror):
    data = PIE().load({"PIE.zip": mirror / "pie/PIE.zip"})
    assert (len(data.train), len(data.test), data.train.shape) == (2640, 4290, (32, 32, 1))
    assert {"38", "62"}.isdisjoint(data.train.classes)
    assert set(np.bincount(data.train.labels * 5 + data.train.groups)) == {8}
    assert catalogue()[22].tolist() == [1, 1, 3]
    # If the numbering is right, one flash lights everybody alike.
    brightness = data.test.read().mean(axis=(1, 2, 3)).reshape(66, 5 * 13)
    assert np.median(np.corrcoef(brightness)) > 0.8


def test_the_faces_checksum_ignores_githubs_wrapping(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as plain:
        plain.writestr("PIE/1/2.jpg", b"x")
        plain.writestr("PIE/1/10.jpg", b"y")
    with zipfile.ZipFile(tmp_path / "b.zip", "w") as wrapped:
        for name, content in {
            "PIE/1/10.jpg": b"y",
            "PIE/mine/1.jpg": b"z",
            "PIE/1/2.jpg": b"x",
        }.items():
            wrapped.writestr(f"repo-06b85b/{name}", content)
    assert faces_digest(tmp_path / "a.zip") == faces_digest(tmp_path / "b.zip")


def test_no_face_can_be_committed():
    if not (CHECKOUT / ".git").exists():
        pytest.skip("needs a git checkout")

    def git(*arguments):
        return subprocess.check_output(["git", *arguments], cwd=CHECKOUT, text=True).split()

    outputs = ["results/pie/report.html", "results/pie-suite/figures/images-samples.png"]
    assert git("check-ignore", *outputs) == outputs
    pictures = git("ls-files", "results/pie*.png", "results/pie*.html")
    assert {Path(name).name for name in pictures} <= {"severity.png"}
