"""The table's columns: scikit-learn estimators built from cached parts."""

METHODS = {
    "gmm": "methods.variational.gmm:GMMClassifier",
    "vb": "methods.variational.classifier:VBClassifier",
    "robust": "methods.robust.classifier:RobustClassifier",
    "svm": "methods.baselines.svm:SVM",
    "pca-svm": "methods.baselines.svm:PCAThenSVM",
    "kpca-svm": "methods.baselines.svm:KernelPCAThenSVM",
    "lda": "methods.baselines.lda:LDA",
    "rkpca-lda": "methods.baselines.lda:RobustKernelPCAThenLDA",
    "slda": "methods.baselines.lda:SubregionLDA",
    "naive-bayes": "methods.baselines.naive_bayes:NaiveBayes",
    "gp": "methods.gp.classifier:GPClassifier",
    "nearest-neighbour": "methods.baselines.nearest_neighbour:NearestNeighbour",
    "median-svm": "methods.baselines.median_svm:MedianThenSVM",
}
