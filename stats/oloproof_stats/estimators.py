"""This module gives each metric its estimator."""

from typing import Any

from oloproof_schema.release.verdict import Measurement
from oloproof_schema.scoring.plan import UNBOUNDED, Metric
from oloproof_stats.estimator import Estimator
from oloproof_stats.means import BoundedMean, Precision, Rate, RepeatedRate
from oloproof_stats.samples import Pairs, Sample


class InAWorker(Estimator):
    """For a user's function. A sample that cannot ask a worker, as that of a stale run, has no value."""

    def _asked(self, method: str, samples: list[Sample], scope: str | None = None) -> Any:
        sides = [
            {
                "scores": list(s.scores),
                "groups": s.groups and list(s.groups),
                **{k: list(v) for k, v in s.facts.items()},
            }
            for s in samples
        ]
        request = {"method": method, "metric": self.metric.plain(), "confidence": self.confidence, "scope": scope}
        return samples[0].ask(request | {"sides": sides}) if samples[0].ask and all(s.facts for s in samples) else None

    def _measured(self, answer: Any, sample: Sample, scope: str | None) -> Measurement:
        if answer:
            return Measurement.model_validate(answer)
        return self.measurement(sample.scores, sample.groups, scope, None, (-UNBOUNDED, UNBOUNDED), "weighted_draws")

    def measure(self, sample: Sample, scope: str | None = None) -> Measurement:
        return self._measured(self._asked("measure", [sample], scope), sample, scope)

    def difference(self, pairs: Pairs, scope: str | None = None) -> Measurement:
        return self._measured(
            self._asked("difference", [pairs.candidate, pairs.baseline], scope), pairs.differences, scope
        )

    def sides(self, pairs: Pairs) -> tuple[float | None, float | None]:
        new, old = self._asked("sides", [pairs.candidate, pairs.baseline]) or (None, None)
        return new, old


def estimator_for(metric: Metric, confidence: float) -> Estimator:
    """Those that need NumPy are imported only when a metric calls for them."""
    if metric.evaluator == "python_metric":
        return InAWorker(metric, confidence)
    if metric.kind == "weighted":
        from oloproof_stats.weighted import Weighted

        return Weighted(metric, confidence)
    if metric.kind == "quantile":
        from oloproof_stats.quantiles import Quantile

        return Quantile(metric, confidence)
    if metric.kind == "mean":
        return BoundedMean(metric, confidence)
    rate = RepeatedRate if metric.repeats > 1 else Precision if metric.evaluator.endswith("precision") else Rate
    return rate(metric, confidence)
