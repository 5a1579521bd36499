"""MNIST-C (Mu & Gilmer 2019). Unlike CIFAR-10-C, it rounds its results to the nearest level."""
