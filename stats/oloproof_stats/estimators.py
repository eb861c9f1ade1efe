"""An estimator is all that rules, slices, comparisons and recipes know of how a metric is measured."""

from abc import ABC, abstractmethod
from bisect import bisect_left
from collections import Counter
from math import ceil, fsum, inf
from typing import Literal

from oloproof_schema.release.verdict import CaseCounts, Interval, Measurement
from oloproof_schema.scoring.plan import Metric
from oloproof_schema.table import is_excluded
from oloproof_stats.binomial import clears, lower_bound, upper_bound
from oloproof_stats.bounds import betting_lower, design_effect_lower, effective_size, melded_lower, seeds_lower
from oloproof_stats.samples import Counts, Pairs, Sample, count_cases

_MOST_CASES = 10_000_000
Method = Literal["clopper_pearson", "betting", "design_effect", "melded"]


class Estimator(ABC):
    """A missing case counts against each bound in turn."""

    def __init__(self, metric: Metric, confidence: float) -> None:
        self.metric, self.confidence = metric, confidence

    @abstractmethod
    def measure(self, sample: Sample, scope: str | None = None) -> Measurement: ...

    @abstractmethod
    def difference(self, pairs: Pairs, scope: str | None = None) -> Measurement:
        """Candidate minus baseline."""

    @abstractmethod
    def sides(self, pairs: Pairs) -> tuple[float | None, float | None]:
        """The two estimates whose difference that is."""

    @abstractmethod
    def over_seeds(self, seeds: list[Measurement]) -> Measurement:
        """What to expect of training again. Its case counts are summed over the seeds."""

    def cases_needed(self, observed: Measurement, threshold: float) -> int | None:
        """How many cases in all would put the interval on one side, if the estimate held."""
        if observed.estimate is None or observed.estimate == threshold:
            return None
        needed = self._cases_needed(observed, observed.estimate, threshold)
        return needed if needed < _MOST_CASES else None

    def _cases_needed(self, observed: Measurement, estimate: float, threshold: float) -> int:
        bound = observed.interval.lower if estimate > threshold else observed.interval.upper
        return ceil(min(observed.cases.observed * ((estimate - bound) / (estimate - threshold)) ** 2, _MOST_CASES))


class BoundedMean(Estimator):
    """The mean of scores that have a lowest and a highest value."""

    methods: tuple[Method, Method] = ("betting", "betting")
    """For independent cases: of one run, and of a difference."""

    def measure(self, sample: Sample, scope: str | None = None) -> Measurement:
        counts, (low, high) = count_cases(sample.scores), self._scale(sample)
        kept = sample.without_excluded() if counts[0].excluded else sample
        lower, upper = self._unit_lower(kept, low, high), 1 - self._unit_lower(kept, high, low)
        return self._measured(counts, low + (high - low) * lower, low + (high - low) * upper, kept, scope, paired=False)

    def difference(self, pairs: Pairs, scope: str | None = None) -> Measurement:
        counts = count_cases(scores := pairs.differences.scores)
        if counts[0].excluded:
            pairs = pairs.rows([row for row, score in enumerate(scores) if not is_excluded(score)])
        new, old = pairs.candidate, pairs.baseline
        return self._measured(counts, self._least_gain(new, old), -self._least_gain(old, new), new, scope, paired=True)

    def sides(self, pairs: Pairs) -> tuple[float | None, float | None]:
        both = pairs.rows([row for row, score in enumerate(pairs.differences.scores) if not isinstance(score, str)])
        return _mean(both.candidate), _mean(both.baseline)

    def over_seeds(self, seeds: list[Measurement]) -> Measurement:
        sizes, low, high = [s.cases.observed + s.cases.missing for s in seeds], self.metric.low, self.metric.high

        def lower(zero: float) -> float:
            totals = [abs((seed.estimate or 0) - zero) / (high - low) * seed.cases.observed for seed in seeds]
            rates = [total / (size or 1) for total, size in zip(totals, sizes, strict=True)]
            return (high - low) * seeds_lower(rates, min(sizes), self.confidence)

        estimates = [seed.estimate for seed in seeds if seed.estimate is not None]
        return Measurement(
            metric=self.metric.name,
            estimate=fsum(estimates) / len(estimates) if estimates else None,
            interval=Interval(lower=low + lower(low), upper=high - lower(high)),
            method="seeds",
            cases=CaseCounts(**{key: sum(dict(seed.cases)[key] for seed in seeds) for key in CaseCounts.model_fields}),
            missing_causes=dict(sum((Counter(seed.missing_causes) for seed in seeds), Counter[str]())),
        )

    def _scale(self, *samples: Sample) -> tuple[float, float]:
        """An error can pass the width of its target's range. Unseen ones may then be larger than any seen."""
        largest = max((s for sample in samples for s in set(sample.scores) if not isinstance(s, str)), default=-inf)
        return self.metric.low, self.metric.high if largest <= self.metric.high else 1.5 * largest

    def _measured(
        self, counts: Counts, lower: float, upper: float, kept: Sample, scope: str | None, paired: bool
    ) -> Measurement:
        cases, causes, total = counts
        return Measurement(
            metric=self.metric.name,
            scope=scope,
            estimate=total / cases.observed if cases.observed else None,
            interval=Interval(lower=lower, upper=upper),
            method=self.methods[paired] if kept.groups is None else "design_effect",
            cases=cases,
            groups=None if kept.groups is None else len(set(kept.groups)),
            missing_causes=causes,
        )

    def _unit_lower(self, sample: Sample, zero: float, one: float) -> float:
        values = [0.0 if isinstance(score, str) else (score - zero) / (one - zero) for score in sample.scores]
        if sample.groups:
            return design_effect_lower(values, sample.groups, self.confidence)
        return betting_lower(values, self.confidence) if values else 0.0

    def _least_gain(self, first: Sample, second: Sample) -> float:
        low, high = self._scale(first, second)
        gains = [
            ((low if isinstance(a, str) else a) - (high if isinstance(b, str) else b)) / (high - low)
            for a, b in zip(first.scores, second.scores, strict=True)
        ]
        if not gains:
            return low - high
        if first.groups:
            share = effective_size(gains, first.groups, self.confidence) / len(gains)
            return (high - low) * self._melded(gains, share)
        return (high - low) * self._unit_gain(gains)

    def _unit_gain(self, gains: list[float]) -> float:
        return 2 * betting_lower([(gain + 1) / 2 for gain in gains], self.confidence) - 1

    def _melded(self, gains: list[float], share: float) -> float:
        """A fractional gain counts as that share of a win, which can only widen the interval."""
        wins, losses = fsum(gain for gain in gains if gain > 0), -fsum(gain for gain in gains if gain < 0)
        return melded_lower(share * wins, share * losses, share * len(gains), self.confidence)


