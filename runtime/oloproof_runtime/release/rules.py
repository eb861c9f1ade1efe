"""This module decides one rule from its measurement."""

from collections.abc import Callable
from math import inf
from typing import Any

from oloproof_schema.reasons import state_of
from oloproof_schema.release.spec import CountRule, IntervalRule, PolicySpec, RuleSpec
from oloproof_schema.release.verdict import Decision, Interval, Measurement
from oloproof_schema.scoring.plan import Metric
from oloproof_stats.estimators import Estimator, estimator_for
from oloproof_stats.samples import Pairs, Sample


def decide_rule(
    rule: RuleSpec, metric: Metric, cases: Sample | Pairs, policy: PolicySpec, min_slice_support: int
) -> Decision:
    estimator = estimator_for(metric, policy.confidence_level)

    def measure(some: Sample | Pairs) -> Measurement:
        if isinstance(some, Pairs):
            return estimator.difference(some, rule.scope)
        return estimator.measure(some, rule.scope)

    terms = {"rule_id": rule.id, "description": rule.description, "kind": rule.kind, **_limits(rule, metric)}
    return decided(measure(cases), terms, estimator, policy, min_slice_support, lambda: measure(cases.observed()))


def _limits(rule: RuleSpec, metric: Metric) -> dict[str, Any]:
    """For a comparison, where candidate minus baseline must lie."""
    if isinstance(rule, IntervalRule | CountRule):
        return rule.model_dump(include={"min", "max", "max_failures"})
    if rule.kind == "equivalence":
        return {"min": -rule.margin, "max": rule.margin}
    gain = rule.margin if rule.kind == "superiority" else -rule.margin
    return {"max": 0.0 - gain} if metric.lower_is_better else {"min": float(gain)}


def decided(
    measured: Measurement,
    terms: dict[str, Any],
    estimator: Estimator,
    policy: PolicySpec,
    min_slice_support: int = 0,
    without_missing: Callable[[], Measurement] | None = None,
) -> Decision:
    """`terms` has a Decision's `rule_id`, `kind` and limits. `measured` may be an earlier Decision."""
    rule = Decision.model_validate({**dict(measured), **terms, "state": "PASS", "reasons": []})
    if rule.max_failures is not None:
        reason = _against_count(rule, rule.max_failures)
    else:
        reason = _unfit(rule, policy, min_slice_support) or _against_limits(rule.interval, rule)
    outcome: dict[str, Any] = {"state": state_of(reason), "reasons": [reason]}
    if reason == "interval_overlaps_threshold" and rule.method != "seeds":
        observed = without_missing() if without_missing and rule.cases.missing else measured
        ends = [end for end in (rule.min, rule.max) if end is not None]
        needed = estimator.cases_needed(observed, min(ends, key=lambda end: abs(end - (observed.estimate or 0))))
        more = None if needed is None else needed - rule.cases.observed - rule.cases.missing
        is_enough = _against_limits(observed.interval, rule) != reason or (more is not None and more <= 0)
        outcome["settled_without_missing"] = settled = is_enough and rule.cases.missing > 0
        outcome["more_cases"] = None if settled or more is None else max(more, 1)
    return rule.model_copy(update=outcome)


def _unfit(measurement: Measurement, policy: PolicySpec, min_slice_support: int) -> str | None:
    """Why this interval may not decide, if it may not."""
    if not measurement.cases.observed:
        return "no_observed_cases"
    if measurement.scope and measurement.cases.observed + measurement.cases.missing < min_slice_support:
        return "slice_support_too_low"
    if measurement.groups is not None and measurement.groups < policy.min_clusters:
        return "too_few_clusters"
    if measurement.approximate and not policy.allow_approximate_methods:
        return "approximate_method_not_permitted"
    return None


def _against_limits(interval: Interval, rule: Decision) -> str:
    low, high = -inf if rule.min is None else rule.min, inf if rule.max is None else rule.max
    if rule.kind == "interval":
        if low <= interval.lower and interval.upper <= high:
            return "lower_bound_meets_minimum" if rule.max is None else "upper_bound_meets_maximum"
        if interval.upper < low or high < interval.lower:
            return "upper_bound_below_minimum" if rule.max is None else "lower_bound_above_maximum"
    elif low < interval.lower and interval.upper < high:
        return "candidate_is_better" if rule.kind == "superiority" else "difference_within_margin"
    elif interval.upper <= low or high <= interval.lower:
        return "candidate_is_not_better" if rule.kind == "superiority" else "difference_beyond_margin"
    return "interval_overlaps_threshold"


def _against_count(measurement: Measurement, limit: int) -> str:
    failures = measurement.failures or 0
    if failures > limit:
        return "observed_failures_exceed_limit"
    if failures + measurement.cases.missing > limit:
        return "missing_could_change_outcome"
    return "observed_failures_within_limit" if measurement.cases.observed else "no_observed_cases"


def abstaining(decision: Decision, reasons: list[str]) -> Decision:
    unsettled = {"more_cases": None, "settled_without_missing": False}
    return decision.model_copy(update={"state": "INSUFFICIENT_EVIDENCE", "reasons": reasons, **unsettled})
