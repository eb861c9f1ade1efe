"""A statistic is a metric of weighted cases. It says how it adds up, and what its worst and best cases are."""

from abc import ABC, abstractmethod

import numpy as np

from oloproof_schema.scoring.plan import Metric
from oloproof_schema.vectors import Array
from oloproof_stats.draws import Sums

Facts = dict[str, Array]
"""For each case its `score`, and what else the statistic needs: usually `truth` and `guess`."""


class Statistic(ABC):
    draws = 4000

    def __init__(self, metric: Metric) -> None:
        self.metric = metric

    @abstractmethod
    def sums(self, facts: Facts, counts: Array, worse: bool | None) -> Sums:
        """Unless `worse` is None, the last row is the extra case of the worse or the better bound."""

    @abstractmethod
    def stand_ins(self, seen: Facts, counts: Array, truths: Array, worse: bool) -> Facts:
        """The worst or best case with each truth. For a NaN, the truth is chosen too."""

    def is_defined(self, facts: Facts, counts: Array) -> bool:
        return True

    def merged(self, facts: Facts) -> tuple[Facts, Array]:
        """Fewer rows that give the same value, and how many cases each stands for."""
        return facts, np.ones(len(facts["score"]))

    def value(self, facts: Facts, counts: Array) -> float:
        return self.sums(facts, counts, None).value(counts)


def ratio(above: Array, below: Array) -> Array:
    """0 where there is nothing to divide by, as in scikit-learn."""
    shape = np.broadcast_shapes(np.shape(above), np.shape(below))
    return np.divide(above, below, out=np.zeros(shape), where=below > 0)