class Rate(BoundedMean):
    """The mean of passes and fails, which has exact intervals."""

    methods = ("clopper_pearson", "melded")

    def measure(self, sample: Sample, scope: str | None = None) -> Measurement:
        cases, _, total = counts = count_cases(sample.scores)
        if sample.groups is None:
            size = cases.observed + cases.missing
            ends = lower_bound(total, size, self.confidence), upper_bound(total + cases.missing, size, self.confidence)
            measured = self._measured(counts, *ends, sample, scope, paired=False)
        else:
            measured = super().measure(sample, scope)
        failures = round(total if self.metric.lower_is_better else cases.observed - total)
        return measured.model_copy(update={"failures": failures})

    def _unit_gain(self, gains: list[float]) -> float:
        return self._melded(gains, 1)

    def _cases_needed(self, observed: Measurement, estimate: float, threshold: float) -> int:
        if observed.failures is None or observed.groups is not None:
            return super()._cases_needed(observed, estimate, threshold)
        rate, bar = (estimate, threshold) if estimate > threshold else (1 - estimate, 1 - threshold)
        return bisect_left(range(_MOST_CASES), True, key=lambda size: clears(rate * size, size, bar, self.confidence))


class Precision(Rate):
    """Each model chooses the cases that its precision covers, so they cannot be paired. The sides split alpha."""

    def difference(self, pairs: Pairs, scope: str | None = None) -> Measurement:
        half = Rate(self.metric, (1 + self.confidence) / 2)
        new, old = half.measure(pairs.candidate, scope), half.measure(pairs.baseline, scope)
        estimate = None if new.estimate is None or old.estimate is None else new.estimate - old.estimate
        ends = Interval(lower=new.interval.lower - old.interval.upper, upper=new.interval.upper - old.interval.lower)
        return new.model_copy(update={"estimate": estimate, "interval": ends, "failures": None})

    def sides(self, pairs: Pairs) -> tuple[float | None, float | None]:
        return _mean(pairs.candidate), _mean(pairs.baseline)


def _mean(sample: Sample) -> float | None:
    cases, _, total = count_cases(sample.scores)
    return total / cases.observed if cases.observed else None


_ESTIMATORS: dict[str, type[Estimator]] = {"rate": Rate, "mean": BoundedMean, "predictive_precision": Precision}
"""By a metric's evaluator, or else by its kind."""


def estimator_for(metric: Metric, confidence: float) -> Estimator:
    return _ESTIMATORS.get(metric.evaluator, _ESTIMATORS[metric.kind])(metric, confidence)
