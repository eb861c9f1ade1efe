"""This module decides one rule from its measurement."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from math import inf
from typing import Any

from oloproof_schema.reasons import state_of
from oloproof_schema.release.spec import CountRule, GapRule, IntervalRule, PolicySpec, RuleSpec
from oloproof_schema.release.verdict import Decision, Interval, Measurement, Trust
from oloproof_schema.scoring.plan import Metric
from oloproof_stats.estimator import Estimator
from oloproof_stats.estimators import estimator_for
from oloproof_stats.gaps import measure_gap
from oloproof_stats.judge_error import JudgeError
from oloproof_stats.samples import Pairs, Sample

_MOST_LABELS = 100_000


def decide_rule(
    rule: RuleSpec,
    metric: Metric,
    cases: Sample | Pairs,
    policy: PolicySpec,
    support: int,
    trust: Sequence[Trust],
    known: Measurement | None = None,
) -> Decision:
    """`known` is the measurement of these cases, if that is at hand."""
    estimator, terms = estimator_for(metric, policy.confidence_level), terms_of(rule, metric)

    def measure(some: Sample | Pairs) -> Measurement:
        if isinstance(some, Pairs):
            return estimator.difference(some, rule.scope_name)
        if isinstance(rule, GapRule):
            gap, slices = measure_gap(some, metric, policy.confidence_level, support, rule.scope_name)
            terms.setdefault("slices", slices)
            return gap
        return estimator.measure(some, rule.scope_name)

    decision = decided(known or measure(cases), terms, estimator, policy, support, lambda: measure(cases.observed()))
    if decision.state == "MANUAL_REVIEW" and isinstance(cases, Pairs):
        exact = estimator.exact_difference(cases, rule.scope_name)
        surely = decided(exact, terms, estimator, policy, support) if exact else decision
        decision = surely if surely.state in ("PASS", "FAIL") else decision
    if decision.state != "PASS":
        return decision
    rows, estimates = cases.first_copies(), [each.estimate or 0 for each in decision.slices] or [0]
    is_judged = any(each.metric == metric.name and each.overturns for each in trust)
    sides = estimator.sides(cases) if isinstance(cases, Pairs) and is_judged else (max(estimates), min(estimates))
    return doubted(decision, measure(cases.rows(rows)) if rows else None, metric, policy, trust, sides)


def terms_of(rule: RuleSpec, metric: Metric) -> dict[str, Any]:
    return {"rule_id": rule.id, **rule.model_dump(include={"description", "kind", "severity"}), **_limits(rule, metric)}


def _limits(rule: RuleSpec, metric: Metric) -> dict[str, Any]:
    """For a comparison, where candidate minus baseline must lie."""
    if isinstance(rule, IntervalRule | CountRule):
        return rule.model_dump(include={"min", "max", "max_failures"})
    if isinstance(rule, GapRule):
        return {"max": rule.max, "by": str(rule.by)}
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
    shown = _against_limits(rule.interval, rule) if rule.max_failures is None else _against_count(rule)
    unfit = list(_unfit(rule, policy, min_slice_support))
    if state_of(shown) != "FAIL" and any(
        each.estimate is None or each.cases.support < min_slice_support for each in rule.slices
    ):
        unfit.insert(0, "slice_support_too_low")
    reason = _telling([*unfit, *(rule.doubts if state_of(shown) == "PASS" else ()), shown], rule, policy)
    outcome: dict[str, Any] = {"state": state_of(reason), "reasons": [reason]}
    # An earlier decision knew the cases, and so had the better advice.
    is_advised = isinstance(measured, Decision) and measured.reasons == [reason]
    if reason == "interval_overlaps_threshold" and rule.method != "seeds" and not is_advised:
        observed = without_missing() if without_missing and rule.cases.missing else measured
        ends = [end for end in (rule.min, rule.max) if end is not None]
        needed = estimator.cases_needed(observed, min(ends, key=lambda end: abs(end - (observed.estimate or 0))))
        more = None if needed is None else needed - rule.cases.observed - rule.cases.missing
        is_enough = _against_limits(observed.interval, rule) != reason or (more is not None and more <= 0)
        outcome["settled_without_missing"] = settled = is_enough and rule.cases.missing > 0
        outcome["more_cases"] = None if settled or more is None else max(more, 1)
    return rule.model_copy(update=outcome)


def _unfit(rule: Decision, policy: PolicySpec, min_slice_support: int) -> Iterator[str]:
    """Why this measurement may not decide."""
    if "labels_never_match" in rule.missing_causes:
        yield "labels_never_match"
    if rule.max_failures is not None:
        return
    if not rule.cases.observed:
        yield "no_observed_cases"
    elif rule.estimate is None:
        yield "metric_undefined"
    if rule.scope and rule.cases.support < min_slice_support:
        yield "slice_support_too_low"
    if rule.groups is not None and rule.groups < policy.min_clusters:
        yield "too_few_clusters"
    if rule.approximate and not policy.allow_approximate_methods:
        yield "approximate_method_not_permitted"


def _telling(reasons: list[str], rule: Decision, policy: PolicySpec) -> str:
    """The first, unless it only warns and a later one blocks."""
    return next((reason for reason in reasons if blocks(reason, rule, policy)), reasons[0])


def blocks(reason: str, rule: Decision, policy: PolicySpec) -> bool:
    """`warn_on` cannot wave through a rule that saw nothing at all."""
    if rule.severity == "warn" or (state := state_of(reason)) == "PASS":
        return False
    saw_nothing = not (rule.cases.observed or rule.cases.excluded) or reason == "labels_never_match"
    return saw_nothing or state in policy.blocking_states


def distrusted(decision: Decision, reason: str, policy: PolicySpec) -> Decision:
    return (
        abstaining(decision, [reason])
        if _telling([reason, *decision.reasons], decision, policy) == reason
        else decision
    )


def doubted(
    passed: Decision,
    without_duplicates: Measurement | None,
    metric: Metric,
    policy: PolicySpec,
    trust: Sequence[Trust],
    sides: tuple[float | None, float | None] = (None, None),
) -> Decision:
    """A PASS must also hold with equal cases counted once, and with its judge's error allowed for."""
    doubts, interval, more_labels = [], passed.interval, None
    if without_duplicates and passed.max_failures is None:
        interval = without_duplicates.interval
        doubts += ["duplicate_cases"] * (state_of(_against_limits(interval, passed)) != "PASS")
    judge = next((each for each in trust if each.metric == metric.name), None)
    if judge and (seen := judge.overturns) and policy.require_validated_evaluators and not doubts:

        def holds_with(labels: int) -> bool:
            error = JudgeError(seen, metric, policy.confidence_level, labels / (judge.labels or 1))
            if passed.max_failures is not None:
                unseen = error.hidden_failures(passed.cases.observed - (passed.failures or 0), not passed.scope)
                return state_of(_against_count(passed, unseen)) == "PASS"
            new, old = (side or 0 for side in sides)
            widened = (
                error.around_difference(interval, new, old) if passed.compares or passed.by else error.around(interval)
            )
            return state_of(_against_limits(widened, passed)) == "PASS"

        if not holds_with(judge.labels):
            doubts.append("judge_error_could_change_outcome")
            needed = bisect_left(range(_MOST_LABELS), True, lo=judge.labels, key=holds_with)
            more_labels = needed - judge.labels if needed < _MOST_LABELS else None
    if not doubts:
        return passed
    return abstaining(passed.model_copy(update={"doubts": doubts, "more_labels": more_labels}), doubts)


