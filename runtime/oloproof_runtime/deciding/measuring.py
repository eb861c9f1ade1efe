"""From a column of scores to an estimate and an interval."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from math import fsum
from typing import Any, Literal

from oloproof_runtime.deciding.intervals import betting_lower, design_effect_lower
from oloproof_runtime.store.store import Store
from oloproof_schema.binomial import lower_bound, upper_bound
from oloproof_schema.evidence.table import MISSING, Score, Table, is_excluded
from oloproof_schema.evidence.verdict import CaseCounts, Interval, Measurement
from oloproof_schema.plans.run import Metric
from oloproof_schema.slices import slice_values, split_slice


@dataclass
class Sample:
    scores: list[Score]
    groups: list[Hashable] | None = None

    def rows(self, rows: Sequence[int]) -> "Sample":
        return Sample([self.scores[row] for row in rows], self.groups and [self.groups[row] for row in rows])

    def observed(self) -> "Sample":
        return self.rows([row for row, score in enumerate(self.scores) if not isinstance(score, str)])

    def without_excluded(self) -> "Sample":
        return self.rows([row for row, score in enumerate(self.scores) if not is_excluded(score)])


def groups_of(store: Store, table: Table) -> list[Hashable]:
    """A case without a group is a group of its own."""
    return [row if group is None else group for row, group in enumerate(store.column(table, "group"))]


def slice_rows(store: Store, table: Table, path: str) -> dict[str, Sequence[int]]:
    column, rest = split_slice(path)
    rows: dict[Any, Any] = defaultdict(lambda: array("I"))
    values: Iterable[str | None] = (
        value for chunk in store.chunks(table, column) for value in slice_values(chunk, rest)
    )
    for row, value in enumerate(values):
        rows[value].append(row)
    rows.pop(None, None)
    return dict(rows)


def count_cases(scores: Sequence[Score]) -> tuple[CaseCounts, dict[str, int], float]:
    """With the number of missing cases for each cause, and the sum of the observed scores."""
    tally = Counter(scores)
    unscored = Counter({score: count for score, count in tally.items() if isinstance(score, str)})
    causes = {name.removeprefix(MISSING): count for name, count in unscored.most_common() if name.startswith(MISSING)}
    missing = sum(causes.values())
    counts = CaseCounts(observed=len(scores) - unscored.total(), missing=missing, excluded=unscored.total() - missing)
    return counts, causes, fsum(score * count for score, count in tally.items() if not isinstance(score, str))


def measure(metric: Metric, sample: Sample, confidence: float, scope: str | None = None) -> Measurement:
    """A missing case takes the lowest score for the lower bound, and the highest for the upper."""
    cases, causes, total = count_cases(sample.scores)
    size = cases.observed + cases.missing
    method: Literal["clopper_pearson", "betting", "design_effect"]
    groups = None
    if metric.kind == "rate" and sample.groups is None:
        method = "clopper_pearson"
        lower, upper = lower_bound(total, size, confidence), upper_bound(total + cases.missing, size, confidence)
    else:
        kept = sample.without_excluded() if cases.excluded else sample
        method = "betting" if kept.groups is None else "design_effect"
        groups = None if kept.groups is None else len(set(kept.groups))
        lower = _unit_lower(kept, metric.low, metric.high, confidence)
        upper = 1 - _unit_lower(kept, metric.high, metric.low, confidence)
    width = metric.high - metric.low
    failures = round(total if metric.lower_is_better else cases.observed - total)
    return Measurement(
        metric=metric.name,
        scope=scope,
        estimate=total / cases.observed if cases.observed else None,
        interval=Interval(lower=metric.low + width * lower, upper=metric.low + width * upper),
        method=method,
        cases=cases,
        failures=failures if metric.kind == "rate" else None,
        groups=groups,
        missing_causes=causes,
    )


def _unit_lower(sample: Sample, zero: float, one: float, confidence: float) -> float:
    values = [0.0 if isinstance(score, str) else (score - zero) / (one - zero) for score in sample.scores]
    if not values:
        return 0.0
    return (
        design_effect_lower(values, sample.groups, confidence) if sample.groups else betting_lower(values, confidence)
    )
