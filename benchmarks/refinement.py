"""How far to refine the `pie` table's prior for GMM and for VB, judged on clean training faces.

`refinement_steps: auto` serves GMM: it asks the density to label held-out images. Here VB is asked
as well, on the same folds: each training flash in turn, in one pose. The choice for a method is its
best number of steps, the fewest if tied.
"""

import numpy as np

from benchmarks.measuring import show
from corruptbench.datasets.pie import PIE, TRAINING_FLASHES
from corruptbench.images import Domain, grey
from corruptbench.io.downloads import Downloader
from corruptbench.methods.variational.classifier import VBClassifier
from corruptbench.methods.variational.gmm import GMMClassifier
from corruptbench.store.cache import Cache

STEPS = (0, 40, 160, 640)


def main() -> None:
    images = PIE(normalise="standard").open(Downloader(Cache.default().downloads).fetch).train
    assert images is not None
    faces, people, poses = grey(images.read()), images.labels, images.groups
    flashes = np.arange(len(faces)) % len(TRAINING_FLASHES)
    accuracy = np.empty((2, len(STEPS), len(TRAINING_FLASHES)))
    for flash in range(len(TRAINING_FLASHES)):
        in_pose = poses == flash % (poses.max() + 1)
        train, held_out = in_pose & (flashes != flash), in_pose & (flashes == flash)
        for column, steps in enumerate(STEPS):
            gmm = GMMClassifier(dimensions=150, density="kernel", refinement_steps=steps)
            gmm.fit(faces[train], people[train])
            domain = Domain(gmm.classes_, gmm.image_shape_, gmm.scale_)
            for row, model in enumerate((gmm, VBClassifier().assemble(domain, gmm.parts_))):
                accuracy[row, column, flash] = model.score(faces[held_out], people[held_out])
    table = [["steps", *map(str, STEPS), "chosen"]]
    for name, curve in zip(("GMM", "VB"), (100 * accuracy.mean(axis=2)).round(1), strict=True):
        table.append([name, *map(str, curve), str(STEPS[curve.argmax()])])
    show("Accuracy on held-out clean training faces, %", table)


if __name__ == "__main__":
    main()
