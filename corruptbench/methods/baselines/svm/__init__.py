"""The Gaussian-kernel SVM: alone, after a reconstruction, and after a median filter."""
