name: mnist
title: MNIST digits with Gaussian-process classes
seed: 0
dataset: mnist
corruptions:
  clean: {kind: none}
  T=0.3: {kind: impulse, rate: 0.3}
  T=0.5: {kind: impulse, rate: 0.5}
  block: {kind: block}
methods:
  NaiveBayes: {kind: naive-bayes, smoothing: 1e-9}  # plain: scikit-learn's default floor
  GP-Gaussian: {kind: gp, kernel: gaussian, variation: white}
  GP-Laplace: {kind: gp, kernel: laplace, variation: white}
  GP-diagonal: {kind: gp, variation: diagonal}
  GP-pooled: {kind: gp, variation: pooled}
  GP-class: {kind: gp, variation: class}
  Robust: {kind: robust}
notes:
  - >-
    Ours is a reconstruction: the poster gives no hyper-parameters. It takes W to be diagonal:
    GP-Gaussian and GP-Laplace have one variance for all pixels, and GP-diagonal one for each.
    GP-pooled and GP-class are our variants, with full empirical covariances.
  - >-
    NaiveBayes is the plain method, all but unsmoothed. Cross-validated smoothing brings it within a
    point of GP-Gaussian on clean images (docs/gaussian-process.md).
published:
  source: Islam, Learning Image with Gaussian Process Regression and Application to Classification (poster, 2019)
  tolerance: 1  # it gives whole numbers, and 10,000 images fix ours to about 0.7
  accuracy:  # it has one figure for its model, whose W is diagonal, and names no kernel for it
    clean: {NaiveBayes: 53, GP-diagonal: 87}
  gaps:
    clean:
      GP-diagonal:
        below: 4
        cause: >-
          The poster gives no hyper-parameters, nor its training set's size. With 6,000 images a
          class the kernel only smooths means that are already fixed, so W decides, and we know no
          diagonal W that reaches 87. A full one (GP-pooled) passes it.
