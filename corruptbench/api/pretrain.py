"""Training the shipped repairer from nothing: python -m corruptbench.api.pretrain PHOTOS WEIGHTS"""

import sys
from pathlib import Path

import numpy as np

from corruptbench.api.inputs import files_of
from corruptbench.api.patches import read_patches
from corruptbench.api.repairer import train_cached
from corruptbench.formats.image.content import content_of
from corruptbench.images import FILE_SCALE
from corruptbench.io.atomic import write_whole
from corruptbench.io.destination import claim_file
from corruptbench.io.image_hashes import hashes_of, pixel_hashes
from corruptbench.methods.repair.part import RepairPart
from corruptbench.methods.repair.pretrained import WEIGHTS, packed
from corruptbench.methods.repair.stages import PRETRAINING


def pretrain(photos: Path, weights: Path) -> None:
    """If it is stopped, the same call goes on from its last round."""
    claim_file(weights, WEIGHTS.samefile, [photos], overwrite=False)
    images = read_patches([photos], None, seed=0, show=True)
    trained = train_cached(RepairPart(PRETRAINING), images, FILE_SCALE, seed=0, show=True)
    hashes = np.union1d(pixel_hashes(images), hashes_of(map(content_of, files_of([photos]))))
    write_whole(weights, packed(trained, hashes))


if __name__ == "__main__":
    pretrain(*map(Path, sys.argv[1:]))
