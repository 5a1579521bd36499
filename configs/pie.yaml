name: pie
title: PIE faces under occlusion, across pose and illumination
seed: 0
# The paper leaves the scaling open. `python -m benchmarks.pie_scaling` chose it on training faces.
dataset: {kind: pie, normalise: standard}
corruptions:
  clean: {kind: none}
  block: {kind: block}
  mesh: {kind: mesh}
methods:
  GMM: {kind: gmm, dimensions: 150, density: kernel}
  LDA: {kind: lda}
  RKPCA-LDA: {kind: rkpca-lda, kpca_dimensions: 150}
  SLDA: {kind: slda}
  VB: {kind: vb, dimensions: 150, density: kernel}
  Robust: {kind: robust}
illustration: {corruptions: [block, mesh], classes: 1, images: 13}  # the paper's Figure 3
published:
  source: Yuan & Neubauer, CVPR 2007, Table 2
  not_comparable: >-
    the paper has 65 people in 9 poses, cropped to 40×32 from the licensed originals; this copy
    has 66 people in 5 near-frontal poses, cropped more tightly to 32×32 and saved as JPEG, and
    its flash numbers are inferred from the images.
  accuracy:
    clean: {GMM: 94.8, LDA: 99.9}
    block: {GMM: 48.9, LDA: 64.8, RKPCA-LDA: 28.2, SLDA: 98.2, VB: 84.4}
    mesh: {GMM: 56.0, LDA: 56.2, RKPCA-LDA: 30.4, SLDA: 63.8, VB: 87.5}
claims:
  VB beats GMM under both occlusions:
    - {higher: [block, VB], lower: [block, GMM]}
    - {higher: [mesh, VB], lower: [mesh, GMM]}
  VB beats LDA under both occlusions:
    - {higher: [block, VB], lower: [block, LDA]}
    - {higher: [mesh, VB], lower: [mesh, LDA]}
  SLDA wins on block:
    - {higher: [block, SLDA], lower: [block, GMM]}
    - {higher: [block, SLDA], lower: [block, LDA]}
    - {higher: [block, SLDA], lower: [block, RKPCA-LDA]}
    - {higher: [block, SLDA], lower: [block, VB]}
  SLDA falls on mesh:
    - {higher: [block, SLDA], lower: [mesh, SLDA]}
  VB overtakes SLDA on mesh:
    - {higher: [mesh, VB], lower: [mesh, SLDA]}
  VB is best under the mesh:
    - {higher: [mesh, VB], lower: [mesh, GMM]}
    - {higher: [mesh, VB], lower: [mesh, LDA]}
    - {higher: [mesh, VB], lower: [mesh, RKPCA-LDA]}
    - {higher: [mesh, VB], lower: [mesh, SLDA]}
  RKPCA does not help LDA:
    - {higher: [block, LDA], lower: [block, RKPCA-LDA]}
    - {higher: [mesh, LDA], lower: [mesh, RKPCA-LDA]}
