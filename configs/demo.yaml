name: demo
title: scikit-learn's 8×8 digits under impulse noise and occlusion
seed: 0
dataset: digits
corruptions:
  clean: {kind: none}
  T=0.2: {kind: impulse, rate: 0.2}
  T=0.4: {kind: impulse, rate: 0.4}
  block: {kind: block}
methods:
  GMM: {kind: gmm}
  SVM: {kind: svm}
  PCA-SVM: {kind: pca-svm}
  VB: {kind: vb}
  Robust: {kind: robust}
