"""This estimator serves any function of weighted cases.

The cases get random exponential weights, one extra case is the worst possible for the bound being taken, and the bound
is a quantile over seeded draws. On a rate that is Clopper-Pearson.
"""

from functools import cached_property
from math import ceil

import numpy as np

from oloproof_schema.release.verdict import Measurement
from oloproof_schema.scoring.plan import UNBOUNDED, Metric
from oloproof_schema.vectors import Array, Vector, dense
from oloproof_stats.class_statistics import OfClasses
from oloproof_stats.draws import Sums, drawn
from oloproof_stats.estimator import Estimator
from oloproof_stats.loss_statistics import CalibrationError, ExplainedVariance, MeanLoss
from oloproof_stats.rank_statistics import Ranking, RankingOfEachClass
from oloproof_stats.samples import Pairs, Sample
from oloproof_stats.statistic import Facts, Statistic

_MOST_DRAWS = 100_000
_DRAWS_IN_A_TAIL = 20
_SPENT = 0.8
"""Of the error rate. The rest is kept for the noise of the draws, and for what is approximate in them."""
_STATISTICS: dict[str | None, type[Statistic]] = {
    **dict.fromkeys(("precision", "recall", "f1", "balanced_accuracy", "mcc"), OfClasses),
    **dict.fromkeys(("roc_auc", "average_precision"), Ranking),
    **dict.fromkeys(("mae", "rmse", "mape", "log_loss"), MeanLoss),
    "r2": ExplainedVariance,
    "calibration_error": CalibrationError,
}


class _Side:
    """One run's cases. Rows are merged only where no other run and no group is tied to them."""

    def __init__(self, statistic: Statistic, sample: Sample, keeps_rows: bool) -> None:
        self.statistic, self.keeps_rows = statistic, keeps_rows
        self.facts = {"score": Vector.of(sample.scores).floats(), **sample.facts}
        self.missing = np.isnan(self.facts["score"])
        self.observed = (
            {key: each[~self.missing] for key, each in self.facts.items()} if self.missing.any() else self.facts
        )

    @cached_property
    def merged(self) -> tuple[Facts, Array]:
        return self.statistic.merged(self.observed)

    @cached_property
    def estimate(self) -> float | None:
        if self.missing.all() or not self.statistic.is_defined(*self.merged):
            return None
        return self.statistic.value(*self.merged)

    def stressed(self, worse: bool, extra: float) -> tuple[Sums, Array]:
        """With stand-ins for the missing cases, and the extra case last."""
        seen, counts = self.merged
        truths = self.facts["truth"][self.missing] if "truth" in self.facts else np.full(self.missing.sum(), np.nan)
        stand_ins = self.statistic.stand_ins(seen, counts, np.append(truths, np.nan), worse)
        if self.keeps_rows:
            counts, rows = np.append(np.ones(len(self.missing)), extra), np.append(self.missing, True)
            facts = {key: np.concatenate([self.facts[key], stand_ins[key][-1:]], dtype=float) for key in stand_ins}
            for key, each in facts.items():
                each[rows] = stand_ins[key]
        else:
            counts = np.concatenate([counts, np.ones(len(truths) + 1)])
            facts = {key: np.concatenate([seen[key], stand_ins[key]]) for key in stand_ins}
        return self.statistic.sums(facts, counts, worse), counts


class Weighted(Estimator):
    def __init__(self, metric: Metric, confidence: float, statistic: Statistic | None = None) -> None:
        super().__init__(metric, confidence)
        self._given = statistic

    def _side(self, sample: Sample, paired: bool = False) -> _Side:
        of_each_class = np.ndim(sample.facts.get("guess", 0)) == 2
        statistic = self._given or (RankingOfEachClass if of_each_class else _STATISTICS[self.metric.statistic])(
            self.metric
        )
        return _Side(statistic, sample, paired or sample.groups is not None)

    def measure(self, sample: Sample, scope: str | None = None) -> Measurement:
        side, ends = self._side(sample), (self.metric.low, self.metric.high)
        if side.estimate is not None:
            ends = self._ends([side], sample, side.estimate, ends)
        return self.measurement(sample.scores, sample.groups, scope, side.estimate, ends, "weighted_draws")

    def difference(self, pairs: Pairs, scope: str | None = None) -> Measurement:
        new, old = self.sides(pairs)
        estimate, reach = None if new is None or old is None else new - old, self.metric.high - self.metric.low
        ends = (-reach, reach)
        if estimate is not None:
            sides = [self._side(sample, paired=True) for sample in (pairs.candidate, pairs.baseline)]
            ends = self._ends(sides, pairs.candidate, estimate, ends)
        return self.measurement(
            pairs.differences.scores, pairs.candidate.groups, scope, estimate, ends, "weighted_draws"
        )

    def sides(self, pairs: Pairs) -> tuple[float | None, float | None]:
        both = pairs.observed()
        return self._side(both.candidate).estimate, self._side(both.baseline).estimate

    def _ends(
        self, sides: list[_Side], sample: Sample, estimate: float, limits: tuple[float, float]
    ) -> tuple[float, float]:
        tail = (1 - self.confidence) / 2 * _SPENT
        if (draws := max(sides[0].statistic.draws, ceil(_DRAWS_IN_A_TAIL / tail))) > _MOST_DRAWS:
            return limits
        groups, extra = None, 1.0
        if sample.groups is not None:
            # The extra case is a whole group, as that is what may go wrong together.
            numbers = dense(Vector.of(sample.groups).marks())[1]
            groups, extra = np.append(numbers, numbers.max() + 1), len(numbers) / (numbers.max() + 1)

        def least(sign: int) -> float:
            worse = (sign > 0) != self.metric.lower_is_better
            parts, counts = zip(
                *(side.stressed(worse != bool(at), extra) for at, side in enumerate(sides)), strict=True
            )
            values, centres = drawn(parts, counts[0], groups, draws), [part.value(counts[0]) for part in parts]
            spread, centre = sign * (values[0] - sum(values[1:])), sign * (centres[0] - sum(centres[1:]))
            spread = np.sort(np.nan_to_num(spread, nan=-UNBOUNDED))
            # Where the draws flatter the estimate, the estimate flatters the truth as much.
            return float(spread[round(tail * draws) - 1] - 2 * max(min(spread.mean(), spread[draws // 2]) - centre, 0))

        return max(min(least(1), estimate), limits[0]), min(max(-least(-1), estimate), limits[1])
