"""A sample is a column of scores, and pairs are two such columns over the same cases."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import fsum

from oloproof_schema.release.verdict import CaseCounts
from oloproof_schema.table import MISSING, Score, is_excluded


@dataclass
class Sample:
    scores: list[Score]
    groups: list[Hashable] | None = None
    copies: list[Hashable] | None = None
    """Equal for cases that are copies of each other. None when each counts as a draw of its own."""

    def rows(self, rows: Sequence[int]) -> "Sample":
        groups, copies = (marks and [marks[row] for row in rows] for marks in (self.groups, self.copies))
        return Sample([self.scores[row] for row in rows], groups, copies)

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
        sides = zip(self.candidate.scores, self.baseline.scores, strict=True)
        return Sample([_difference(new, old) for new, old in sides], self.candidate.groups)

    def rows(self, rows: Sequence[int]) -> "Pairs":
        return Pairs(self.candidate.rows(rows), self.baseline.rows(rows))

    def first_copies(self) -> list[int] | None:
        return self.candidate.first_copies()

    def observed(self) -> "Pairs":
        """Without the missing pairs."""
        scores = enumerate(self.differences.scores)
        return self.rows([row for row, score in scores if not isinstance(score, str) or is_excluded(score)])


def _difference(new: Score, old: Score) -> Score:
    if isinstance(new, str):
        return old if isinstance(old, str) and new.startswith(MISSING) else new
    return old if isinstance(old, str) else new - old


Counts = tuple[CaseCounts, dict[str, int], float]
"""With the number of missing cases for each cause, and the sum of the observed scores."""


def count_cases(scores: Sequence[Score]) -> Counts:
    tally = Counter(scores)
    unscored = Counter({score: count for score, count in tally.items() if isinstance(score, str)})
    causes = {name.removeprefix(MISSING): count for name, count in unscored.most_common() if name.startswith(MISSING)}
    missing = sum(causes.values())
    counts = CaseCounts(observed=len(scores) - unscored.total(), missing=missing, excluded=unscored.total() - missing)
    return counts, causes, fsum(score * count for score, count in tally.items() if not isinstance(score, str))
