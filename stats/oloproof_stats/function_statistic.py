"""This statistic is a user's own function, so it is only ever made inside a worker."""

from collections.abc import Callable
from typing import Any

import numpy as np

from oloproof_schema.errors import InputError
from oloproof_schema.scoring.plan import Metric
from oloproof_schema.vectors import Array, dense
from oloproof_stats.draws import Sums
from oloproof_stats.statistic import Facts, Statistic

_MOST_TRIED = 12


class OfFunction(Statistic):
    """`truth` and `guess` are places in `expected` and `outputs`."""

    draws = 1000

    def __init__(self, metric: Metric, function: Callable[..., Any], expected: Array, outputs: Array) -> None:
        super().__init__(metric)
        self._function, self._expected, self._outputs = function, expected, outputs

    def _call(self, truth: Array, guess: Array, weights: Array) -> float:
        expected, outputs = self._expected[truth.astype(np.intp)], self._outputs[guess.astype(np.intp)]
        return float(self._function(expected, outputs, weights))

    def value(self, facts: Facts, counts: Array) -> float:
        rows = np.repeat(np.arange(len(counts)), counts.astype(np.intp))
        return self._call(facts["truth"][rows], facts["guess"][rows], np.ones(len(rows)))

    def is_defined(self, facts: Facts, counts: Array) -> bool:
        """As scikit-learn's metrics do, a function may raise ValueError where it has no value."""
        try:
            return bool(np.isfinite(self.value(facts, counts)))
        except (ValueError, ZeroDivisionError):
            return False

    def merged(self, facts: Facts) -> tuple[Facts, Array]:
        pairs, places = dense(facts["truth"].astype(np.intp) * len(self._outputs) + facts["guess"].astype(np.intp))
        truth, guess = np.divmod(pairs, len(self._outputs))
        return {"truth": truth, "guess": guess}, np.bincount(places).astype(float)

    def sums(self, facts: Facts, counts: Array, worse: bool | None) -> Sums:
        pairs, places = dense(facts["truth"].astype(np.intp) * len(self._outputs) + facts["guess"].astype(np.intp))
        truth, guess = np.divmod(pairs, len(self._outputs))
        # The weights add up to the suite's size, so that a total keeps its scale.
        size = counts.sum() - (counts[-1] if worse is not None else 0)
        return Sums(
            [(places, 1.0)],
            len(pairs),
            lambda rows: np.array([self._call(truth, guess, w * size / w.sum()) for w in rows]),
        )

    def stand_ins(self, seen: Facts, counts: Array, truths: Array, worse: bool) -> Facts:
        """The worst or best pairing of an expected value and an output that were seen."""
        tried = [_spread(seen[key], values) for key, values in (("truth", self._expected), ("guess", self._outputs))]

        def with_one(truth: int, guess: int, weight: float = 1) -> float:
            weights = np.append(counts, weight)
            return self._call(
                np.append(seen["truth"], truth), np.append(seen["guess"], guess), weights * counts.sum() / weights.sum()
            )

        values = {(truth, guess): with_one(truth, guess) for truth in tried[0] for guess in tried[1]}
        if len(set(values.values())) > 1 and all(with_one(*pair, weight=7) == values[pair] for pair in values):
            raise InputError(
                f"`{self.metric.name}` ignores `sample_weight`, so it can have no interval", "weigh each case by it"
            )
        truth, guess = (max if worse == self.metric.lower_is_better else min)(values, key=values.__getitem__)
        return {"truth": np.full(len(truths), truth), "guess": np.full(len(truths), guess)}


def _spread(places: Array, values: Array) -> list[int]:
    """All that occur or, of many, some from the lowest to the highest."""
    used = np.unique(places).astype(np.intp)
    used = used[np.argsort(values[used])] if values.dtype.kind in "biuf" and values.ndim == 1 else used
    return list(dict.fromkeys(used[np.linspace(0, len(used) - 1, _MOST_TRIED).round().astype(int)].tolist()))
