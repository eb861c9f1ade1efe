"""This module widens a judged result by as much as the labels allow its judge to err."""

from oloproof_schema.release.verdict import Interval, Overturns
from oloproof_schema.scoring.plan import Metric
from oloproof_stats.binomial import lower_bound, upper_bound


class JudgeError:
    """Exact bounds on how often labels overturn passes and fails, were there `times` as many labels like these."""

    def __init__(self, seen: Overturns, metric: Metric, confidence: float, times: float = 1) -> None:
        def bounds(overturned: float, size: float) -> tuple[float, float]:
            terms = min(overturned, size) * times, size * times, confidence
            return (lower_bound(*terms), upper_bound(*terms)) if size else (0, 1)

        self._seen, self._metric, self._times = seen, metric, times
        self._of_passes = bounds(seen.passes_overturned, seen.passes)
        self._of_fails = bounds(seen.fails_overturned, seen.fails)

    def around(self, judged: Interval) -> Interval:
        """Where the metric would lie if labels scored every case. It is never narrower than `judged`."""
        worst, span = self._metric.worst, self._metric.low + self._metric.high - 2 * self._metric.worst
        rates = [(end - worst) / span for end in (judged.lower, judged.upper)]
        corners = (self._of_passes[1], self._of_fails[0]), (self._of_passes[0], self._of_fails[1])
        ends = [worst + span * (rate * (1 - lost) + (1 - rate) * won) for rate in rates for lost, won in corners]
        return Interval(lower=min(judged.lower, *ends), upper=max(judged.upper, *ends))

    def around_difference(self, judged: Interval, candidate: float, baseline: float) -> Interval:
        """The judge may err in one way on the candidate's outputs, and in the other on the baseline's."""
        new, old = (self.around(Interval(lower=side, upper=side)) for side in (candidate, baseline))
        down, up = candidate - new.lower + old.upper - baseline, new.upper - candidate + baseline - old.lower
        return Interval(lower=judged.lower - down, upper=judged.upper + up)

    def hidden_failures(self, passes: int, whole_run: bool) -> int:
        """The most of these passes that labels might overturn. Of those that were labelled, it is known."""
        labelled = min(self._seen.passes_in_run * self._times, passes) if whole_run else 0
        share = self._seen.passes_overturned / self._seen.passes if self._seen.passes else 0
        return round(labelled * share) + int((passes - labelled) * self._of_passes[1])
