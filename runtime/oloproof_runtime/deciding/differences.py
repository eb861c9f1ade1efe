"""Measures a candidate against a baseline on paired cases, and decides comparison rules."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from math import fsum
from typing import Literal

from oloproof_runtime.deciding.intervals import betting_lower, effective_size
from oloproof_runtime.deciding.measuring import Sample, count_cases, measure
from oloproof_runtime.deciding.melded import melded_lower
from oloproof_runtime.deciding.rules import Outcome, cases_needed, unfit_interval
from oloproof_schema.evidence.table import MISSING, Score, is_excluded
from oloproof_schema.evidence.verdict import Decision, Interval, Measurement
from oloproof_schema.plans.run import Metric
from oloproof_schema.specs.policy import MarginRule, PolicySpec, SuperiorityRule


@dataclass
class Pairs:
    candidate: Sample
    baseline: Sample

    @cached_property
    def differences(self) -> Sample:
        """A pair takes the state of a side that has no score."""
        sides = zip(self.candidate.scores, self.baseline.scores, strict=True)
        return Sample([_difference(new, old) for new, old in sides], self.candidate.groups)

    def rows(self, rows: list[int]) -> "Pairs":
        return Pairs(self.candidate.rows(rows), self.baseline.rows(rows))

    def observed(self) -> "Pairs":
        return self.rows([row for row, score in enumerate(self.differences.scores) if not isinstance(score, str)])


def _difference(new: Score, old: Score) -> Score:
    if isinstance(new, str):
        return old if isinstance(old, str) and new.startswith(MISSING) else new
    return old if isinstance(old, str) else new - old


def measure_difference(metric: Metric, pairs: Pairs, confidence: float, scope: str | None = None) -> Measurement:
    """A missing side takes its worst score for the lower bound, and its best for the upper."""
    if metric.evaluator == "predictive_precision":
        return _unpaired_difference(metric, pairs, confidence, scope)
    differences = pairs.differences
    cases, causes, total = count_cases(differences.scores)
    if cases.excluded:
        pairs = pairs.rows([row for row, score in enumerate(differences.scores) if not is_excluded(score)])
    groups = pairs.candidate.groups
    method: Literal["melded", "betting"] = "melded" if metric.kind == "rate" else "betting"
    return Measurement(
        metric=metric.name,
        scope=scope,
        estimate=total / cases.observed if cases.observed else None,
        interval=Interval(
            lower=_lower(metric, pairs.candidate.scores, pairs.baseline.scores, groups, confidence),
            upper=-_lower(metric, pairs.baseline.scores, pairs.candidate.scores, groups, confidence),
        ),
        method=method if groups is None else "design_effect",
        cases=cases,
        groups=None if groups is None else len(set(groups)),
        missing_causes=causes,
    )


def _lower(
    metric: Metric, first: list[Score], second: list[Score], groups: list[Hashable] | None, confidence: float
) -> float:
    width = metric.high - metric.low
    gains = [
        ((metric.low if isinstance(a, str) else a) - (metric.high if isinstance(b, str) else b)) / width
        for a, b in zip(first, second, strict=True)
    ]
    if not gains:
        return -width
    if metric.kind == "mean" and not groups:
        return width * (2 * betting_lower([(gain + 1) / 2 for gain in gains], confidence) - 1)
    # A fractional gain counts as that share of a win, which can only widen the interval.
    share = effective_size(gains, groups, confidence) / len(gains) if groups else 1
    wins, losses = fsum(gain for gain in gains if gain > 0), -fsum(gain for gain in gains if gain < 0)
    return width * melded_lower(share * wins, share * losses, share * len(gains), confidence)


def _unpaired_difference(metric: Metric, pairs: Pairs, confidence: float, scope: str | None) -> Measurement:
    """Each model chooses the cases that its precision covers, so they cannot be paired. The sides split alpha."""
    new, old = (measure(metric, side, (1 + confidence) / 2, scope) for side in (pairs.candidate, pairs.baseline))
    return new.model_copy(
        update={
            "estimate": None if new.estimate is None or old.estimate is None else new.estimate - old.estimate,
            "interval": Interval(
                lower=new.interval.lower - old.interval.upper, upper=new.interval.upper - old.interval.lower
            ),
            "failures": None,
        }
    )


def _limits(rule: SuperiorityRule | MarginRule, metric: Metric) -> tuple[float | None, float | None]:
    """Where candidate minus baseline must lie."""
    if rule.kind == "equivalence":
        return -rule.margin, rule.margin
    gain = rule.margin if rule.kind == "superiority" else -rule.margin
    return (None, 0.0 - gain) if metric.lower_is_better else (float(gain), None)


def _against_limits(interval: Interval, low: float | None, high: float | None, kind: str) -> Outcome:
    if (low is None or interval.lower > low) and (high is None or interval.upper < high):
        return "PASS", "candidate_is_better" if kind == "superiority" else "difference_within_margin"
    if (low is not None and interval.upper <= low) or (high is not None and interval.lower >= high):
        return "FAIL", "candidate_is_not_better" if kind == "superiority" else "difference_beyond_margin"
    return "INSUFFICIENT_EVIDENCE", "interval_overlaps_threshold"


def decide_difference(
    rule: SuperiorityRule | MarginRule, metric: Metric, pairs: Pairs, policy: PolicySpec, min_slice_support: int
) -> Decision:
    measurement = measure_difference(metric, pairs, policy.confidence_level, rule.scope)
    low, high = _limits(rule, metric)
    unfit = unfit_interval(measurement, policy, min_slice_support)
    state, reason = unfit or _against_limits(measurement.interval, low, high, rule.kind)
    more_cases, settled = None, False
    if reason == "interval_overlaps_threshold":
        observed = measurement
        if measurement.cases.missing and measurement.method != "clopper_pearson":
            observed = measure_difference(metric, pairs.observed(), policy.confidence_level)
        settled = _against_limits(observed.interval, low, high, rule.kind)[1] != reason
        nearest = min(
            (end for end in (low, high) if end is not None), key=lambda end: abs(end - (observed.estimate or 0))
        )
        if not settled and observed.method != "clopper_pearson" and (needed := cases_needed(observed, nearest, policy)):
            more_cases = max(needed - measurement.cases.observed - measurement.cases.missing, 1)
    return Decision(
        **dict(measurement),
        rule_id=rule.id,
        description=rule.description,
        kind=rule.kind,
        min=low,
        max=high,
        state=state,
        reasons=[reason],
        more_cases=more_cases,
        settled_without_missing=settled,
    )
