"""The classical rivals. `reconstruction` holds the PCA and kernel PCA that several share."""
