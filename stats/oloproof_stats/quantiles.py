"""This estimator bounds a quantile by order statistics, which holds whatever the distribution."""

from bisect import bisect_left
from math import ceil, log

import numpy as np

from oloproof_schema.release.verdict import Measurement
from oloproof_schema.scoring.plan import UNBOUNDED
from oloproof_schema.vectors import Array, Vector
from oloproof_stats.binomial import clears
from oloproof_stats.bounds import effective_size
from oloproof_stats.estimator import Estimator
from oloproof_stats.samples import Pairs, Sample


class Quantile(Estimator):
    def _estimate(self, values: Array) -> float | None:
        observed = values[~np.isnan(values)]
        return float(np.quantile(observed, float(self.metric.setting or 0))) if len(observed) else None

    def _ends(self, sample: Sample, confidence: float) -> tuple[float, float]:
        values, share = Vector.of(sample.scores).floats(), float(self.metric.setting or 0)
        size, worth = len(values), 1.0
        if sample.groups and (estimate := self._estimate(values)) is not None:
            worth = effective_size((values <= estimate).astype(float).tolist(), sample.groups, confidence) / size

        def enough(level: float) -> int:
            """How many cases must lie on one side of a value, to show that this share of all cases does."""
            return bisect_left(range(size + 1), True, key=lambda n: clears(n * worth, size * worth, level, confidence))

        upwards = np.append(np.sort(np.nan_to_num(values, nan=UNBOUNDED)), UNBOUNDED)
        downwards = np.append(np.sort(np.nan_to_num(values, nan=0))[::-1], 0)
        return float(downwards[enough(1 - share) - 1]), float(upwards[enough(share) - 1])

    def measure(self, sample: Sample, scope: str | None = None) -> Measurement:
        estimate, ends = self._estimate(Vector.of(sample.scores).floats()), self._ends(sample, self.confidence)
        return self.measurement(sample.scores, sample.groups, scope, estimate, ends, "order_statistics")

    def difference(self, pairs: Pairs, scope: str | None = None) -> Measurement:
        """The two sides split the error rate."""
        new, old = (self._ends(side, (1 + self.confidence) / 2) for side in (pairs.candidate, pairs.baseline))
        first, second = self.sides(pairs)
        estimate, ends = None if first is None or second is None else first - second, (new[0] - old[1], new[1] - old[0])
        return self.measurement(
            pairs.differences.scores, pairs.candidate.groups, scope, estimate, ends, "order_statistics"
        )

    def sides(self, pairs: Pairs) -> tuple[float | None, float | None]:
        both = pairs.observed()
        new, old = (self._estimate(Vector.of(side.scores).floats()) for side in (both.candidate, both.baseline))
        return new, old

    def _cases_needed(self, observed: Measurement, estimate: float, threshold: float) -> int:
        if observed.interval.upper < UNBOUNDED or estimate > threshold:
            return super()._cases_needed(observed, estimate, threshold)
        return ceil(log((1 - self.confidence) / 2) / log(float(self.metric.setting or 0)))
