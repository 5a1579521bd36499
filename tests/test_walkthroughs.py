"""The README and the walk-throughs in docs/, run as a reader would run them.

Blocks are taken in order, in one empty folder. One that starts with `# file: NAME` is written to
that file, and any other `sh` block is run.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image
from sklearn.datasets import load_digits

import corruptbench

CHECKOUT = Path(__file__).parents[1]
PAGES = sorted(CHECKOUT.glob("docs/own-*.md"))
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# Runs each of the README's commands with further options, which cut it to a few seconds.
SHORTENED = """
corruptbench() {
    case "$1 $2" in
        "run usps") set -- "$@" --method PCA-SVM --out results/usps \\
            --set dataset.train_limit=300 --set dataset.test_limit=100 ;;
        "run mine.yaml") set -- "$@" --corruption clean --corruption "fog 5" ;;
        train-repairer*) set -- "$@" --steps 5 ;;
    esac
    command corruptbench "$@"
}
"""


def follow(page, tmp_path, preamble=""):
    search_path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    scripts = 0
    for language, block in BLOCK.findall(page.read_text(encoding="utf-8")):
        if named := re.match(r"# file: (\S+)\n", block):
            (tmp_path / named[1]).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / named[1]).write_text(block, encoding="utf-8")
        elif language == "sh":
            done = subprocess.run(
                ["bash", "-euo", "pipefail", "-c", preamble + block],
                cwd=tmp_path,
                env=os.environ | {"PATH": search_path},
                capture_output=True,
                text=True,
                check=False,
            )
            assert done.returncode == 0, f"{block}\n{done.stdout}\n{done.stderr}"
            scripts += 1
    assert scripts, "the page has no command to run"


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_commands_work(page, tmp_path):
    follow(page, tmp_path)


@pytest.mark.slow
def test_the_readmes_three_uses_work(tmp_path, shared):
    (tmp_path / "net.onnx").symlink_to(shared / "models/cifar10-resnet20.onnx")
    digits = load_digits(n_class=3)
    clean = (digits.images * 255 / 16).astype("uint8").repeat(2, axis=1).repeat(2, axis=2)
    files = {f"photos/{digits.target[n]}/{n}.png": clean[n] for n in range(120)}
    damaged = corruptbench.corrupt(clean[120:140], "impulse", rate=0.1, seed=0)
    files |= {f"damaged/{n}.png": image for n, image in enumerate(damaged)}
    for name, image in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(tmp_path / name)

    follow(CHECKOUT / "README.md", tmp_path, SHORTENED)

    assert (tmp_path / "results/usps/report.html").is_file()
    cells = pd.read_csv(tmp_path / "first-look/cells.csv", index_col="method")
    assert set(cells.index) == {"ResNet-20", "Median + ResNet-20", "Mine"}
    on_clean, on_fog = cells.loc["Mine", "accuracy"]
    assert on_clean > 85 > on_fog
    assert (pd.read_csv(tmp_path / "labels.csv")["label"] == digits.target[120:140]).mean() > 0.8
    assert len(list(tmp_path.glob("repaired/*.png"))) == len(damaged)
