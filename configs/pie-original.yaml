# The paper's exact protocol, for those who hold the licensed CMU PIE database: 65 people, 9 poses
# and 21 flashes, cropped to 40×32. docs/data.md describes the manifest. Run it with
#   corruptbench run pie-original --set dataset.manifest=PATH --out results/pie-original
extends: pie
name: pie-original
title: The original PIE faces under occlusion
dataset: {kind: pie-original, manifest: pie-original.csv, normalise: standard}
illustration: {corruptions: [block, mesh], classes: 1, images: 13}
published:
  source: Yuan & Neubauer, CVPR 2007, Table 2
  accuracy:
    clean: {GMM: 94.8, LDA: 99.9}
    block: {GMM: 48.9, LDA: 64.8, RKPCA-LDA: 28.2, SLDA: 98.2, VB: 84.4}
    mesh: {GMM: 56.0, LDA: 56.2, RKPCA-LDA: 30.4, SLDA: 63.8, VB: 87.5}
