from itertools import combinations, permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import roc_auc_score

from corruptbench.columns.predictions import area_under_roc
from corruptbench.report.analysis import statistics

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
    assert statistics.paired_p_value((first - second)[None]) == pytest.approx(expected)


def test_the_paired_test_is_near_the_count_over_every_flip_of_signs():
    differences = np.random.default_rng(1).normal(0.4, 1, 14)
    signs = 1 - 2 * (np.arange(2**14)[:, None] >> np.arange(14) & 1)
    exact = np.mean(np.abs(signs @ differences) >= abs(differences.sum()) - 1e-12)
    assert statistics.paired_p_value(differences[None]) == pytest.approx(exact, abs=0.01)


def test_the_paired_test_without_variance():
    assert statistics.paired_p_value(np.zeros((1, 5))) == 1
    assert statistics.paired_p_value(np.ones((1, 1))) == 1
    assert statistics.paired_p_value(np.ones((1, 5))) == stats.binomtest(5, 5).pvalue


def mean_over(rows):
    terms = [statistics.Term(1 / len(rows), images, scores[None]) for images, scores in rows]
    return statistics.Estimate.of(terms)


@given(seeds)
def test_rows_of_the_same_images_are_one_sample_of_their_means(seed):
    scores = np.random.default_rng(seed).integers(-1, 2, (5, 30)) * 1.0
    found = mean_over([(np.arange(30), row) for row in scores])
    expected = stats.ttest_1samp(scores.mean(axis=0), 0)
    assert found.p_value() == pytest.approx(expected.pvalue)
    assert found.difference_interval() == pytest.approx(tuple(expected.confidence_interval()))


@given(seeds)
def test_rows_of_other_images_add_their_variances(seed):
    scores = np.random.default_rng(seed).integers(0, 2, (5, 30)) * 1.0
    found = mean_over([(30 * number + np.arange(30), row) for number, row in enumerate(scores)])
    assert found.image_error == pytest.approx(np.linalg.norm(stats.sem(scores, axis=1)) / 5)


def test_a_mean_with_no_mistake_still_has_an_interval():
    found = mean_over([(np.arange(20), np.ones(20)), (np.arange(20, 40), np.ones(20))])
    assert found.share_interval() == pytest.approx(statistics.wilson_interval(1, 39))


def trainings(rng, difficulty, count, spread):
    """Right or wrong, (seeds, images). Over all trainings and images, Φ(1 / √(2 + spread²))."""
    skill = 1 + rng.normal(0, spread, (count, 1))
    return 1.0 * (skill - difficulty + rng.normal(0, 1, (count, len(difficulty))) > 0)


@pytest.mark.parametrize("count", [2, 3, 10])
@pytest.mark.parametrize("spread", [0, 0.1, 0.4])
def test_the_interval_and_the_paired_test_keep_their_level_over_trainings(count, spread):
    rng, truth = np.random.default_rng(0), stats.norm.cdf(1 / np.sqrt(2 + spread**2))
    covered, wilson_covered, false_alarms = [], [], []
    for _ in range(600):
        difficulty = rng.normal(0, 1, 400)
        first, second = (trainings(rng, difficulty, count, spread) for _ in range(2))
        low, high = statistics.accuracy_interval(first)
        covered.append(low <= truth <= high)
        low, high = statistics.wilson_interval(first.mean(), 400)
        wilson_covered.append(low <= truth <= high)
        false_alarms.append(statistics.paired_p_value(first - second) < 0.05)
    assert np.mean(covered) > 0.935 and np.mean(false_alarms) < 0.065
    assert spread < 0.4 or np.mean(wilson_covered) < 0.9


def test_the_paired_test_still_finds_a_real_difference_under_seeds():
    rng = np.random.default_rng(0)
    difficulty = rng.normal(0, 1, 2000)
    first, second = (trainings(rng, difficulty + shift, 3, 0.02) for shift in (0, 0.4))
    assert statistics.paired_p_value(first - second) < 0.01


def test_three_seeds_far_apart_give_a_wide_interval():
    scores = 1.0 * (np.arange(1000) < np.array([[805], [753], [673]]))
    assert statistics.accuracy_interval(scores) == pytest.approx((0.576, 0.911), abs=0.001)


def test_seeds_that_agree_change_nothing():
    scores = np.random.default_rng(0).integers(0, 2, (2, 1, 50)) * 1.0
    wilson = statistics.wilson_interval(scores[0].mean(), 50)
    assert statistics.accuracy_interval(scores[0]) == pytest.approx(wilson)
    assert statistics.accuracy_interval(scores[0].repeat(3, axis=0)) == pytest.approx(wilson)
    once = scores[0] - scores[1]
    alone = statistics.paired_p_value(once)
    assert statistics.paired_p_value(once.repeat(3, axis=0)) == pytest.approx(alone)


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


@given(seeds)
def test_the_measures_of_confidence_on_tied_doubts(seed):
    rng = np.random.default_rng(seed)
    error_probability, right = (
        rng.integers(0, 3, 5) / 4,
        np.array([True, False, *(rng.random(3) < 0.5)]),
    )
    assert statistics.confidence_auc(error_probability, right) == pytest.approx(
        roc_auc_score(~right, error_probability)
    )
    assert np.isnan(statistics.confidence_auc(error_probability, right | True))
    orders = [
        list(o) for o in permutations(range(5)) if (np.diff(error_probability[list(o)]) >= 0).all()
    ]
    expected = np.mean([right[order[:4]].mean() for order in orders])
    assert statistics.accuracy_of_surest(error_probability, right, 0.8) == pytest.approx(expected)
