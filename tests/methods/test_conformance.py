"""What every built-in method must do. A new line in the registry is tested here unasked."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_digits
from threadpoolctl import threadpool_info, threadpool_limits

from corruptbench.images import Domain
from corruptbench.methods import METHODS
from corruptbench.methods.base import ImageClassifier, Inference
from corruptbench.methods.part import result_type
from corruptbench.methods.threads import for_each
from corruptbench.settings import load_kind
from corruptbench.store.cache import Cache, Entry

DIGITS = load_digits()
IMAGES, LABELS = DIGITS.images[DIGITS.target < 4], DIGITS.target[DIGITS.target < 4]
NAMES = np.array(["zero", "one", "two", "three"])[LABELS]
# Those for photographs need a backbone, and test_photo.py asks the same of them.
every_kind = pytest.mark.parametrize("kind", [k for k in METHODS if k not in ("photo", "probe")])


@every_kind
def test_it_learns_and_its_parts_survive_the_cache(kind, home):
    method = load_kind(METHODS, kind)
    model = method().fit(IMAGES[:160], NAMES[:160])
    probabilities = model.predict_proba(IMAGES[160:460])
    assert_allclose(probabilities.sum(axis=1), 1, rtol=1e-5)
    assert model.score(IMAGES[160:460], NAMES[160:460]) > 0.7

    parts = {}
    for name, part in model.parts().items():
        Cache(home).write(Entry("parts", name), model.parts_[name], "")
        parts[name] = Cache(home).read(Entry("parts", name), result_type(part))
    again = method().assemble(Domain(model.classes_, (8, 8), model.scale_), parts)
    assert_allclose(again.predict_proba(IMAGES[160:460]), probabilities, atol=1e-4)


@every_kind
def test_duplicates_constant_pixels_and_a_class_of_one_give_finite_results(kind):
    images = np.concatenate(
        [np.repeat(IMAGES[:1], 6, axis=0), IMAGES[LABELS == 1][:6], IMAGES[2:3]]
    )
    model = load_kind(METHODS, kind)().fit(images, [0] * 6 + [1] * 6 + [2])
    assert np.isfinite(model.predict_proba(np.concatenate([images, 0 * images]))).all()
    assert (model.predict(images[:6]) == 0).all()


def test_convergence_is_passed_on_in_the_images_order():
    class Iterating(ImageClassifier):
        batch_pixels = 1

        def parts(self):
            return {}

        def _infer(self, images, groups, restore):
            return Inference(np.full((len(images), 4), 0.25), converged=images[:, 4, 4] > 8)

    model = Iterating().fit(IMAGES, LABELS)
    assert (model.infer(IMAGES).converged == (IMAGES[:, 4, 4] > 8)).all()


def test_overlapping_callers_leave_blas_as_they_found_it():
    def blas_threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    started, may_end = [Event(), Event()], [Event(), Event()]

    def work(caller):
        started[caller].set()
        assert may_end[caller].wait(60)

    with threadpool_limits(2), ThreadPoolExecutor(2) as pool:
        before, calls = blas_threads(), []
        for caller in (0, 1):
            calls.append(pool.submit(for_each, work, [caller]))
            assert started[caller].wait(60)
        for caller in (0, 1):  # the first in is the first out
            may_end[caller].set()
            calls[caller].result()
        assert blas_threads() == before