def _against_limits(interval: Interval, rule: Decision) -> str:
    low, high = -inf if rule.min is None else rule.min, inf if rule.max is None else rule.max
    if not rule.compares:
        if low <= interval.lower and interval.upper <= high:
            return "lower_bound_meets_minimum" if rule.max is None else "upper_bound_meets_maximum"
        if interval.upper < low or high < interval.lower:
            return "upper_bound_below_minimum" if rule.max is None else "lower_bound_above_maximum"
    elif low < interval.lower and interval.upper < high:
        return "candidate_is_better" if rule.kind == "superiority" else "difference_within_margin"
    elif interval.upper <= low or high <= interval.lower:
        return "candidate_is_not_better" if rule.kind == "superiority" else "difference_beyond_margin"
    return "interval_overlaps_threshold"


def _against_count(measurement: Decision, unseen: int = 0) -> str:
    failures, limit = (measurement.failures or 0) + unseen, measurement.max_failures or 0
    if failures > limit:
        return "observed_failures_exceed_limit"
    if failures + measurement.cases.missing > limit:
        return "missing_could_change_outcome"
    return "observed_failures_within_limit" if measurement.cases.observed else "no_observed_cases"


def abstaining(decision: Decision, reasons: list[str]) -> Decision:
    unsettled = {"more_cases": None, "settled_without_missing": False}
    return decision.model_copy(update={"state": "INSUFFICIENT_EVIDENCE", "reasons": reasons, **unsettled})
