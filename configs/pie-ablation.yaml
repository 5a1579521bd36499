# Where VB's distance from Table 2 comes from. `VB` and `GMM` are the columns of `pie`, and each
# other column is named for what it changes.
name: pie-ablation
title: PIE, the prior and the inference changed one part at a time
seed: 0
dataset: {kind: pie, test_stride: 3}
notes: Every third test image, which covers each person, pose and flash.
corruptions:
  clean: {kind: none}
  block: {kind: block}
  mesh: {kind: mesh}
methods:
  GMM: &gmm {kind: gmm, dimensions: 150, density: kernel}
  GMM unrefined: {<<: *gmm, refinement: none}
  GMM leave-one-out: {<<: *gmm, refinement: leave-one-out}
  GMM shared: {<<: *gmm, kernel_width: shared}
  GMM shared, unrefined: {<<: *gmm, kernel_width: shared, refinement: none}
  GMM shared, leave-one-out: {<<: *gmm, kernel_width: shared, refinement: leave-one-out}
  VB: &vb {<<: *gmm, kind: vb}
  VB unrefined: {<<: *vb, refinement: none}
  VB leave-one-out: {<<: *vb, refinement: leave-one-out}
  VB shared: {<<: *vb, kernel_width: shared}
  VB shared, unrefined: {<<: *vb, kernel_width: shared, refinement: none}
  VB shared, leave-one-out: {<<: *vb, kernel_width: shared, refinement: leave-one-out}
  θ=1: {<<: *vb, first_precision: 1}
  θ=0.01: {<<: *vb, first_precision: 0.01}
  θ from shortlist: {<<: *vb, first_precision: shortlist}
  θ from nearest: {<<: *vb, first_precision: nearest}
  no inference: {<<: *vb, iterations: 0}
  no inference, shared: {<<: *vb, iterations: 0, kernel_width: shared}
illustration: {corruptions: [block, mesh], classes: 1, images: 13}
