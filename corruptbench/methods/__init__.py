"""The table's columns: scikit-learn estimators built from cached parts."""

METHODS = {
    "gmm": "methods.gmm:GMMClassifier",
    "vb": "methods.vb:VBClassifier",
    "robust": "methods.robust:RobustClassifier",
    "svm": "methods.svm:SVM",
    "pca-svm": "methods.svm:PCAThenSVM",
    "kpca-svm": "methods.svm:KernelPCAThenSVM",
    "lda": "methods.lda:LDA",
    "rkpca-lda": "methods.lda:RobustKernelPCAThenLDA",
    "slda": "methods.lda:SubregionLDA",
    "naive-bayes": "methods.naive_bayes:NaiveBayes",
    "gp": "methods.gp:GPClassifier",
    "nearest-neighbour": "methods.nearest_neighbour:NearestNeighbour",
    "median-svm": "methods.median_svm:MedianThenSVM",
}
