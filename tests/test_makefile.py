import shutil
import subprocess
from pathlib import Path

import pytest


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
@pytest.mark.parametrize("unavailable", ["nothing", "pie"])
def test_make_tables_builds_what_it_can_and_fails_if_a_download_does(tmp_path, unavailable):
    (tmp_path / "bin").mkdir()
    for name in ("pip", "python", "corruptbench"):
        script = f'#!/bin/sh\necho "$@"\n[ "$*" != "download {unavailable}" ]\n'
        (tmp_path / "bin" / name).write_text(script)
        (tmp_path / "bin" / name).chmod(0o755)
    command = ["make", "-C", Path(__file__).parents[1], "tables", f"VENV={tmp_path}"]
    made = subprocess.run(command, capture_output=True, text=True)
    assert "run usps" in made.stdout and "run mnist" in made.stdout
    assert bool(made.returncode) == ("pie was not built" in made.stdout) == (unavailable == "pie")
