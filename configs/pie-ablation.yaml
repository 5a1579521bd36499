# Table 2's columns under the scaling of `pie`, and what the paper's other unstated settings do.
# Each added column is named for what it changes.
extends: pie-range
name: pie-ablation
title: PIE, standardised faces, one setting changed at a time
dataset: {kind: pie, test_stride: 7, normalise: standard}
notes: Every seventh test image, which covers each person, pose and flash.
methods:
  VB margin: &margin {kind: vb, dimensions: 150, density: kernel, refinement: margin}
  GMM margin: {<<: *margin, kind: gmm}
  VB-GMM: {kind: vb-gmm, dimensions: 150, density: kernel}
  VB-SVM: {kind: vb-svm, dimensions: 150, density: kernel}
  # Held-out training faces choose a γ near 0.0015.
  RKPCA γ=0.0064: {kind: rkpca-lda, kpca_dimensions: 150, kpca_gamma: 0.0064}
  RKPCA γ=0.0256: {kind: rkpca-lda, kpca_dimensions: 150, kpca_gamma: 0.0256}
claims:
  Marginalising beats VB's own restoration before the GMM:
    - {higher: [block, VB], lower: [block, VB-GMM]}
    - {higher: [mesh, VB], lower: [mesh, VB-GMM]}
  Marginalising beats VB's own restoration before the SVM:
    - {higher: [block, VB], lower: [block, VB-SVM]}
    - {higher: [mesh, VB], lower: [mesh, VB-SVM]}
illustration: {corruptions: [block, mesh], classes: 1, images: 9}
