name: pie-suite
title: PIE faces under the corruption suite
seed: 0
dataset: {kind: pie, test_stride: 3}
notes:
  - Every third test image, which covers each person, pose and flash.
  - >-
    CNN is trained on clean images. CNN+same is trained again for each corruption, on clean images
    and all that corruption's severities. CNN+others is trained for each family of corruptions, on
    clean images and every row outside the family; for the clean row, that is every row.
baseline: LDA
corruptions:
  clean: {kind: none}
  impulse 0.2: {kind: impulse, rate: 0.2}
  impulse 0.5: {kind: impulse, rate: 0.5}
  random-impulse 0.2: {kind: random-impulse, rate: 0.2}
  random-impulse 0.5: {kind: random-impulse, rate: 0.5}
  gaussian 0.15: {kind: gaussian, sigma: 0.15}
  gaussian 0.4: {kind: gaussian, sigma: 0.4}
  blocks 0.2: {kind: blocks, cover: 0.2}
  blocks 0.45: {kind: blocks, cover: 0.45}
  patch 0.2: {kind: patch, cover: 0.2}
  patch 0.45: {kind: patch, cover: 0.45}
  mesh 8: {kind: mesh, spacing: 8}
  mesh 4: {kind: mesh, spacing: 4}
  stripes 0.25: {kind: stripes, cover: 0.25}
  stripes 0.5: {kind: stripes, cover: 0.5}
  dead-rows 0.2: {kind: dead-rows, rate: 0.2}
  dead-rows 0.45: {kind: dead-rows, rate: 0.45}
  scribbles 3: {kind: scribbles, strokes: 3}
  scribbles 8: {kind: scribbles, strokes: 8}
  blur 0.7: {kind: blur, sigma: 0.7}
  blur 1.5: {kind: blur, sigma: 1.5}
  brightness 0.25: {kind: brightness, offset: 0.25}
  brightness 0.6: {kind: brightness, offset: 0.6}
  contrast 0.3: {kind: contrast, loss: 0.3}
  contrast 0.6: {kind: contrast, loss: 0.6}
  shift 1: {kind: shift, pixels: 1}
  shift 2: {kind: shift, pixels: 2}
  blur, then impulse:
    {kind: compose, steps: [{kind: blur, sigma: 0.7}, {kind: impulse, rate: 0.2}]}
  patch, then gaussian:
    {kind: compose, steps: [{kind: patch, cover: 0.15}, {kind: gaussian, sigma: 0.15}]}
methods:
  LDA: {kind: lda}
  RKPCA-LDA: {kind: rkpca-lda, kpca_dimensions: 150}
  SLDA: {kind: slda}
  Median-SVM: {kind: median-svm}
  NN: {kind: nearest-neighbour}
  NN-L1: {kind: nearest-neighbour, metric: l1}
  VB: {kind: vb, dimensions: 150, density: kernel}
  Robust: {kind: robust}
  LDA+blocks: {kind: lda, augment: {kind: blocks, cover: 0.3}}
  CNN: {kind: cnn}
  CNN+same: {kind: cnn, augment: same-corruption}
  CNN+others: {kind: cnn, augment: other-families}
illustration:
  corruptions: [impulse 0.5, gaussian 0.4, patch 0.2, stripes 0.5, scribbles 8, blur 1.5]
