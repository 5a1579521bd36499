# What the settings that the paper leaves unstated do to Table 1. The damaged pixels are those of
# `usps`. Each column changes one thing, and is named for it.
name: usps-ablation
title: USPS, one setting changed at a time
seed: 0
repeats: 3
dataset: usps
corruptions:
  clean: {kind: none}
  T=0.3: {kind: impulse, rate: 0.3}
  T=0.4: {kind: impulse, rate: 0.4}
  T=0.5: {kind: impulse, rate: 0.5}
methods:
  VB: &vb {kind: vb, dimensions: 30}
  θ=10: {<<: *vb, first_precision: 10}
  θ=1: {<<: *vb, first_precision: 1}
  θ=1, no pruning: {<<: *vb, first_precision: 1, pruning: null}
  θ=1, determinant: {<<: *vb, first_precision: 1, determinant: true}
  θ from shortlist: {<<: *vb, first_precision: shortlist}
  θ from nearest: {<<: *vb, first_precision: nearest}
  no inference: {<<: *vb, iterations: 0}
  VB unrefined: {<<: *vb, refinement: none}
  VB margin: {<<: *vb, refinement: margin}
  VB K=29: {<<: *vb, components: 29}  # the paper's average
  GMM: &gmm {kind: gmm, dimensions: 30}
  GMM unrefined: {<<: *gmm, refinement: none}
  GMM margin: {<<: *gmm, refinement: margin}
  GMM K=29: {<<: *gmm, components: 29}
  SVM: {kind: svm}
  SVM γ/2: &wide {kind: svm, penalty: 10, gamma: 0.00414}  # half the cross-validated γ
  PCA-SVM γ/2: {<<: *wide, kind: pca-svm, dimensions: 30}
illustration: {corruptions: [T=0.4]}
