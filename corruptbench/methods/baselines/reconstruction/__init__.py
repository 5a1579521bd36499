"""PCA and kernel PCA, the first step of the two-step rivals in `svm` and `lda`."""
