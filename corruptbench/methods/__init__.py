"""The table's columns: scikit-learn estimators built from cached parts."""

METHODS = {
    "gmm": "methods.variational.classifier:GMMClassifier",
    "vb": "methods.variational.classifier:VBClassifier",
    "vb-gmm": "methods.variational.two_step:VBThenGMM",
    "vb-svm": "methods.variational.two_step:VBThenSVM",
    "robust": "methods.robust.classifier:RobustClassifier",
    "photo": "methods.photo.classifier:PhotoClassifier",
    "probe": "methods.photo.probe:ProbeClassifier",
    "svm": "methods.baselines.svm.classifiers:SVM",
    "pca-svm": "methods.baselines.svm.classifiers:PCAThenSVM",
    "kpca-svm": "methods.baselines.svm.classifiers:KernelPCAThenSVM",
    "lda": "methods.baselines.lda.classifiers:LDA",
    "rkpca-lda": "methods.baselines.lda.classifiers:RobustKernelPCAThenLDA",
    "slda": "methods.baselines.lda.classifiers:SubregionLDA",
    "naive-bayes": "methods.baselines.naive_bayes:NaiveBayes",
    "gp": "methods.gp.classifier:GPClassifier",
    "nearest-neighbour": "methods.baselines.nearest_neighbour:NearestNeighbour",
    "median-svm": "methods.baselines.svm.median:MedianThenSVM",
    "src": "methods.baselines.src.classifier:SparseRepresentation",
    "cnn": "methods.cnn.classifier:CNNClassifier",
}
