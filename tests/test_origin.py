import json
import subprocess

import pytest

from corruptbench.keys.origin import commit_of


def git(folder, *arguments):
    author = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    return subprocess.check_output(["git", "-C", folder, *author, *arguments], text=True).strip()


@pytest.fixture
def checkout(tmp_path):
    for name in ("corruptbench/a.py", "configs/a.yaml", "results/a.csv"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).touch()
    for command in ("init -q", "add .", "commit -qm first"):
        git(tmp_path, *command.split())
    return tmp_path


@pytest.mark.parametrize(
    ("edited", "remark"),
    [
        ("results/a.csv", ""),
        ("corruptbench/a.py", " with changes"),
        ("corruptbench/new.py", " with changes"),
    ],
)
def test_a_checkout_gives_its_commit_and_says_if_the_code_has_changed(checkout, edited, remark):
    (checkout / edited).write_text("1")
    assert commit_of(checkout / "corruptbench") == git(checkout, "rev-parse", "HEAD") + remark


@pytest.mark.parametrize("commit", ["a" * 40, None])
def test_an_install_gives_what_pip_noted_and_not_the_repository_around_it(checkout, commit):
    (record := checkout / "venv/corruptbench-1.dist-info").mkdir(parents=True)
    source = {"vcs_info": {"commit_id": commit}} if commit else {"archive_info": {}}
    (record / "direct_url.json").write_text(json.dumps(source))
    assert commit_of(checkout / "venv/corruptbench") == commit
