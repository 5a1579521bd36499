"""LIBSVM text: a label, then `index:value` for each pixel that is not zero, counted from 1."""

import io
from pathlib import Path

from sklearn.datasets import load_svmlight_file

from corruptbench.errors import InputError
from corruptbench.formats.arrays import Arrays, flat_shape, from_arrays
from corruptbench.formats.base import Layout, Raw, spelled
from corruptbench.formats.limits import check_array, check_count
from corruptbench.formats.text import lines_of


def read(path: Path, layout: Layout) -> Raw:
    # scikit-learn would turn labels into numbers, so they are taken here and it is given zeros.
    labels, content, last_index = [], io.BytesIO(), 0
    for number, line in enumerate(lines_of(path), 1):
        if not (words := line.partition("#")[0].split()):
            continue
        label, *pairs = words
        indices = [pair.partition(":") for pair in pairs[:1] + pairs[-1:]]
        if ":" in label or not all(index.isdecimal() and colon for index, colon, _ in indices):
            raise InputError(f"{path}:{number}: expected LIBSVM's `label index:value ...`")
        if indices and int(indices[0][0]) == 0:
            cause = "LIBSVM counts pixels from 1; in scikit-learn, save with zero_based=False"
            raise InputError(f"{path}:{number}: {cause}")
        last_index = max([last_index, *(int(index) for index, _, _ in indices)])
        labels.append(label)
        check_count(path, len(labels))
        check_array(path, (len(labels), last_index))
        content.write(" ".join(["0", *pairs, "\n"]).encode())
    if not labels:
        raise InputError(f"{path}: it holds no images")
    stated = layout.shape[0] * layout.shape[1] if layout.shape else 0
    height, width = flat_shape(path, max(last_index, stated), layout)
    check_array(path, (len(labels), height, width))
    content.seek(0)
    pixels, _ = load_svmlight_file(content, n_features=height * width, zero_based=False)
    return from_arrays(path, Arrays(pixels.toarray(), spelled(labels, path, "label")), layout)
