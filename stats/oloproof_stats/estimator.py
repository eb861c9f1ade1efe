"""An estimator is all that rules, slices, comparisons and recipes know of how a metric is measured."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Hashable, Sequence
from math import ceil, fsum, hypot, sqrt

from oloproof_schema.release.verdict import CaseCounts, Interval, Measurement, Method
from oloproof_schema.scoring.plan import UNBOUNDED, Metric
from oloproof_schema.table import Score
from oloproof_stats.binomial import t_quantile
from oloproof_stats.samples import Counts, Pairs, Sample, count_cases

MOST_CASES = 10_000_000
BEYOND_SEEN = 1.5
"""An error with no declared range may be this many times the largest seen."""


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

    def over_seeds(self, seeds: list[Measurement]) -> Measurement:
        """What to expect of training again. Its case counts are summed over the seeds."""
        estimates = [seed.estimate for seed in seeds if seed.estimate is not None]
        lower, upper = self._ends_over_seeds(seeds)
        return Measurement(
            metric=self.metric.name,
            estimate=fsum(estimates) / len(estimates) if estimates else None,
            interval=Interval(lower=lower, upper=upper),
            method="seeds",
            cases=CaseCounts(**{key: sum(dict(seed.cases)[key] for seed in seeds) for key in CaseCounts.model_fields}),
            missing_causes=dict(sum((Counter(seed.missing_causes) for seed in seeds), Counter[str]())),
        )

    def _ends_over_seeds(self, seeds: list[Measurement]) -> tuple[float, float]:
        """The reach of the cases' interval and that of Student's t over the seeds add as independent errors do."""
        from statistics import fmean, stdev

        def end(key: str, sign: int) -> float:
            bounds = [getattr(seed.interval, key) for seed in seeds]
            values = [
                bound if seed.estimate is None else seed.estimate for seed, bound in zip(seeds, bounds, strict=True)
            ]
            by_seeds = t_quantile(len(seeds) - 1, self.confidence) * stdev(values) / sqrt(len(seeds))
            return fmean(values) + sign * hypot(fmean(values) - fmean(bounds), by_seeds)

        low, high = self.metric.low, self.metric.high
        return (
            (max(end("lower", -1), low), min(end("upper", 1), UNBOUNDED if high > 1 else high))
            if seeds[1:]
            else (low, high)
        )

    def measurement(
        self,
        scores: Sequence[Score],
        groups: Sequence[Hashable] | None,
        scope: str | None,
        estimate: float | None,
        ends: tuple[float, float],
        method: Method,
        counts: Counts | None = None,
    ) -> Measurement:
        cases, causes, _ = counts or count_cases(scores)
        return Measurement(
            metric=self.metric.name,
            scope=scope,
            estimate=estimate,
            interval=Interval(lower=ends[0], upper=ends[1]),
            method=method if groups is None or method == "weighted_draws" else "design_effect",
            cases=cases,
            groups=None if groups is None else len(set(groups)),
            missing_causes=causes,
        )

    def exact_difference(self, pairs: Pairs, scope: str | None = None) -> Measurement | None:
        """A wider interval for a policy that allows no approximate one, if there is such a thing."""
        return None

    def cases_needed(self, observed: Measurement, threshold: float) -> int | None:
        """How many cases in all would put the interval on one side, if the estimate held."""
        if observed.estimate is None or observed.estimate == threshold:
            return None
        needed = self._cases_needed(observed, observed.estimate, threshold)
        return needed if needed < MOST_CASES else None

    def _cases_needed(self, observed: Measurement, estimate: float, threshold: float) -> int:
        bound = observed.interval.lower if estimate > threshold else observed.interval.upper
        return ceil(
            min(observed.cases.observed * min(abs((estimate - bound) / (estimate - threshold)), 1e9) ** 2, MOST_CASES)
        )
