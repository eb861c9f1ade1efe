from math import comb

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, optimize, stats

from oloproof_compiler.release.steps import outlook_of
from oloproof_runtime.release.rules import decide_rule
from oloproof_schema.release.spec import CountRule, IntervalRule, PolicySpec
from oloproof_schema.release.verdict import Overturns
from oloproof_schema.scoring.plan import Metric
from oloproof_stats.binomial import beta_quantile, lower_bound, t_quantile, upper_bound
from oloproof_stats.bounds import betting_lower, design_effect_lower, melded_lower, seeds_lower
from oloproof_stats.estimators import estimator_for
from oloproof_stats.judge_error import JudgeError
from oloproof_stats.samples import Sample

RATE = Metric(name="m", evaluator="exact_match")
confidences = st.sampled_from([0.5, 0.8, 0.95, 0.99, 0.999999])


@given(st.integers(1, 2_000_000), st.floats(0, 1), confidences)
def test_clopper_pearson_equals_scipy(size, share, confidence):
    passes, tail = round(size * share), (1 - confidence) / 2
    lower = stats.beta.ppf(tail, passes, size - passes + 1) if passes else 0
    upper = stats.beta.isf(tail, passes + 1, size - passes) if passes < size else 1
    assert lower_bound(passes, size, confidence) == pytest.approx(lower, abs=1e-9)
    assert upper_bound(passes, size, confidence) == pytest.approx(upper, abs=1e-9)


@given(st.floats(0.01, 500), st.floats(0.01, 500), st.floats(0.001, 0.999))
def test_fractional_quantiles_equal_scipy(a, b, probability):
    assert beta_quantile(probability, a, b) == pytest.approx(stats.beta.ppf(probability, a, b), abs=1e-9)


@given(st.integers(1, 1_000_000), st.sampled_from([0.5, 0.8, 0.95, 0.999]))
def test_t_quantile_equals_scipy(degrees, confidence):
    assert t_quantile(degrees, confidence) == pytest.approx(stats.t.ppf((1 + confidence) / 2, degrees), rel=1e-6)


def test_missing_cases_widen_both_ends():
    measured = estimator_for(RATE, 0.95).measure(
        Sample([1] * 40 + [0] * 5 + ["missing:timeout"] * 5 + ["excluded:unchanged"])
    )
    assert measured.estimate == 40 / 45
    assert dict(measured.interval) == pytest.approx({"lower": 0.662817, "upper": 0.966725}, abs=1e-6)
    assert dict(measured.cases) == {"observed": 45, "missing": 5, "excluded": 1}


@pytest.mark.parametrize("lower_is_better", [False, True])
@pytest.mark.parametrize(
    "terms",
    [{key: bar} for key in ("min", "max") for bar in (0, 0.1, 0.5, 0.8, 0.95, 1)]
    + [{"kind": "observed_count", "max_failures": limit} for limit in (0, 3, 99)],
)
def test_the_plans_outlook_is_what_the_gate_decides(terms, lower_is_better):
    rule = (CountRule if "kind" in terms else IntervalRule)(id="r", metric="m", **terms)
    metric = RATE.model_copy(update={"lower_is_better": lower_is_better})
    outlook = outlook_of(rule, metric, 40, 0.95)
    spans = {"PASS": outlook.passes, "INSUFFICIENT_EVIDENCE": outlook.undecided, "FAIL": outlook.fails}
    promised = sorted((n, state) for state, span in spans.items() if span for n in range(span[0], span[1] + 1))
    decided = [
        (n, decide_rule(rule, metric, Sample([1] * n + [0] * (40 - n)), PolicySpec(rules=[rule]), 30, []).state)
        for n in range(41)
    ]
    assert promised == decided


