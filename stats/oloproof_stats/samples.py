"""A sample is a column of scores, and pairs are two such columns over the same cases."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import fsum
from typing import Any

from oloproof_schema.cells import take, tally
from oloproof_schema.release.verdict import CaseCounts
from oloproof_schema.table import MISSING, Score, is_excluded


@dataclass
class Sample:
    scores: Sequence[Score]
    groups: Sequence[Hashable] | None = None
    copies: Sequence[Hashable] | None = None
    """Equal for cases that are copies of each other. None when each counts as a draw of its own."""
    facts: dict[str, Any] = field(default_factory=dict)
    """The other columns that its metric needs."""
    slices: Sequence[str] | None = None
    """For a gap, each case's slice."""
    ask: Callable[[dict[str, Any]], Any] | None = None
    """For a metric that only a worker can work out."""

    def rows(self, rows: Sequence[int]) -> "Sample":
        groups, copies, slices = (take(m, rows) if m else None for m in (self.groups, self.copies, self.slices))
        facts = {key: each[rows] if hasattr(each, "ndim") else take(each, rows) for key, each in self.facts.items()}
        return replace(self, scores=take(self.scores, rows), groups=groups, copies=copies, facts=facts, slices=slices)

    def first_copies(self) -> list[int] | None:
        """The rows that are left when copies count once, if that is not all of them."""
        first = {mark: row for row, mark in reversed(list(enumerate(self.copies or ())))}
        return sorted(first.values()) if 0 < len(first) < len(self.scores) else None

    def observed(self) -> "Sample":
        return self.rows([row for row, score in enumerate(self.scores) if not isinstance(score, str)])

    def without_excluded(self) -> "Sample":
        return self.rows([row for row, score in enumerate(self.scores) if not is_excluded(score)])


@dataclass
class Pairs:
    candidate: Sample
    baseline: Sample

    @cached_property
    def differences(self) -> Sample:
        """A pair takes the state of a side that has no score."""
        new, old = (getattr(side.scores, "numbers", None) for side in (self.candidate, self.baseline))
        if (
            new is not None
            and old is not None
            and not any(map(_unscored, (self.candidate.scores, self.baseline.scores)))
        ):
            return Sample(type(self.candidate.scores)(new - old), self.candidate.groups)  # type: ignore[call-arg]
        return Sample(list(map(_difference, self.candidate.scores, self.baseline.scores)), self.candidate.groups)

    def rows(self, rows: Sequence[int]) -> "Pairs":
        return Pairs(self.candidate.rows(rows), self.baseline.rows(rows))

    def first_copies(self) -> list[int] | None:
        return self.candidate.first_copies()

    def observed(self) -> "Pairs":
        """Without the missing pairs."""
        if not count_cases(scores := self.differences.scores)[0].missing:
            return self
        return self.rows([row for row, score in enumerate(scores) if not isinstance(score, str) or is_excluded(score)])


def _difference(new: Score, old: Score) -> Score:
    if isinstance(new, str):
        return old if isinstance(old, str) and new.startswith(MISSING) else new
    return old if isinstance(old, str) else new - old


Counts = tuple[CaseCounts, dict[str, int], float]
"""With the number of missing cases for each cause, and the sum of the observed scores."""


def _unscored(scores: Any) -> bool:
    return scores.codes is not None


def count_cases(scores: Any) -> Counts:
    total, counted = 0.0, scores
    if getattr(scores, "numbers", None) is not None:
        # Continuous scores are too many to tally.
        is_plain = scores.codes < 0 if _unscored(scores) else slice(None)
        total = float(scores.numbers[is_plain].sum())
        counted = scores.take((~is_plain).nonzero()[0]) if _unscored(scores) else []  # type: ignore[operator]
    counts = tally(counted)
    unscored = Counter({score: count for score, count in counts.items() if isinstance(score, str)})
    causes = {name.removeprefix(MISSING): count for name, count in unscored.most_common() if name.startswith(MISSING)}
    missing = sum(causes.values())
    cases = CaseCounts(observed=len(scores) - unscored.total(), missing=missing, excluded=unscored.total() - missing)
    return cases, causes, total + fsum(score * count for score, count in counts.items() if not isinstance(score, str))
