"""Prediction speed and memory against yardsticks timed in the same run."""

import tracemalloc
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np
from sklearn.decomposition import PCA
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from benchmarks.measuring import Case, load_case, seconds, seconds_in_turns, show
from benchmarks.plain_loop import PlainLoop
from corruptbench.images import Array, flatten
from corruptbench.methods.variational import inference

FEW_PIXELS = 1 << 18  # whole batches, for every method


def matrix_product_rate() -> float:
    """Single-precision operations a second."""
    matrix = np.random.default_rng(0).random((2000, 2000), dtype=np.float32)
    return 2 * 2000**3 / seconds(lambda: matrix @ matrix, rounds=5)


def operations(model: Any, images: Array) -> float:
    """The arithmetic that `predict` really does: the shortlist, its products and factorisations."""
    with (
        patch.object(inference, "fit_components", wraps=inference.fit_components) as first,
        patch.object(inference, "deviation_moments", wraps=inference.deviation_moments) as second,
    ):
        model.predict(images)
    prior = model.parts_["prior"]
    pixels, size = prior.spaces[0].space.basis.shape
    gram, total = pixels * size * (size + 1), 3.0 * len(images) * len(prior.labels) * pixels
    for _, batch, noise, rows, _ in (call.args for call in first.call_args_list):
        total += len(batch) * 2 * pixels * size
        if noise.shape[1] > 1:
            total += len(batch) * gram + len(rows) * (size**3 / 3 + 4 * size**2)
    for _, batch, noise, _, rows, *_ in (call.args for call in second.call_args_list):
        total += len(batch) * (gram + 2 * pixels * size)
        total += len(rows) * (size**2 + (noise.shape[1] > 1) * size**3)
    return total


def against_the_plain_loop(case: Case, rate: float) -> dict[str, str]:
    every = max(len(case.damaged) // 1400, 1)  # the plain loop takes minutes on all the faces
    model, images, truth = case.models["VB"], case.damaged[::every], case.data.test.labels[::every]
    loop = PlainLoop(model.parts_["prior"], len(model.classes_), inference.InferenceSettings())
    answers = []
    plain = seconds(lambda: answers.append(loop.predict(model.scale_.normalise(images))), rounds=1)
    tuned = seconds(lambda: answers.append(model.predict_proba(images).argmax(axis=1)))
    theirs, ours = answers[0], answers[-1]
    limit = operations(model, images) / rate
    gain = (ours == truth).mean() - (theirs == truth).mean()
    return {
        "images": f"{len(images):,}",
        "ms an image, tuned": f"{1000 * tuned / len(images):.3f}",
        "times faster than the plain loop": f"{plain / tuned:.1f}",
        "times slower than the matrix-product limit": f"{tuned / limit:.1f}",
        "labels equal to the plain loop's, %": f"{100 * (ours == theirs).mean():.2f}",
        "accuracy minus the plain loop's, points": f"{100 * gain:.2f}",
    }


def against_pca_svm(case: Case) -> list[list[str]]:
    train, images = case.train, flatten(case.damaged)
    ours = case.models["PCA-SVM"].parts_["svm"]
    pca = PCA(30).fit(train.flat)
    svm = SVC(C=ours.penalty, gamma=ours.gamma).fit(train.flat, train.labels)
    small = SVC(C=ours.penalty, gamma=ours.gamma).fit(pca.transform(train.flat), train.labels)
    rivals = {
        "scikit-learn: PCA reconstruction, then SVC (the paper's PCA-SVM)": lambda: svm.predict(
            pca.inverse_transform(pca.transform(images))
        ),
        "scikit-learn: SVC on the 30 coordinates": lambda: small.predict(pca.transform(images)),
        "our pca-svm, whose kernel is one matrix product": partial(
            case.models["PCA-SVM"].predict, images
        ),
    }
    methods = [partial(case.models[name].predict, images) for name in ("VB", "Robust")]
    *theirs, vb, robust = seconds_in_turns(*rivals.values(), *methods)
    rows = [
        [name, f"{rival / vb:.2f}", f"{rival / robust:.2f}"]
        for name, rival in zip(rivals, theirs, strict=True)
    ]
    return [["times faster than", "VB", "Robust"], *rows]


def scaling(model: Any, images: Array) -> dict[str, str]:
    few = images[: FEW_PIXELS // images[0].size]
    many = np.tile(few, (10, 1, 1))

    def predict(threads: int, *sets: Array) -> None:
        with threadpool_limits(threads):
            for each in sets:
                model.predict(each)

    ten_small, tenfold, two = seconds_in_turns(
        partial(predict, 1, *[few] * 10), partial(predict, 1, many), partial(predict, 2, many)
    )
    with threadpool_limits(1):
        memory = working_memory(model, many) / working_memory(model, few)
    return {
        "ms an image, one thread": f"{1000 * tenfold / len(many):.3f}",
        "two threads, times faster than one": f"{tenfold / two:.2f}",
        "ten times the images, times the time": f"{10 * tenfold / ten_small:.1f}",
        "ten times the images, times the working memory": f"{memory:.2f}",
    }


def working_memory(model: Any, images: Array) -> int:
    """The peak of what is allocated besides the answer."""
    tracemalloc.start()
    answer = model.predict_proba(images)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak - answer.nbytes


def side_by_side(columns: dict[str, dict[str, str]]) -> list[list[str]]:
    names = next(iter(columns.values()))
    return [["", *columns], *([name, *(c[name] for c in columns.values())] for name in names)]


def cores_and_size(cases: dict[str, Case]) -> None:
    columns = {
        f"{method}, {name}": scaling(case.models[method], case.damaged)
        for method in ("VB", "Robust")
        for name, case in cases.items()
    }
    with threadpool_limits(1):
        rate = matrix_product_rate()
    with threadpool_limits(2):
        speed_up = matrix_product_rate() / rate
    title = f"Cores and test-set size (a matrix product on two threads: {speed_up:.2f} times one)"
    show(title, side_by_side(columns))


def load_cases() -> dict[str, Case]:
    return {
        "USPS, T=0.4": load_case("usps", "T=0.4", "VB", "Robust", "PCA-SVM"),
        "PIE, block": load_case("pie", "block", "VB", "Robust"),
    }


def main() -> None:
    cases = load_cases()
    with threadpool_limits(1):
        rate = matrix_product_rate()
        columns = {name: against_the_plain_loop(case, rate) for name, case in cases.items()}
        show(f"VB, one thread (matrix products: {rate / 1e9:.0f} GFLOP/s)", side_by_side(columns))
        show("USPS, T=0.4, one thread each", against_pca_svm(cases["USPS, T=0.4"]))
    cores_and_size(cases)


if __name__ == "__main__":
    main()
