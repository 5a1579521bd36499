name: usps
title: USPS digits under impulse noise
seed: 0
repeats: 3
dataset: usps
corruptions:
  clean: {kind: none}
  T=0.3: {kind: impulse, rate: 0.3}
  T=0.4: {kind: impulse, rate: 0.4}
  T=0.5: {kind: impulse, rate: 0.5}
methods:
  GMM: {kind: gmm, dimensions: 30}
  SVM: {kind: svm}
  PCA-SVM: {kind: pca-svm, dimensions: 30}
  KPCA-SVM: {kind: kpca-svm, dimensions: 30}
  VB: {kind: vb, dimensions: 30}
  VB-GMM: {kind: vb-gmm, dimensions: 30}
  VB-SVM: {kind: vb-svm, dimensions: 30}
  Robust: {kind: robust}
claims:
  Marginalising beats the paper's two-step methods:
    - {higher: [T=0.3, VB], lower: [T=0.3, PCA-SVM]}
    - {higher: [T=0.4, VB], lower: [T=0.4, PCA-SVM]}
    - {higher: [T=0.5, VB], lower: [T=0.5, PCA-SVM]}
    - {higher: [T=0.3, VB], lower: [T=0.3, KPCA-SVM]}
    - {higher: [T=0.4, VB], lower: [T=0.4, KPCA-SVM]}
    - {higher: [T=0.5, VB], lower: [T=0.5, KPCA-SVM]}
  Marginalising beats VB's own restoration before the GMM:
    - {higher: [T=0.3, VB], lower: [T=0.3, VB-GMM]}
    - {higher: [T=0.4, VB], lower: [T=0.4, VB-GMM]}
    - {higher: [T=0.5, VB], lower: [T=0.5, VB-GMM]}
  Marginalising beats VB's own restoration before the SVM:
    - {higher: [T=0.3, VB], lower: [T=0.3, VB-SVM]}
    - {higher: [T=0.4, VB], lower: [T=0.4, VB-SVM]}
    - {higher: [T=0.5, VB], lower: [T=0.5, VB-SVM]}
illustration: {corruptions: [T=0.4], classes: 10, images: 3}  # the paper's Figure 2
published:
  source: Yuan & Neubauer, CVPR 2007, Table 1
  accuracy:
    clean: {GMM: 92.2, SVM: 95.6}
    T=0.3: {GMM: 71.2, SVM: 69.2, PCA-SVM: 84.5, KPCA-SVM: 82.5, VB: 86.2}
    T=0.4: {GMM: 61.2, SVM: 53.8, PCA-SVM: 72.4, KPCA-SVM: 72.7, VB: 80.7}
    T=0.5: {GMM: 45.2, SVM: 41.0, PCA-SVM: 60.8, KPCA-SVM: 60.1, VB: 70.0}
  gaps:
    T=0.3:
      SVM: &kernel-width
        below: 6
        cause: >-
          The paper gives no kernel width, and under noise the width decides. Cross-validation on
          clean images picks ours; half its γ is nearly as good on clean digits and beats the paper's
          figure at every T (usps-ablation).
      VB:
        above: 6
        cause: &first-theta >-
          The paper does not state the first ⟨θ⟩, and it decides the result. Ours, 0.25, trusts no
          pixel at first; the paper's figures lie between those from 1 and from 10 (usps-ablation).
    T=0.4:
      SVM: *kernel-width
      VB: {above: 9, cause: *first-theta}
      PCA-SVM:
        above: 5
        cause: >-
          The unstated kernel width again. With half our γ, this cell is within a point of the
          paper's (usps-ablation).
    T=0.5:
      SVM: *kernel-width
      VB: {above: 14, cause: *first-theta}
      GMM:
        above: 5
        cause: >-
          The paper does not say how far it refines the means. Held-out accuracy sets our steps, and
          with none this cell is within 2 points of the paper's, as is the mean of three seeds (usps-ablation).
