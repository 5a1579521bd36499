from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import roc_auc_score

from corruptbench.columns.predictions import area_under_roc
from corruptbench.report import statistics

seeds = st.integers(0, 2**32 - 1)


@pytest.mark.parametrize(("right", "count"), [(0, 1), (1, 1), (0, 40), (7, 9), (1730, 2007)])
def test_wilson_agrees_with_scipy(right, count):
    expected = stats.binomtest(right, count).proportion_ci(method="wilson")
    assert statistics.wilson_interval(right / count, count) == pytest.approx(tuple(expected))


@given(st.lists(st.floats(0, 1) | st.just(0.01), min_size=1, max_size=6))
def test_holm_is_the_closed_bonferroni_test(p_values):
    places = range(len(p_values))
    subsets = [subset for size in places for subset in combinations(places, size + 1)]
    expected = [
        min(1, max(len(s) * min(p_values[j] for j in s) for s in subsets if i in s)) for i in places
    ]
    assert statistics.holm(np.array(p_values)) == pytest.approx(expected)


@given(seeds)
def test_the_paired_test_agrees_with_scipy(seed):
    first, second = np.random.default_rng(seed).integers(0, 4, (2, 30)) / 3
    expected = stats.ttest_rel(first, second).pvalue
    assert statistics.paired_p_value(first - second) == pytest.approx(expected)


def test_the_paired_test_is_near_the_count_over_every_flip_of_signs():
    differences = np.random.default_rng(1).normal(0.4, 1, 14)
    signs = 1 - 2 * (np.arange(2**14)[:, None] >> np.arange(14) & 1)
    exact = np.mean(np.abs(signs @ differences) >= abs(differences.sum()) - 1e-12)
    assert statistics.paired_p_value(differences) == pytest.approx(exact, abs=0.01)


def test_the_paired_test_without_variance():
    assert statistics.paired_p_value(np.zeros(5)) == statistics.paired_p_value(np.ones(1)) == 1
    assert statistics.paired_p_value(np.ones(5)) == stats.binomtest(5, 5).pvalue


@given(seeds)
def test_calibration_error_bin_by_bin(seed):
    rng = np.random.default_rng(seed)
    confidence = np.append(rng.uniform(0, 1, 60), [1.0, 0.99])
    correct = rng.uniform(0, 1, 62) < 0.6
    expected = 0
    for b in range(15):
        inside = (confidence >= b / 15) & ((confidence < (b + 1) / 15) | (b == 14))
        if inside.any():
            expected += inside.mean() * abs(correct[inside].mean() - confidence[inside].mean())
    assert statistics.calibration_error(confidence, correct) == pytest.approx(expected)


@given(seeds)
def test_roc_area_agrees_with_scikit_learn_on_tied_scores(seed):
    rng = np.random.default_rng(seed)
    scores, mask = rng.integers(0, 5, (4, 30)) * 1.0, rng.uniform(0, 1, (4, 30)) < 0.3
    mask[:2, :2], mask[2], mask[3] = [True, False], True, False
    expected = [roc_auc_score(mask[0], scores[0]), roc_auc_score(mask[1], scores[1])]
    np.testing.assert_allclose(area_under_roc(scores, mask), [*expected, np.nan, np.nan])
