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
  accuracy:
    clean: {NaiveBayes: 53, GP-Gaussian: 87, GP-Laplace: 87, GP-diagonal: 87}
  gaps:
    clean:
      GP-Gaussian:
        below: 6
        cause: >-
          With W = w·I, the kernel only smooths class means that 6,000 images already
          fix: over 99.9% of labels are the same with no kernel at all. A variance for each pixel
          (GP-diagonal) comes within 3 points of the poster's figure.
      GP-Laplace: {below: 6, cause: The same cause as for GP-Gaussian.}
