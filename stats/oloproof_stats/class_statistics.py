"""These statistics are of predicted classes, which are numbered from 0. With a positive class, that is 1."""

from typing import Any

import numpy as np

from oloproof_schema.vectors import Array, dense
from oloproof_stats.draws import Sums, Terms
from oloproof_stats.statistic import Facts, Statistic, ratio


class OfClasses(Statistic):
    """Precision, recall, F1, balanced accuracy or MCC."""

    def merged(self, facts: Facts) -> tuple[Facts, Array]:
        classes = _classes(facts)
        cells, places = dense(facts["truth"].astype(np.intp) * classes + facts["guess"].astype(np.intp))
        truth, guess = np.divmod(cells, classes)
        return {"truth": truth, "guess": guess}, np.bincount(places).astype(float)

    def is_defined(self, facts: Facts, counts: Array) -> bool:
        if self.metric.setting == "binary":
            return bool(facts["guess"].any() or (facts["truth"].any() and self.metric.statistic != "precision"))
        return bool(facts["truth"].min() < facts["truth"].max())

    def sums(self, facts: Facts, counts: Array, worse: bool | None) -> Sums:
        truth, guess, classes = facts["truth"].astype(np.intp), facts["guess"].astype(np.intp), _classes(facts)
        # The right answers, the true cases and the predictions of each class, and a last sum that is not used.
        terms: Terms = [
            (np.where(truth == guess, truth, 3 * classes), 1.0),
            (classes + truth, 1.0),
            (2 * classes + guess, 1.0),
        ]
        return Sums(terms, 3 * classes + 1, lambda sums: self._of(*np.split(sums[:, :-1], 3, axis=1)))

    def _of(self, right: Array, true: Array, said: Array) -> Array:
        name = self.metric.statistic
        if name == "mcc":
            total = true.sum(axis=1)
            spreads = (total**2 - (true**2).sum(axis=1)) * (total**2 - (said**2).sum(axis=1))
            return ratio(right.sum(axis=1) * total - (true * said).sum(axis=1), np.sqrt(np.maximum(spreads, 0)))
        each = ratio(right, said if name == "precision" else (true + said) / 2 if name == "f1" else true)
        if self.metric.setting == "binary":
            return each[:, 1]
        weights = (
            true if self.metric.setting == "weighted" else true > 0 if name == "balanced_accuracy" else true + said > 0
        )
        return ratio((each * weights).sum(axis=1), weights.sum(axis=1))

    def stand_ins(self, seen: Facts, counts: Array, truths: Array, worse: bool) -> Facts:
        """The rarest classes move the most."""
        classes = _classes(seen)
        sizes = np.bincount(seen["truth"].astype(np.intp), counts, classes)
        said = np.bincount(seen["guess"].astype(np.intp), counts, classes)
        rarest, second = np.argsort(np.where(sizes > 0, sizes, np.inf), kind="stable")[:2]
        suspects = dict.fromkeys([rarest, second, np.argmin(np.where(said > 0, said, np.inf)), np.argmax(sizes)])
        # An answer that no case expects, such as junk, is no class for a case to be of.
        pairs = [(a, b) for a in suspects for b in suspects if (a != b) == worse and (sizes[a] or classes == 2)]

        def with_one(pair: tuple[Any, Any]) -> float:
            facts = {key: np.append(seen[key], part) for key, part in zip(("truth", "guess"), pair, strict=True)}
            return self.value(facts, np.append(counts, 1))

        truth, guess = (min if worse else max)(pairs, key=with_one)
        truths = np.where(np.isnan(truths), truth, truths)
        return {"truth": truths, "guess": np.where(truths == guess, truth, guess) if worse else truths}


def _classes(facts: Facts) -> int:
    return int(max(facts["truth"].max(), facts["guess"].max(), 1)) + 1
