"""The commit that this copy of the package came from, where there is one."""

import json
import subprocess
from contextlib import suppress
from importlib.metadata import distributions
from pathlib import Path

_CODE = ("corruptbench", "configs", "pyproject.toml")  # a rebuilt table is no change to the code


def commit_of(package: Path) -> str | None:
    """That of a checkout, or the one that pip noted when it installed from a git URL."""
    home = package.parent
    # Beside the package and nowhere above, since a user's own repository may hold their venv.
    if (home / ".git").exists() and (home / "configs").is_dir():
        with suppress(OSError, subprocess.CalledProcessError):
            changes = _git(home, "status", "--porcelain", "--untracked-files=normal", "--", *_CODE)
            return _git(home, "rev-parse", "HEAD") + (" with changes" if changes else "")
    for installed in distributions(name=package.name, path=[str(home)]):
        source = json.loads(installed.read_text("direct_url.json") or "{}")
        return source.get("vcs_info", {}).get("commit_id")
    return None


def _git(folder: Path, *arguments: str) -> str:
    command = ["git", "--no-optional-locks", "-C", str(folder), *arguments]
    return subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL).strip()
