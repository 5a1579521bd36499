"""Write `recorded/` with the code of the first release. Today's code must never write it.

git worktree add ../release 76d148d
CORRUPTBENCH_MIRROR=... python tests/release/record.py ../release
"""

import json
import os
import shutil
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np


def record(checkout):
    sys.path.insert(0, str(checkout))
    os.environ["PYTHONPATH"] = str(checkout)  # for the workers
    import observe

    import corruptbench

    assert Path(corruptbench.__file__).is_relative_to(checkout), corruptbench.__file__
    folder = observe.RECORDED.resolve()
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    observe.lay_out()

    os.environ["CORRUPTBENCH_HOME"] = str(folder / "cache")
    observe.command("infer", "tiny.yaml", "--jobs", 1)
    os.environ["CORRUPTBENCH_HOME"] = str(Path("home").resolve())

    observe.save_models(folder / "models")
    models = {name: corruptbench.load(folder / f"models/{name}.h5") for name in observe.MODELS}
    models |= {name: observe.fitted(name) for name in observe.ESTIMATORS}
    arrays = {
        f"{name}/{what}": array
        for name, model in models.items()
        for what, array in observe.answers(model).items()
    }
    np.savez_compressed(folder / "answers.npz", regression=observe.regression(), **arrays)
    for path in (folder / "models").glob("*.h5"):
        path.with_suffix(".csv").write_text(observe.command("classify", path, "scans"))

    for name in ("tiny", "everything"):
        cells, files = observe.report(f"{name}.yaml")
        (folder / f"{name}.csv").write_text(cells)
    facts = {
        "pixels": observe.pixels(),
        "data sets": {n: observe.data_set(n) for n in [*observe.OWN_SETS, *observe.PUBLIC_SETS]},
        "report": files,
        "surface": observe.surface(),
    }
    (folder / "facts.json").write_text(json.dumps(facts, indent=1) + "\n")


if __name__ == "__main__":
    release = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        record(release)
