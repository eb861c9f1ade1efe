"""These statistics are of losses, which have no upper limit, and of calibration."""

import numpy as np

from oloproof_schema.vectors import Array
from oloproof_stats.draws import Sums, Terms
from oloproof_stats.estimator import BEYOND_SEEN
from oloproof_stats.statistic import Facts, Statistic, ratio

_LARGEST_KEPT = 1000


class MeanLoss(Statistic):
    """MAE, MAPE, log loss or RMSE. A case's `at_stake` is what it would have lost if it were wrong."""

    @property
    def _power(self) -> int:
        return 2 if self.metric.statistic == "rmse" else 1

    def merged(self, facts: Facts) -> tuple[Facts, Array]:
        """In a large suite, all but the largest losses give way to two with the same count, mean and variance."""
        if (rest := len(facts["score"]) - _LARGEST_KEPT) < _LARGEST_KEPT:
            return super().merged(facts)
        ordered = np.partition(facts["score"], rest)
        small = ordered[:rest] ** self._power
        size = float(np.einsum("i,i", small, small) / total) if (total := small.sum()) else 0.0
        count = min(total / size, rest) if size else 0
        scores = np.append(ordered[rest:], [0, size ** (1 / self._power)])
        stakes = {"at_stake": facts["at_stake"].max(keepdims=True)} if "at_stake" in facts else {}
        return {"score": scores, **stakes}, np.append(np.ones(_LARGEST_KEPT), [rest - count, count])

    def stand_ins(self, seen: Facts, counts: Array, truths: Array, worse: bool) -> Facts:
        worst = max(BEYOND_SEEN * seen["score"].max(), seen["at_stake"].max() if "at_stake" in seen else 0)
        return {"score": np.full(len(truths), worst * worse)}

    def sums(self, facts: Facts, counts: Array, worse: bool | None) -> Sums:
        power = self._power
        return Sums(
            [(0, 1.0), (1, facts["score"] ** power)], 2, lambda s: np.maximum(s[:, 1] / s[:, 0], 0) ** (1 / power)
        )


class ExplainedVariance(Statistic):
    """R2. `score` is the error, and `truth` the target."""

    def is_defined(self, facts: Facts, counts: Array) -> bool:
        return bool(facts["truth"].min() < facts["truth"].max())

    def stand_ins(self, seen: Facts, counts: Array, truths: Array, worse: bool) -> Facts:
        """The worst case adds an error and no variance, and the best the reverse."""
        centre = seen["truth"].mean()
        truth = centre + (0 if worse else BEYOND_SEEN * np.abs(seen["truth"] - centre).max())
        errors = np.full(len(truths), BEYOND_SEEN * seen["score"].max() * worse)
        return {"score": errors, "truth": np.where(np.isnan(truths), truth, truths)}

    def sums(self, facts: Facts, counts: Array, worse: bool | None) -> Sums:
        targets = facts["truth"] - facts["truth"].mean()
        terms: Terms = [(0, 1.0), (1, facts["score"] ** 2), (2, targets), (3, targets**2)]
        return Sums(terms, 4, lambda s: 1 - s[:, 1] / np.maximum(s[:, 3] - s[:, 2] ** 2 / s[:, 0], 1e-100))


class CalibrationError(Statistic):
    """`guess` is a probability, and `truth` whether the event came about."""

    def stand_ins(self, seen: Facts, counts: Array, truths: Array, worse: bool) -> Facts:
        """A guess of -1 marks a case that may be off by 1 in any bin."""
        return {"truth": np.zeros(len(truths)), "guess": np.full(len(truths), -1.0)}

    def sums(self, facts: Facts, counts: Array, worse: bool | None) -> Sums:
        bins, guess = int(self.metric.setting or 10), facts["guess"]
        columns = np.where(guess < 0, bins, bin_of(guess, bins))
        terms: Terms = [(columns, facts["truth"] - guess), (bins + 1, 1.0)]

        def gaps(sums: Array) -> Array:
            return ratio(sums[:, :-1], sums[:, -1:])

        error = Sums(terms, bins + 2, lambda sums: np.abs(gaps(sums)).sum(axis=1))
        if worse is not False:
            return error
        # Noise alone makes every bin's gap count, so the error is at least what is left when all noise is taken away.
        seen = gaps(error.totals(counts)[None]) * (np.arange(bins + 1) < bins)
        return Sums(terms, bins + 2, lambda sums: np.abs(seen).sum() - np.abs(gaps(sums) - seen).sum(axis=1))


def bin_of(probabilities: Array, bins: int) -> Array:
    """An edge belongs to the bin below it, as in scikit-learn's `calibration_curve`."""
    return np.searchsorted(np.linspace(0, 1, bins + 1)[1:-1], probabilities)
