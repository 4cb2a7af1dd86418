"""Simulated studies in which people differ, and the truth is known."""

import numpy as np
import pytest
from scipy import stats

from deixis.runner.intervals import LEVEL, estimate, estimate_gain

TRIALS = 1000
EACH = 12


def studies(people, accuracy, trials):
    """Two equally good models' scores. At 70%, people's own accuracies vary by 10 points."""
    chance = np.random.default_rng([people, round(100 * accuracy)])
    own = chance.beta(20 * accuracy, 20 * (1 - accuracy), (trials, 2, people)).repeat(EACH, axis=-1)
    return (chance.random(own.shape) < own).astype(float), np.arange(people).repeat(EACH)


@pytest.mark.parametrize("accuracy", [0.05, 0.3, 0.5, 0.7, 0.95])
@pytest.mark.parametrize("people", [2, 3, 5, 10, 30])
def test_it_covers_the_truth_and_seldom_shows_a_gain_of_zero_as_real(people, accuracy):
    trials, groups = studies(people, accuracy, TRIALS)
    low, high = np.array([estimate(first, groups).interval for first, _ in trials]).T
    assert np.mean((low <= 100 * accuracy) & (100 * accuracy <= high)) >= 0.93
    assert np.all((low >= 0) & (low < high) & (high <= 100))
    assert np.mean([estimate_gain(a - b, groups).excludes_zero for a, b in trials]) <= 0.07


@pytest.mark.parametrize("accuracy", [0.05, 0.3, 0.5, 0.7, 0.95])
def test_with_30_groups_it_is_little_wider_than_a_bootstrap(accuracy):
    trials, groups = studies(30, accuracy, 200)
    draws = np.random.default_rng(0).integers(30, size=(2000, 30))

    def bootstrap_width(values):
        means = 100 * values.reshape(30, EACH).mean(axis=1)[draws].mean(axis=1)
        return np.ptp(np.quantile(means, [0.025, 0.975]))

    for method, scores in (estimate, trials[:, 0]), (estimate_gain, trials[:, 0] - trials[:, 1]):
        width = sum(np.ptp(method(values, groups).interval) for values in scores)
        assert width <= 1.2 * sum(map(bootstrap_width, scores))


def test_the_interval_counts_groups_not_samples():
    values, groups = np.repeat([0.0, 1.0] * 50, 20), np.repeat(np.arange(100), 20).astype(str)
    half_width = 1.96 * 50 / 100**0.5  # the normal approximation for 100 independent groups
    result = estimate(values, groups)
    assert result.mean == 50
    assert result.interval == pytest.approx((50 - half_width, 50 + half_width), abs=1.3)


@pytest.mark.parametrize("count", [2, 5, 40, 100_000])
def test_a_metric_in_another_unit_gets_students_interval(count):
    px = np.random.default_rng(0).normal(300, 50, count)
    expected = stats.t.interval(LEVEL, count - 1, px.mean(), stats.sem(px))
    assert estimate(px, np.arange(count), "px").interval == pytest.approx(expected, rel=1e-5)


def test_one_group_gives_no_interval():
    assert estimate(np.array([0.0, 1.0]), ["a", "a"]).interval is None


def test_a_perfect_score_and_a_gain_of_exactly_zero_still_have_a_width():
    groups = np.arange(10).repeat(EACH)
    low, high = estimate(np.ones(len(groups)), groups).interval
    assert (90 < low < 99, high) == (True, pytest.approx(100))
    assert np.ptp(estimate_gain(np.zeros(len(groups)), groups).interval) > 0
