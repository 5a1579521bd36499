"""The README and the walk-throughs in docs/, run as a reader would run them.

Blocks are taken in order, in one empty folder. One that starts with `# file: NAME` is written to
that file, and any other `sh` block is run.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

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
        evaluate*) set -- "$@" --out report --set 'suite={kind: imagenet-c, names: [fog]}' ;;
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
def test_the_readmes_uses_work(tmp_path, shared):
    for source in sorted((shared / "samples/photos/test").iterdir())[:4]:
        shutil.copytree(source, tmp_path / "val" / source.name)
    (tmp_path / "damaged").mkdir()
    for name in "sunflowers", "roses":
        (tmp_path / "photos" / name).mkdir(parents=True)
        *known, other = sorted((shared / "samples/flowers/train" / name).iterdir())[:5]
        for file in known:
            shutil.copyfile(file, tmp_path / "photos" / name / file.name)
        [damaged] = corruptbench.corrupt([Image.open(other)], "impulse", rate=0.2, seed=0)
        Image.fromarray(damaged).save(tmp_path / f"damaged/{name}.png")

    follow(CHECKOUT / "README.md", tmp_path, SHORTENED)

    assert (tmp_path / "results/usps/report.html").is_file()
    means = json.loads((tmp_path / "report/summary.json").read_text())["methods"]
    assert list(means) == ["microsoft/resnet-50", "microsoft/resnet-50, repaired"]
    assert pd.read_csv(tmp_path / "labels.csv")["label"].tolist() == ["roses", "sunflowers"]
    assert len(list(tmp_path.glob("repaired/*.png"))) == 2
