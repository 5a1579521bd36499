"""Which `normalise` the `pie` table should use, judged on training faces alone.

Each of the eight training flashes is held out in turn. A quarter of its faces, 660 in all, are
occluded and labelled by a prior of the other seven flashes, left unrefined to save time. The choice
is the scaling with VB's best mean over block and mesh.
"""

import numpy as np

from benchmarks.measuring import show
from corruptbench.corruptions.base import Clean
from corruptbench.corruptions.occlusion import Block, Mesh
from corruptbench.datasets.pie import PIE, TRAINING_FLASHES
from corruptbench.images import Array, Domain, Images, grey
from corruptbench.io.downloads import Downloader
from corruptbench.methods.variational.classifier import GMMClassifier, VBClassifier
from corruptbench.store.cache import Cache

ROWS = {"clean": Clean(), "block": Block(), "mesh": Mesh()}


def held_out_accuracy(images: Images) -> dict[str, Array]:
    """Each method's percent on each of `ROWS`."""
    faces, people, poses = images.read(), images.labels, images.groups
    flashes = np.arange(len(faces)) % len(TRAINING_FLASHES)
    damaged = [grey(row(faces, np.random.default_rng(0)).images) for row in ROWS.values()]
    right: dict[str, list[list[Array]]] = {"GMM": [], "VB": []}
    for flash in range(len(TRAINING_FLASHES)):
        train = flashes != flash
        asked = ~train & (people % 4 == flash % 4)
        gmm = GMMClassifier(dimensions=150, density="kernel", refinement="none")
        gmm.fit(grey(faces[train]), people[train], poses[train])
        vb = VBClassifier().assemble(Domain(gmm.classes_, gmm.image_shape_, gmm.scale_), gmm.parts_)
        for name, model in (("GMM", gmm), ("VB", vb)):
            right[name].append([model.predict(row[asked]) == people[asked] for row in damaged])
    return {name: 100 * np.hstack(folds).mean(axis=1) for name, folds in right.items()}


def main() -> None:
    fetch = Downloader(Cache.default().downloads).fetch
    table = [["normalise", *(f"{name} {row}" for name in ("GMM", "VB") for row in ROWS)]]
    occluded = {}
    for how in (None, "range", "standard"):
        faces = PIE(normalise=how).open(fetch).train
        assert faces is not None
        found = held_out_accuracy(faces)
        table.append([how or "none", *(f"{x:.1f}" for x in (*found["GMM"], *found["VB"]))])
        occluded[how or "none"] = found["VB"][1:].mean()
    show("Accuracy on held-out training flashes, %", table)
    print("Chosen:", max(occluded, key=occluded.__getitem__))


if __name__ == "__main__":
    main()
