# Every kind and key of the first release. pixels.yaml has each corruption's settings.
extends: models.yaml
name: all
title: Every kind and key
seed: 7
repeats: 2
dataset: {kind: files, train: train.npz, test: test.npz, scale: [0, 16]}
corruptions:
  T=0.3: &noise {kind: impulse, rate: 3e-1}
  "no": {<<: *noise, rate: 0.5}
  mixed:
    kind: compose
    steps:
      - none
      - {kind: random-impulse, rate: 0.02}
      - {kind: gaussian, sigma: 0.1}
      - {kind: block, cover: 0.1}
      - {kind: mesh, spacing: 9}
      - {kind: blocks, cover: 0.05}
      - {kind: patch, cover: 0.05}
      - {kind: stripes, cover: 0.02}
      - {kind: dead-rows, rate: 0.02}
      - {kind: scribbles, strokes: 1}
      - {kind: blur, sigma: 0.3}
      - {kind: brightness, offset: 0.1}
      - {kind: contrast, loss: 0.1}
      - {kind: shift, pixels: 0}
  curtain: {kind: "mine:Curtain", columns: 3}
methods:
  gmm: {kind: gmm, dimensions: 6, density: kernel, kernel_width: shared, refinement: leave-one-out, refinement_steps: 2, alpha: 0.5}
  vb-kernel: {kind: vb, dimensions: 6, density: mixture, components: 2, refinement: none, first_precision: 2.0, shortlist: null, pruning: 0.9, determinant: true, iterations: 4}
  svm+noise: {kind: svm, penalty: 10, gamma: 0.02, augment: [*noise, {kind: block}]}
  kpca-svm: {kind: kpca-svm, dimensions: 8, kpca_gamma: 0.02, penalty: 10, gamma: 0.02}
  median-svm: {kind: median-svm, radius: 2, penalty: 10, gamma: 0.05}
  rkpca-lda: {kind: rkpca-lda, dimensions: 10, kpca_dimensions: 8, kpca_gamma: 0.02}
  slda: {kind: slda, dimensions: 5, regions: [2, 1]}
  l1+noise: {kind: nearest-neighbour, metric: l1, augment: *noise}
  naive-bayes: {kind: naive-bayes, smoothing: 0.1}
  gp-pooled: {kind: gp, variation: pooled, shrinkage: 0.3}
  gp-stationary: {kind: gp, variation: stationary, kernel: gaussian}
  Median: {kind: "mine:NearestMedian"}
  Mender: {kind: "mine:Mender", depends: [limit.txt]}
  Ridge: {kind: "sklearn.linear_model:RidgeClassifier", alpha: 3}
published:
  source: Made up for this test
  accuracy:
    clean: {svm: 90, Median: 10}
    "no": {Ridge: 100}
  tolerance: 12
  gaps:
    "no": {Ridge: {below: 40, cause: a miss that is known}}
baseline: svm
claims:
  Noise hurts:
    - {higher: [clean, Ridge], lower: ["no", Ridge]}
notes: [One note, And another]
illustration: {corruptions: [T=0.3], classes: 2, images: 1}
