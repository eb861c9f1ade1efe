"""Intervals from random weights, against SciPy."""

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from oloproof_schema.scoring.plan import UNBOUNDED, Metric
from oloproof_schema.vectors import Vector
from oloproof_stats.estimators import estimator_for
from oloproof_stats.samples import Pairs, Sample


def estimator(name, confidence=0.95, **keys):
    return estimator_for(Metric(name="m", evaluator=name, **{"kind": "weighted", "statistic": name} | keys), confidence)


def sample(truth, guess):
    return Sample(
        Vector(np.zeros(len(truth))), facts={"truth": np.asarray(truth, float), "guess": np.asarray(guess, float)}
    )


@pytest.mark.parametrize(("right", "size"), [(0, 20), (18, 20), (60, 60), (900, 1000)])
def test_on_a_rate_it_is_clopper_pearson_with_a_little_to_spare(right, size):
    found = estimator("precision", setting="binary").measure(sample(np.arange(size) < right, np.ones(size))).interval
    exact = stats.binomtest(right, size).proportion_ci(0.96)
    assert (found.lower, found.upper) == pytest.approx(tuple(exact), abs=0.04 * (exact.high - exact.low))


@pytest.mark.parametrize("name", ["roc_auc", "average_precision"])
def test_a_large_suites_interval_is_the_bootstraps(name):
    draws = np.random.default_rng(0)
    truth = draws.random(3000) < 0.3
    guess = (truth + draws.normal(size=3000)).round(2)
    score = getattr(metrics, f"{name}_score")
    spread = np.std([score(truth, guess, sample_weight=draws.exponential(size=3000)) for _ in range(300)])
    found = estimator(name).measure(sample(truth, guess))
    assert found.estimate == pytest.approx(score(truth, guess))
    assert found.interval.upper - found.interval.lower == pytest.approx(4.1 * spread, rel=0.2)


@pytest.mark.parametrize("name", ["mae", "rmse"])
def test_a_large_suites_losses_keep_their_mean_and_spread(name):
    errors, power = np.abs(np.random.default_rng(0).normal(size=20_000)), 1 + (name == "rmse")
    found = estimator(name, high=UNBOUNDED, lower_is_better=True).measure(Sample(Vector(errors)))
    assert found.estimate**power == pytest.approx((errors**power).mean())
    assert found.interval.upper**power - found.interval.lower**power == pytest.approx(
        4.1 * stats.sem(errors**power), rel=0.1
    )


def test_a_gain_in_precision_is_paired():
    kept, dropped = [1] * 160 + [0] * 30, 10
    new, old = Sample(kept + ["excluded:"] * dropped), Sample(kept + [0] * dropped)
    found = estimator("precision", kind="rate").difference(Pairs(new, old))
    assert 0 < found.interval.lower < found.estimate < found.interval.upper < 0.09


def test_a_quantile_has_scipys_interval():
    values = np.random.default_rng(0).exponential(size=400)
    found = estimator("latency", kind="quantile", setting=0.9, high=UNBOUNDED).measure(Sample(values.tolist())).interval
    assert (found.lower, found.upper) == tuple(stats.quantile_test(values, p=0.9).confidence_interval(0.95))
