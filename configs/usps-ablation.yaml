# What the settings that the paper leaves unstated do to Table 1. The damaged pixels are the first
# draw of `usps`, and every column is trained three times. Each column changes one thing, and is named for it.
name: usps-ablation
title: USPS, one setting changed at a time
seed: 0
seeds: 3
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
  M=20: {<<: *vb, dimensions: 20}
  M=40: {<<: *vb, dimensions: 40}
  a=b=1e-7: {<<: *vb, gamma_shape: 1e-7, gamma_rate: 1e-7}
  a=b=1e-3: {<<: *vb, gamma_shape: 1e-3, gamma_rate: 1e-3}
  VB, 8 mixtures: {<<: *vb, mixtures: 8}
  GMM: &gmm {kind: gmm, dimensions: 30}
  GMM unrefined: {<<: *gmm, refinement: none}
  GMM margin: {<<: *gmm, refinement: margin}
  GMM K=29: {<<: *gmm, components: 29}
  GMM, 8 mixtures: {<<: *gmm, mixtures: 8}
  SVM: {kind: svm}
  SVM γ/2: &wide {kind: svm, penalty: 10, gamma: 0.00414}  # half the cross-validated γ
  PCA-SVM γ/2: {<<: *wide, kind: pca-svm, dimensions: 30}
claims:  # 1.5 points is about a cell's 95% interval
  Other small a and b do not matter:
    - {higher: [T=0.4, a=b=1e-7], lower: [T=0.4, VB], slack: 1.5}
    - {higher: [T=0.4, VB], lower: [T=0.4, a=b=1e-7], slack: 1.5}
    - {higher: [T=0.4, a=b=1e-3], lower: [T=0.4, VB], slack: 1.5}
    - {higher: [T=0.4, VB], lower: [T=0.4, a=b=1e-3], slack: 1.5}
  M from 20 to 40 is good:
    - {higher: [clean, M=20], lower: [clean, VB], slack: 1.5}
    - {higher: [T=0.4, M=20], lower: [T=0.4, VB], slack: 1.5}
    - {higher: [clean, M=40], lower: [clean, VB], slack: 1.5}
    - {higher: [T=0.4, M=40], lower: [T=0.4, VB], slack: 1.5}
  Several mixtures narrow the gap to the SVM on clean digits:
    - {higher: [clean, "GMM, 8 mixtures"], lower: [clean, GMM]}
  Several mixtures close that gap:
    - {higher: [clean, "GMM, 8 mixtures"], lower: [clean, SVM]}
  Inference beats the shortlist alone:
    - {higher: [T=0.3, VB], lower: [T=0.3, no inference]}
    - {higher: [T=0.4, VB], lower: [T=0.4, no inference]}
    - {higher: [T=0.5, VB], lower: [T=0.5, no inference]}
illustration: {corruptions: [T=0.4]}
