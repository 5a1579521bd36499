name: usps-suite
title: USPS digits under the corruption suite
seed: 0
dataset: usps
notes:
  - >-
    CNN is trained on clean images. CNN+same is trained again for each corruption, on clean images
    and all that corruption's severities. CNN+others is trained for each family of corruptions, on
    clean images and every row outside the family; for the clean row, that is every row.
baseline: SVM
corruptions:
  clean: {kind: none}
  impulse 0.2: {kind: impulse, rate: 0.2}
  impulse 0.4: {kind: impulse, rate: 0.4}
  impulse 0.6: {kind: impulse, rate: 0.6}
  random-impulse 0.2: {kind: random-impulse, rate: 0.2}
  random-impulse 0.4: {kind: random-impulse, rate: 0.4}
  random-impulse 0.6: {kind: random-impulse, rate: 0.6}
  gaussian 0.4: {kind: gaussian, sigma: 0.4}
  gaussian 0.8: {kind: gaussian, sigma: 0.8}
  gaussian 1.2: {kind: gaussian, sigma: 1.2}
  blocks 0.1: {kind: blocks, cover: 0.1}
  blocks 0.25: {kind: blocks, cover: 0.25}
  blocks 0.4: {kind: blocks, cover: 0.4}
  patch 0.1: {kind: patch, cover: 0.1}
  patch 0.25: {kind: patch, cover: 0.25}
  patch 0.4: {kind: patch, cover: 0.4}
  mesh 8: {kind: mesh, spacing: 8}
  mesh 4: {kind: mesh, spacing: 4}
  mesh 3: {kind: mesh, spacing: 3}
  stripes 0.2: {kind: stripes, cover: 0.2}
  stripes 0.35: {kind: stripes, cover: 0.35}
  stripes 0.5: {kind: stripes, cover: 0.5}
  dead-rows 0.15: {kind: dead-rows, rate: 0.15}
  dead-rows 0.3: {kind: dead-rows, rate: 0.3}
  dead-rows 0.45: {kind: dead-rows, rate: 0.45}
  scribbles 2: {kind: scribbles, strokes: 2}
  scribbles 4: {kind: scribbles, strokes: 4}
  scribbles 8: {kind: scribbles, strokes: 8}
  blur 0.7: {kind: blur, sigma: 0.7}
  blur 1.2: {kind: blur, sigma: 1.2}
  blur 1.8: {kind: blur, sigma: 1.8}
  brightness 0.3: {kind: brightness, offset: 0.3}
  brightness 0.6: {kind: brightness, offset: 0.6}
  brightness 1.0: {kind: brightness, offset: 1.0}
  contrast 0.3: {kind: contrast, loss: 0.3}
  contrast 0.5: {kind: contrast, loss: 0.5}
  contrast 0.7: {kind: contrast, loss: 0.7}
  shift 1: {kind: shift, pixels: 1}
  shift 2: {kind: shift, pixels: 2}
  shift 3: {kind: shift, pixels: 3}
  blur, then impulse:
    {kind: compose, steps: [{kind: blur, sigma: 0.7}, {kind: impulse, rate: 0.2}]}
  patch, then gaussian:
    {kind: compose, steps: [{kind: patch, cover: 0.15}, {kind: gaussian, sigma: 0.4}]}
methods:
  SVM: {kind: svm}
  Median-SVM: {kind: median-svm}
  NN: {kind: nearest-neighbour}
  NN-L1: {kind: nearest-neighbour, metric: l1}
  VB: {kind: vb, dimensions: 30}
  Robust: {kind: robust}
  SVM+impulse: {kind: svm, augment: {kind: impulse, rate: 0.4}}
  CNN: {kind: cnn}
  CNN+same: {kind: cnn, augment: same-corruption}
  CNN+others: {kind: cnn, augment: other-families}
illustration:
  corruptions: [impulse 0.4, gaussian 0.8, patch 0.25, stripes 0.35, scribbles 4, blur 1.2]