def test_the_promised_number_of_further_cases_settles_a_rule():
    rule = IntervalRule(id="r", metric="m", min=0.85)

    def decide(tens):
        return decide_rule(rule, RATE, Sample([1] * 9 * tens + [0] * tens), PolicySpec(rules=[rule]), 30, [])

    tens = 5 + -(-decide(5).more_cases // 10)
    assert (decide(tens - 1).state, decide(tens).state) == ("INSUFFICIENT_EVIDENCE", "PASS")


@pytest.mark.parametrize("size", [5, 60, 1000])
@pytest.mark.parametrize(("a", "b"), [(0.05, 2), (2, 0.05), (0.2, 0.2), (5, 5)])
def test_betting_bound_covers_and_is_not_vacuous(a, b, size):
    mean, draws = a / (a + b), np.random.default_rng(1).beta(a, b, (120, size))
    bounds = np.array([betting_lower(values, 0.8) for values in draws])
    assert np.mean(bounds > mean) <= 0.1
    assert mean - bounds.mean() < 3.5 * stats.beta.std(a, b) / size**0.5 + 6 / size


@pytest.mark.parametrize("concentration", [0.5, 5, 500])
def test_grouped_bound_covers_where_plain_clopper_pearson_would_not(concentration):
    random, groups = np.random.default_rng(2), np.repeat(np.arange(25), 12)
    grouped = plain = 0
    for _ in range(400):
        values = (random.random(300) < random.beta(0.8 * concentration, 0.2 * concentration, 25)[groups]) * 1.0
        grouped += design_effect_lower(values.tolist(), groups.tolist(), 0.95) > 0.8
        plain += lower_bound(values.sum(), 300, 0.95) > 0.8
    assert grouped / 400 <= 0.04
    assert concentration > 5 or plain / 400 > 0.08


def test_seeds_interval_matches_the_worked_example():
    rates = [passes / 300 for passes in (257, 262, 266, 267, 271)]
    assert seeds_lower(rates, 300, 0.95) == pytest.approx(0.83185, abs=1e-5)
    assert 1 - seeds_lower([1 - rate for rate in rates], 300, 0.95) == pytest.approx(0.92148, abs=1e-5)


def test_melded_interval_matches_the_worked_example():
    assert (melded_lower(15, 5, 200, 0.95), -melded_lower(5, 15, 200, 0.95)) == pytest.approx((0.002, 0.101), abs=5e-4)


@pytest.mark.parametrize(
    ("wins", "losses", "size"), [(15, 5, 200), (1, 0, 10), (3, 9, 30), (40, 0, 40), (900, 700, 9000)]
)
def test_melded_bound_equals_direct_integration(wins, losses, size):
    differing, share = wins + losses, stats.beta(wins, losses + 1)
    positive = share.cdf(0.5) < 0.025
    rate = stats.beta(differing, size - differing + 1) if positive else stats.beta(differing + 1, size - differing)
    nodes = np.linspace(1e-7, 1 - 1e-7, 20_001)
    quantiles = rate.ppf(nodes)
    exact = optimize.brentq(lambda d: integrate.trapezoid(share.cdf((1 + d / quantiles) / 2), nodes) - 0.025, -1, 1)
    assert melded_lower(wins, losses, size, 0.95) == pytest.approx(exact, abs=1e-4)


def test_melded_bound_covers_by_enumeration():
    size = 14
    outcomes = [(wins, losses) for wins in range(size + 1) for losses in range(size + 1 - wins)]
    bounds = {outcome: melded_lower(*outcome, size, 0.95) for outcome in outcomes}
    for win, loss in ((w / 20, x / 20) for w in range(21) for x in range(21 - w)):
        missed = sum(
            comb(size, w) * comb(size - w, x) * win**w * loss**x * max(1 - win - loss, 0) ** (size - w - x)
            for (w, x), bound in bounds.items()
            if bound > win - loss + 1e-9
        )
        assert missed <= 0.025


@pytest.mark.parametrize(("missed", "wronged"), [(0.0, 0.0), (0.3, 0.02), (0.9, 0.0), (0.5, 0.2)])
def test_a_judged_interval_covers_the_labels_rate(missed, wronged):
    draws, rate, covered = np.random.default_rng(0), 0.85, 0
    for _ in range(200):
        truth = draws.random(200) < rate
        judged = np.where(truth, draws.random(200) >= wronged, draws.random(200) < missed)
        passes, fails = truth[:60][judged[:60]], truth[:60][~judged[:60]]
        seen = Overturns(
            passes=len(passes),
            passes_overturned=float((~passes).sum()),
            fails=len(fails),
            fails_overturned=float(fails.sum()),
            passes_in_run=0,
        )
        interval = estimator_for(RATE, 0.95).measure(Sample(judged.astype(int).tolist())).interval
        widened = JudgeError(seen, RATE, 0.95).around(interval)
        covered += widened.lower <= rate <= widened.upper
    assert covered >= 190
