"""What each rule can decide on a suite of this size."""

from bisect import bisect_left
from math import ceil, log

from oloproof_compiler.document import DataPath, Document
from oloproof_schema.binomial import clears
from oloproof_schema.plans.run import Metric, Outlook
from oloproof_schema.specs.policy import CountRule, IntervalRule


def outlook_of(rule: IntervalRule | CountRule, metric: Metric, cases: int, confidence: float) -> Outlook:
    if isinstance(rule, CountRule):
        rising = not metric.lower_is_better
        low_ends = high_starts = max(cases - rule.max_failures, 0) if rising else min(rule.max_failures, cases) + 1
    else:
        rising = rule.min is not None
        threshold = rule.min if rule.min is not None else rule.max or 0
        counts = range(cases + 1)
        high_starts = bisect_left(counts, True, key=lambda count: clears(count, cases, threshold, confidence))
        low_ends = bisect_left(counts, True, key=lambda n: not clears(cases - n, cases, 1 - threshold, confidence))
        # A bound equal to the threshold passes, and never fails.
        if threshold in (0, 1):
            low_ends, high_starts = _at_the_edge(rising, threshold, cases)
    low, middle, high = _span(0, low_ends), _span(low_ends, high_starts), _span(high_starts, cases + 1)
    return Outlook(
        rule_id=rule.id, cases=cases, passes=high if rising else low, undecided=middle, fails=low if rising else high
    )


def _at_the_edge(rising: bool, threshold: float, cases: int) -> tuple[int, int]:
    if rising:
        return (0, 0) if threshold == 0 else (cases, cases + 1)
    return (0, 1) if threshold == 0 else (cases + 1, cases + 1)


def _span(start: int, stop: int) -> list[int] | None:
    return [start, stop - 1] if start < stop else None


def warn_if_hopeless(
    document: Document, at: DataPath, rule: IntervalRule | CountRule, outlook: Outlook, confidence: float
) -> None:
    if isinstance(rule, CountRule):
        if outlook.fails is None:
            message = f"this rule cannot fail on {outlook.cases:,} cases"
            document.report((*at, "max_failures"), message, "lower `max_failures`", severity="warning")
    elif outlook.passes is None:
        key, needed = ("min", rule.min) if rule.min is not None else ("max", 1 - (rule.max or 0))
        if needed < 1:
            hint = f"even with no failures it needs {ceil(log((1 - confidence) / 2) / log(needed)):,} cases"
        else:
            hint = "no interval shows perfection; use `kind: observed_count` with `max_failures: 0`"
        document.report((*at, key), f"this rule can never pass on {outlook.cases:,} cases", hint, severity="warning")
