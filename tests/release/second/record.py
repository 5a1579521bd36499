"""Write `recorded/` with the code of the second release. Today's code must never write it.

git worktree add ../release 04371b8
CORRUPTBENCH_MIRROR=... python tests/release/second/record.py ../release
"""

import json
import os
import shutil
import sys
import tarfile
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np

CHECKOUT = Path(__file__).resolve().parents[3]


def record(release):
    sys.path.insert(0, str(release))
    os.environ["PYTHONPATH"] = str(release)  # for the workers
    os.environ["CORRUPTBENCH_HOME"] = str(Path("home").resolve())
    import corruptbench

    assert Path(corruptbench.__file__).is_relative_to(release), corruptbench.__file__
    sys.path.insert(0, str(CHECKOUT))
    from tests.release.second import observe

    folder = observe.RECORDED
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    observe.lay_out()
    save_models(observe)

    arrays = {}
    for path in sorted(Path().glob("*.h5")):
        found = observe.answers(path.stem, corruptbench.load(path))
        arrays |= {f"{path.stem}/{what}": array for what, array in found.items()}
        if path.stem in observe.REPAIRING:
            arrays[f"{path.stem}/file"] = observe.repaired_file(path)
        if path.stem in observe.CLASSIFIERS:
            (folder / f"{path.stem}.csv").write_text(observe.command("classify", path, "scans"))
        if not path.stem.startswith("repairer"):
            shutil.copy(path, folder)
    with tarfile.open(folder / "repairers.tar.xz", "w:xz") as archive:
        for path in sorted(Path().glob("repairer*.h5")):
            archive.add(path)
    np.savez_compressed(folder / "answers.npz", **arrays)
    np.savez_compressed(folder / "pixels.npz", **{r: observe.corrupted(r) for r in public_rows()})
    (folder / "surface.json").write_text(json.dumps(observe.surface(), indent=1) + "\n")


def save_models(observe):
    import corruptbench

    observe.command("train-repairer", "pictures", "--steps", 30, "--save", "repairer.h5")
    repairer = corruptbench.load("repairer.h5")
    for kernel, _ in repairer.trained_.layers:  # coarse weights pack into a twentieth of the space
        step = 2 * kernel.std() or 1
        kernel[:] = np.rint(kernel / step) * step + 0.0
    corruptbench.save(repairer, "repairer.h5")

    changes = {
        "normalised": "dataset={kind: files, path: pictures, resize: [10, 8], normalise: range}",
        "repairer-then-svm": "methods.repairer-then-svm={kind: svm, repair: repairer.h5}",
    }
    for name in observe.CLASSIFIERS:
        options = ["--method", name, "--set", changes.get(name, "seed=0"), "--jobs", 1]
        observe.command("train-prior", "models.yaml", *options, "--save", f"{name}.h5")


def public_rows():
    from corruptbench.corruptions.suites import SUITES

    return [
        f"{suite}/{name} {severity}".strip()
        for suite, listed in SUITES.items()
        for name in listed.families
        for severity in listed.severities or [""]
    ]


if __name__ == "__main__":
    release = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        record(release)
