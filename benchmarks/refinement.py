"""What each `refinement` does to the `pie` table's prior, judged on training faces alone.

Each training flash is held out in turn, in one pose, and labelled clean and under both occlusions.
"""

import numpy as np

import corruptbench
from benchmarks.measuring import show
from corruptbench.datasets.pie import PIE, TRAINING_FLASHES
from corruptbench.images import BLACK, WHITE, grey
from corruptbench.io.downloads import Downloader
from corruptbench.store.cache import Cache

REFINEMENTS = ("none", "stated", "margin")
ROWS = ("none", "block", "mesh")


def main() -> None:
    images = PIE(normalise="standard").open(Downloader(Cache.default().downloads).fetch).train
    assert images is not None
    faces, people, poses = grey(images.read()), images.labels, images.groups
    flashes = np.arange(len(faces)) % len(TRAINING_FLASHES)
    rows = [corruptbench.corrupt(faces, kind, seed=0, scale=(BLACK, WHITE)) for kind in ROWS]
    table = [["refinement", "clean", "block", "mesh"]]
    for refinement in REFINEMENTS:
        model = corruptbench.VBClassifier(
            dimensions=150, density="kernel", refinement=refinement, refinement_steps=640
        )
        scores = []
        for flash in range(len(TRAINING_FLASHES)):
            in_pose = poses == flash % (poses.max() + 1)
            train, held_out = in_pose & (flashes != flash), in_pose & (flashes == flash)
            model.fit(faces[train], people[train])
            scores.append([model.score(row[held_out], people[held_out]) for row in rows])
        table.append([refinement, *(f"{score:.1f}" for score in 100 * np.mean(scores, axis=0))])
    show("VB on 528 held-out training faces, after at most 640 steps, %", table)


if __name__ == "__main__":
    main()
