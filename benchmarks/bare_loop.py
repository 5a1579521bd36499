"""One process's share of an ONNX network's batches, with nothing of ours imported.

Usage: python bare_loop.py NETWORK IMAGES BATCH PART PARTS
"""

import sys

import numpy as np
import onnxruntime

network, images = sys.argv[1:3]
size, part, parts = map(int, sys.argv[3:])
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
session = onnxruntime.InferenceSession(network, options)
pixels, name = np.load(images, mmap_mode="r"), session.get_inputs()[0].name
for start in range(part * size, len(pixels), parts * size):
    batch = pixels[start : start + size].transpose(0, 3, 1, 2) / np.float32(255)
    session.run(None, {name: batch})[0].argmax(axis=1)
