name: mnist-c
title: MNIST-C
seed: 0
dataset: mnist
suite: {kind: mnist-c}
methods:
  CNN: {kind: cnn}
  SVM: {kind: svm}
  # Yuan & Neubauer's size for digits. Choosing the other two on 60,000 images would take longer than
  # the rest of the table: cross-validation gives the digit 3 about 360 components, and held-out
  # images give USPS 40 steps.
  VB: {kind: vb, dimensions: 30, components: 360, refinement_steps: 40}
  Robust: {kind: robust}
illustration:
  corruptions: [impulse_noise, motion_blur, stripe, fog, zigzag, canny_edges]
notes:
  - >-
    The best published mean over the 15 corruptions that we know of is 92.1, the best run of Ahn et
    al.'s reconstruction with attention (arXiv 2209.13620, from their notebook). Sargolzaei & Rueda
    (arXiv 2408.11309) raise a frozen network from 75.9 to 89.8 by repairing each image first.
    Neither method is a column here, so no cell has a verdict.
  - >-
    CNN standardises each image by its own mean and deviation, which undoes much of brightness and
    fog without training on them.
