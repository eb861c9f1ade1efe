"""A gap is a metric's best slice minus its worst."""

from oloproof_schema.cells import rows_by_value
from oloproof_schema.release.verdict import Interval, Measurement
from oloproof_schema.scoring.plan import Metric
from oloproof_stats.estimators import estimator_for
from oloproof_stats.samples import Sample, count_cases


def measure_gap(
    sample: Sample, metric: Metric, confidence: float, support: int, scope: str | None
) -> tuple[Measurement, list[Measurement]]:
    """With the slices, the least supported first. One with too few cases can widen the interval, but shows no gap."""
    members = rows_by_value(sample.slices or [])
    # The slices split the error rate, so that all their intervals hold together.
    estimator = estimator_for(metric, 1 - (1 - confidence) / max(len(members), 1))
    slices = [estimator.measure(sample.rows(rows), name) for name, rows in members.items()]
    slices.sort(key=lambda each: (each.estimate is not None, each.cases.support, each.scope))
    slices = [each.model_copy(update={"is_too_small": each.cases.support < support}) for each in slices]
    sound = [each for each in slices if each.estimate is not None and not each.is_too_small]
    estimates = [each.estimate or 0 for each in sound]
    upper = max(
        (a.interval.upper - b.interval.lower for a in slices for b in slices if a is not b),
        default=metric.high - metric.low,
    )
    lower = max((a.interval.lower - b.interval.upper for a in sound for b in sound), default=0)
    cases, causes, _ = count_cases(sample.scores)
    gap = Measurement(
        metric=metric.name,
        scope=scope,
        estimate=max(estimates) - min(estimates) if len(sound) > 1 else None,
        interval=Interval(lower=max(lower, 0), upper=max(upper, 0)),
        method=slices[-1].method if slices else "clopper_pearson",
        cases=cases,
        groups=None if sample.groups is None else min((each.groups or 0 for each in sound), default=0),
        missing_causes=causes,
    )
    return gap, slices
