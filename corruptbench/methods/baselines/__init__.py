"""The classical rivals, by kind. The trained network, `cnn`, is in `methods.cnn`.

svm/                  svm, pca-svm, kpca-svm, median-svm
lda/                  lda, rkpca-lda, slda
src/                  src
naive_bayes/          naive-bayes
nearest_neighbour.py  nearest-neighbour
reconstruction/       the PCA and kernel PCA that `svm/` and `lda/` share
"""
