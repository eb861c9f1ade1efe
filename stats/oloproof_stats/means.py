"""These estimators are of means of bounded scores, rates among them."""

from bisect import bisect_left
from dataclasses import replace
from math import inf
from typing import Any

from oloproof_schema.cells import tally
from oloproof_schema.release.verdict import Interval, Measurement, Method
from oloproof_schema.table import is_excluded
from oloproof_stats.binomial import clears, lower_bound, upper_bound
from oloproof_stats.bounds import betting_lower, design_effect_lower, effective_size, melded_lower, seeds_lower
from oloproof_stats.estimator import BEYOND_SEEN, MOST_CASES, Estimator
from oloproof_stats.samples import Counts, Pairs, Sample, count_cases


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
        scores = pairs.differences.scores
        if count_cases(scores)[0].observed < len(scores):
            pairs = pairs.rows([row for row, score in enumerate(scores) if not isinstance(score, str)])
        return _mean(pairs.candidate), _mean(pairs.baseline)

    def _ends_over_seeds(self, seeds: list[Measurement]) -> tuple[float, float]:
        if not self.metric.passes_or_fails:
            return super()._ends_over_seeds(seeds)
        sizes = [seed.cases.support for seed in seeds]

        def lower(zero: int) -> float:
            totals = [abs((seed.estimate or 0) - zero) * seed.cases.observed for seed in seeds]
            rates = [total / (size or 1) for total, size in zip(totals, sizes, strict=True)]
            return seeds_lower(rates, min(sizes), self.confidence)

        return lower(0), 1 - lower(1)

    def _scale(self, *samples: Sample) -> tuple[float, float]:
        """An error can pass the width of its target's range. Unseen ones may then be larger than any seen."""
        largest = max(_filled(sample, -inf).max(initial=-inf) for sample in samples)
        return self.metric.low, self.metric.high if largest <= self.metric.high else BEYOND_SEEN * float(largest)

    def _measured(
        self, counts: Counts, lower: float, upper: float, kept: Sample, scope: str | None, paired: bool
    ) -> Measurement:
        estimate = counts[2] / counts[0].observed if counts[0].observed else None
        return self.measurement((), kept.groups, scope, estimate, (lower, upper), self.methods[paired], counts)

    def _unit_lower(self, sample: Sample, zero: float, one: float) -> float:
        values = (_filled(sample, zero) - zero) / (one - zero)
        if sample.groups:
            return design_effect_lower(values.tolist(), sample.groups, self.confidence)
        return betting_lower(values, self.confidence) if len(values) else 0.0

    def _least_gain(self, first: Sample, second: Sample) -> float:
        low, high = self._scale(first, second)
        gains = (_filled(first, low) - _filled(second, high)) / (high - low)
        if not len(gains):
            return low - high
        if first.groups:
            share = effective_size(gains.tolist(), first.groups, self.confidence) / len(gains)
            return (high - low) * self._melded(gains, share)
        return (high - low) * self._unit_gain(gains)

    def _unit_gain(self, gains: Any) -> float:
        return 2 * betting_lower((gains + 1) / 2, self.confidence) - 1

    def _melded(self, gains: Any, share: float) -> float:
        """A fractional gain counts as that share of a win, which can only widen the interval."""
        wins, losses = float(gains[gains > 0].sum()), -float(gains[gains < 0].sum())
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

    def _unit_gain(self, gains: Any) -> float:
        return self._melded(gains, 1)

    def _cases_needed(self, observed: Measurement, estimate: float, threshold: float) -> int:
        if observed.failures is None or observed.groups is not None:
            return super()._cases_needed(observed, estimate, threshold)
        rate, bar = (estimate, threshold) if estimate > threshold else (1 - estimate, 1 - threshold)
        return bisect_left(range(MOST_CASES), True, key=lambda size: clears(rate * size, size, bar, self.confidence))


class RepeatedRate(BoundedMean):
    """Each score is the share of a case's calls that passed. A case fails if any of them did."""

    def measure(self, sample: Sample, scope: str | None = None) -> Measurement:
        failures = sum(count for score, count in tally(sample.scores).items() if self.metric.failed(score))
        return super().measure(sample, scope).model_copy(update={"failures": failures})


class Precision(Rate):
    """Each model chooses the cases that its precision covers, so a difference is no mean over pairs."""

    def _paired(self, pairs: Pairs) -> tuple[Estimator, Pairs]:
        from oloproof_schema.vectors import Vector
        from oloproof_stats.weighted import Weighted

        def as_classes(side: Sample) -> Sample:
            scores = Vector.of(side.scores)
            facts = {
                "truth": scores.floats(),
                "guess": scores.mapped(lambda score: int(not is_excluded(score))).floats(),
            }
            facts["truth"][facts["guess"] == 0] = 0
            return replace(side, scores=scores.mapped(lambda score: 0 if is_excluded(score) else score), facts=facts)

        metric = self.metric.model_copy(update={"statistic": "precision", "setting": "binary"})
        return Weighted(metric, self.confidence), Pairs(as_classes(pairs.candidate), as_classes(pairs.baseline))

    def difference(self, pairs: Pairs, scope: str | None = None) -> Measurement:
        estimator, classes = self._paired(pairs)
        return estimator.difference(classes, scope)

    def sides(self, pairs: Pairs) -> tuple[float | None, float | None]:
        estimator, classes = self._paired(pairs)
        return estimator.sides(classes)

    def exact_difference(self, pairs: Pairs, scope: str | None = None) -> Measurement:
        """The two sides split the error rate."""
        half = Rate(self.metric, (1 + self.confidence) / 2)
        new, old = half.measure(pairs.candidate, scope), half.measure(pairs.baseline, scope)
        estimate = None if new.estimate is None or old.estimate is None else new.estimate - old.estimate
        ends = Interval(lower=new.interval.lower - old.interval.upper, upper=new.interval.upper - old.interval.lower)
        return new.model_copy(update={"estimate": estimate, "interval": ends, "failures": None})


def _mean(sample: Sample) -> float | None:
    cases, _, total = count_cases(sample.scores)
    return total / cases.observed if cases.observed else None


def _filled(sample: Sample, blank: float) -> Any:
    """The scores as an array. A plain rate never comes here, and so is spared the import."""
    import numpy as np

    from oloproof_schema.vectors import Vector

    return np.nan_to_num(Vector.of(sample.scores).floats(), nan=blank)
