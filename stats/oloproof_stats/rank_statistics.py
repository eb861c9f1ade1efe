"""These statistics are of how scores rank the cases."""

import numpy as np

from oloproof_schema.vectors import Array
from oloproof_stats.draws import Sums
from oloproof_stats.statistic import Facts, Statistic, ratio

_FEW_LEVELS = 101
"""With more than 50 distinct scores of positives, a statistic is close to a mean of each case's influence on it."""


class Ranking(Statistic):
    """ROC-AUC or average precision. `truth` is 1 or 0, and `guess` is higher for a 1."""

    def is_defined(self, facts: Facts, counts: Array) -> bool:
        return bool(facts["truth"].min() < facts["truth"].max())

    def merged(self, facts: Facts) -> tuple[Facts, Array]:
        """Negatives that no positive separates are alike."""
        is_positive = facts["truth"] == 1
        marks, positives = np.unique(facts["guess"][is_positive], return_counts=True)
        negatives = np.sort(facts["guess"][~is_positive])
        edges = np.column_stack([np.searchsorted(negatives, marks, "left"), np.searchsorted(negatives, marks, "right")])
        tallies = np.zeros((2 * len(marks) + 1, 2))
        tallies[:, 0], tallies[1::2, 1] = np.diff(edges.ravel(), prepend=0, append=len(negatives)), positives
        guess, truth = np.nonzero(tallies)
        return {"truth": truth, "guess": guess}, tallies[guess, truth]

    def stand_ins(self, seen: Facts, counts: Array, truths: Array, worse: bool) -> Facts:
        rarer = 2 * (seen["truth"] * counts).sum() <= counts.sum()
        truth = rarer if self.metric.statistic == "roc_auc" else not worse
        truths = np.where(np.isnan(truths), truth, truths)
        return {"truth": truths, "guess": np.where((truths == 1) == worse, -np.inf, np.inf)}

    def sums(self, facts: Facts, counts: Array, worse: bool | None) -> Sums:
        cells, levels = self._cells(facts["truth"] == 1, facts["guess"])
        if levels <= _FEW_LEVELS:
            return Sums([(cells, 1.0)], 2 * levels, lambda sums: self._of(sums[:, 1::2], sums[:, ::2]))
        return _linear(*self._influence(cells, levels, counts))

    def _cells(self, is_positive: Array, guess: Array) -> tuple[Array, int]:
        """Twice each case's level, from the highest score down, and one more for a positive."""
        if self.metric.statistic == "roc_auc" and 2 * is_positive.sum() > len(guess):
            is_positive, guess = ~is_positive, -guess
        order = np.argsort(guess)[::-1]
        ranked, levels = guess[order], np.empty(len(guess), np.intp)
        ties = np.cumsum(np.append(False, ranked[1:] != ranked[:-1]))
        has_positive = np.bincount(ties, is_positive[order]) > 0
        levels[order] = (2 * np.cumsum(has_positive) - has_positive)[ties]
        return 2 * levels + is_positive, 2 * int(has_positive.sum()) + 1

    def _of(self, positives: Array, negatives: Array) -> Array:
        found, false = np.cumsum(positives, axis=1), np.cumsum(negatives, axis=1)
        if self.metric.statistic == "roc_auc":
            return ratio((negatives * (found - positives / 2)).sum(axis=1), found[:, -1] * false[:, -1])
        return ratio((positives * ratio(found, found + false)).sum(axis=1), found[:, -1])

    def _influence(self, cells: Array, levels: int, counts: Array) -> tuple[float, Array]:
        negatives, positives = np.bincount(cells, counts, 2 * levels).reshape(levels, 2).T
        value = float(self._of(positives[None], negatives[None])[0])
        found, false = np.cumsum(positives), np.cumsum(negatives)
        if self.metric.statistic == "roc_auc":
            of_positive = (1 - (false - negatives / 2) / false[-1] - value) / found[-1]
            of_negative = ((found - positives / 2) / found[-1] - value) / false[-1]
        else:
            helped, hurt = (
                np.cumsum(ratio(positives * part, (found + false) ** 2)[::-1])[::-1] for part in (false, found)
            )
            of_positive, of_negative = (ratio(found, found + false) - value + helped) / found[-1], -hurt / found[-1]
        return value, np.column_stack([of_negative, of_positive]).ravel()[cells] * counts.sum()


class RankingOfEachClass(Ranking):
    """The mean over classes of each against the rest. `guess` has a column for each class, and `truth` its number."""

    def merged(self, facts: Facts) -> tuple[Facts, Array]:
        return Statistic.merged(self, facts)

    def stand_ins(self, seen: Facts, counts: Array, truths: Array, worse: bool) -> Facts:
        classes, sizes = np.unique(seen["truth"], return_counts=True)
        truths = np.where(np.isnan(truths), classes[sizes.argmin()], truths)
        is_own = truths[:, None] == np.arange(seen["guess"].shape[1])
        return {"truth": truths, "guess": np.where(is_own == worse, -np.inf, np.inf)}

    def sums(self, facts: Facts, counts: Array, worse: bool | None) -> Sums:
        classes, total, influence = np.unique(facts["truth"]).astype(int), 0.0, np.zeros(len(counts))
        for number in classes:
            value, own = self._influence(*self._cells(facts["truth"] == number, facts["guess"][:, number]), counts)
            total, influence = total + value, influence + own
        return _linear(total / len(classes), influence / len(classes))


def _linear(value: float, influence: Array) -> Sums:
    return Sums([(0, 1.0), (1, influence)], 2, lambda sums: value + sums[:, 1] / sums[:, 0])
