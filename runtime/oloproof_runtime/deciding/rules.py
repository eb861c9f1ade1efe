"""Decides one rule from its measurement."""

from bisect import bisect_left
from math import ceil
from typing import Any

from oloproof_runtime.deciding.measuring import Sample, measure
from oloproof_schema.binomial import clears
from oloproof_schema.evidence.verdict import Decision, Interval, Measurement
from oloproof_schema.plans.run import Metric
from oloproof_schema.reasons import State
from oloproof_schema.specs.policy import CountRule, IntervalRule, PolicySpec

Outcome = tuple[State, str]
_MOST_CASES = 10_000_000


def against_threshold(interval: Interval, minimum: float | None, maximum: float | None) -> Outcome:
    if minimum is not None and interval.lower >= minimum:
        return "PASS", "lower_bound_meets_minimum"
    if minimum is not None and interval.upper < minimum:
        return "FAIL", "upper_bound_below_minimum"
    if maximum is not None and interval.upper <= maximum:
        return "PASS", "upper_bound_meets_maximum"
    if maximum is not None and interval.lower > maximum:
        return "FAIL", "lower_bound_above_maximum"
    return "INSUFFICIENT_EVIDENCE", "interval_overlaps_threshold"


def unfit_interval(measurement: Measurement, policy: PolicySpec, min_slice_support: int = 0) -> Outcome | None:
    """Why this interval may not decide, if it may not."""
    if not measurement.cases.observed:
        return "INSUFFICIENT_EVIDENCE", "no_observed_cases"
    if measurement.scope and measurement.cases.observed + measurement.cases.missing < min_slice_support:
        return "INSUFFICIENT_EVIDENCE", "slice_support_too_low"
    if measurement.groups is not None and measurement.groups < policy.min_clusters:
        return "INSUFFICIENT_EVIDENCE", "too_few_clusters"
    if measurement.approximate and not policy.allow_approximate_methods:
        return "MANUAL_REVIEW", "approximate_method_not_permitted"
    return None


def _against_count(measurement: Measurement, limit: int) -> Outcome:
    failures = measurement.failures or 0
    if failures > limit:
        return "FAIL", "observed_failures_exceed_limit"
    if failures + measurement.cases.missing > limit:
        return "INSUFFICIENT_EVIDENCE", "missing_could_change_outcome"
    if not measurement.cases.observed:
        return "INSUFFICIENT_EVIDENCE", "no_observed_cases"
    return "PASS", "observed_failures_within_limit"


def decide_rule(
    rule: IntervalRule | CountRule, metric: Metric, sample: Sample, policy: PolicySpec, min_slice_support: int
) -> Decision:
    measurement = measure(metric, sample, policy.confidence_level, rule.scope)
    terms: dict[str, Any]
    if isinstance(rule, CountRule):
        terms = {"max_failures": rule.max_failures}
        state, reason = _against_count(measurement, rule.max_failures)
    else:
        terms = {"min": rule.min, "max": rule.max}
        unfit = unfit_interval(measurement, policy, min_slice_support)
        state, reason = unfit or against_threshold(measurement.interval, rule.min, rule.max)
        if reason == "interval_overlaps_threshold":
            observed = (
                measure(metric, sample.observed(), policy.confidence_level)
                if measurement.cases.missing
                else measurement
            )
            needed = cases_needed(observed, rule.min if rule.min is not None else rule.max or 0, policy)
            have = measurement.cases.observed + measurement.cases.missing
            settled = needed is not None and needed <= have and measurement.cases.missing > 0
            terms |= {"settled_without_missing": settled}
            terms |= {"more_cases": None if settled or needed is None else max(needed - have, 1)}
    return Decision(
        **dict(measurement),
        rule_id=rule.id,
        description=rule.description,
        kind=rule.kind,
        state=state,
        reasons=[reason],
        **terms,
    )


def cases_needed(observed: Measurement, threshold: float, policy: PolicySpec) -> int | None:
    """How many cases in all would put the interval on one side, if the estimate held."""
    estimate = observed.estimate
    if estimate is None or estimate == threshold:
        return None
    if observed.method == "clopper_pearson":
        rate, bar = (estimate, threshold) if estimate > threshold else (1 - estimate, 1 - threshold)
        sizes = range(_MOST_CASES)
        needed = bisect_left(sizes, True, key=lambda size: clears(rate * size, size, bar, policy.confidence_level))
    else:
        bound = observed.interval.lower if estimate > threshold else observed.interval.upper
        needed = ceil(min(observed.cases.observed * ((estimate - bound) / (estimate - threshold)) ** 2, _MOST_CASES))
    return needed if needed < _MOST_CASES else None


def abstaining(decision: Decision, reasons: list[str]) -> Decision:
    return decision.model_copy(
        update={
            "state": "INSUFFICIENT_EVIDENCE",
            "reasons": reasons,
            "more_cases": None,
            "settled_without_missing": False,
        }
    )
