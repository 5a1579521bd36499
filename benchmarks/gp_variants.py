"""What the poster's model gains from its kernel, and its baseline from smoothing, on clean MNIST.

Run `python -m benchmarks.gp_variants`. Every variant is reported; none is chosen from this table.
"""

from itertools import product

import numpy as np

from corruptbench import GPClassifier
from corruptbench.datasets.mnist import MNIST
from corruptbench.images import Array, grey
from corruptbench.io.downloads import Downloader
from corruptbench.methods.baselines.naive_bayes import NaiveBayes
from corruptbench.methods.gp.empirical import summarise
from corruptbench.methods.maths.distances import squared_distances
from corruptbench.methods.training_set import TrainingSet
from corruptbench.store.cache import Cache


def without_kernel(train: TrainingSet, test: TrainingSet) -> Array:
    """Bayes' rule on N(class mean, v·I), with one variance v a class: no Gaussian process."""
    counts, means, scatters = summarise(train.flat, train.labels)
    size = means.shape[1]
    variances = scatters / (counts - 1) / size
    deviance = squared_distances(test.flat, means) / variances + size * np.log(variances)
    return (np.log(counts) - deviance / 2).argmax(axis=1)


def main() -> None:
    data = MNIST().open(Downloader(Cache.default().downloads).fetch)
    assert data.train is not None
    train, test = (
        TrainingSet(grey(split.read()), split.labels, split.classes, split.groups)
        for split in (data.train, data.test)
    )
    plain = without_kernel(train, test)

    def report(name: str, labels: Array) -> None:
        accuracy, agreement = (100 * np.mean(labels == other) for other in (test.labels, plain))
        print(f"| {name} | {accuracy:.2f} | {agreement:.2f} |", flush=True)

    print("| model | accuracy | same label as with no kernel |\n| --- | ---: | ---: |")
    report("no kernel: class means and white noise", plain)
    for variation, kernel in product(("white", "stationary"), ("gaussian", "laplace")):
        model = GPClassifier(kernel=kernel, variation=variation).fit(train.images, train.labels)
        length = model.parts_["gp"].posteriors.length_scale
        report(f"GP, `{variation}`, `{kernel}` (ℓ = {length:.1f})", model.predict(test.images))
    for smoothing in (1e-9, 1e-6, 1e-3, "auto"):
        model = NaiveBayes(smoothing=smoothing).fit(train.images, train.labels)
        chosen = f" ({model.parts_['normals'].smoothing:g})" if smoothing == "auto" else ""
        report(f"naive Bayes, smoothing {smoothing}{chosen}", model.predict(test.images))


if __name__ == "__main__":
    main()
