"""What the fork server imports once for all the workers of a parallel test run."""

from importlib import import_module

import numpy as np

from corruptbench.methods.maths.l1 import l1_distances

for module in ("cv2", "sklearn.svm", "onnxruntime", "torch._dynamo", "torch.export.passes"):
    import_module(module)
l1_distances(np.ones((1, 1)), np.ones((1, 1)))  # numba sets itself up on its first call
