"""This module works out how far apart one probe's answers would lie if they were split by
chance.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from math import comb
from typing import Any

import numpy as np

from oloproof_runtime.drift.similarity import Matrix, ngram_kernel

TIE = 1e-9
_CELLS_AT_ONCE = 500_000


Point = tuple[float, ...]


def dot_kernel(points: Sequence[Point]) -> Matrix:
    """With it, the discrepancy is the squared distance between the two sides' means."""
    centred = np.array(points) - np.mean(points, axis=0)
    kernel: Matrix = centred @ centred.T
    return kernel


class Pooled:
    """Baseline and fresh answers together. A split is a row that says how many of each distinct answer are fresh."""

    def __init__(
        self,
        baseline: Sequence[Any],
        fresh: Sequence[Any],
        kernel: Callable[[Sequence[Any]], Matrix] = ngram_kernel,
        negligible: bool = False,
    ) -> None:
        """A `negligible` difference counts as none, however surely it is there."""
        old, new = Counter(baseline), Counter(fresh)
        both = old + new
        # A fixed order, so that the result does not depend on the order in which answers arrived.
        texts = sorted(both, key=lambda text: (both[text], text))
        self._counts = tuple(both[text] for text in texts)
        self._old, self._new = (np.array([side[text] for text in texts], dtype=float) for side in (old, new))
        self._size = len(fresh)
        self._kernel = kernel(texts)
        self.observed = 0.0 if negligible else float(self._distances(self._new[None])[0])

    def discount(self, excess: float) -> None:
        """Shrinks the observed distance by as much as an expected `excess` would have stretched it."""
        counts = self._old + self._new
        total = counts.sum()
        variance = (counts @ self._kernel.diagonal() - counts @ self._kernel @ counts / total) / (total - 1)
        if (by_chance := float(variance * (1 / self._size + 1 / self._old.sum()))) > TIE:
            self.observed /= 1 + excess / by_chance

    def _gaps(self, splits: Matrix, among: slice = slice(None)) -> Matrix:
        """Each answer's share of the fresh side, less its share of the baseline side."""
        gaps: Matrix = splits / self._size - ((self._old + self._new)[among] - splits) / self._old.sum()
        return gaps

    def _distances(self, splits: Matrix, among: slice = slice(None)) -> Matrix:
        """The squared maximum mean discrepancy of each split."""
        gaps = self._gaps(splits, among)
        distances: Matrix = np.einsum("ij,ij->i", gaps @ self._kernel[among, among], gaps)
        return distances

    @property
    def split_count(self) -> int:
        return _count_splits(self._counts, self._size)

    def exact(self) -> tuple[Matrix, Matrix]:
        """Every split's distance and chance."""
        splits, ways = _all_splits(self._counts, self._size)
        return self._distances(splits), ways / ways.sum()

    def exact_p_value(self) -> float:
        """Covers millions of splits without listing them, as every pairing of a split of each half of the answers."""
        middle = len(self._counts) // 2
        first, last = slice(middle), slice(middle, None)
        ways_as_far = 0.0
        for size in range(max(self._size - sum(self._counts[last]), 0), min(self._size, sum(self._counts[first])) + 1):
            left, left_ways = _all_splits(self._counts[first], size)
            right, right_ways = _all_splits(self._counts[last], self._size - size)
            cross = 2 * self._kernel[first, last] @ self._gaps(right, last).T
            needed = self.observed - TIE - self._distances(right, last)
            step = max(_CELLS_AT_ONCE // len(right), 1)
            for rows in (slice(start, start + step) for start in range(0, len(left), step)):
                distances = self._gaps(left[rows], first) @ cross + self._distances(left[rows], first)[:, None]
                ways_as_far += float(left_ways[rows] @ (distances >= needed) @ right_ways)
        return ways_as_far / comb(sum(self._counts), self._size)

    def sampled(self, count: int, random: np.random.Generator) -> Matrix:
        step = max(_CELLS_AT_ONCE // len(self._counts), 1)
        sizes = [min(step, count - start) for start in range(0, count, step)]
        draws = (random.multivariate_hypergeometric(self._counts, self._size, n, method="count") for n in sizes)
        return np.concatenate([self._distances(splits.astype(float)) for splits in draws])

    def fresh_are_unusual(self) -> bool:
        """Whether each fresh answer is less like the baseline than three in four of its own answers are."""
        total, size, itself = self._kernel @ self._old, self._old.sum(), self._kernel.diagonal()
        # Likeness is minus half the squared distance, which ranks answers of any length alike.
        baseline_itself = itself @ self._old
        own = (total - itself - (baseline_itself - itself) / 2) / (size - 1) - itself / 2
        fresh = ((total - baseline_itself / 2) / size - itself / 2)[self._new > 0]
        usual = np.quantile(np.repeat(own, self._old.astype(int)), 0.25, method="lower")
        return bool(self.observed > 0 and fresh.max() < usual - TIE)


@lru_cache(maxsize=1024)
def _count_splits(counts: tuple[int, ...], size: int) -> int:
    ways = [1] + [0] * size
    for count in counts:
        ways = [sum(ways[max(taken - count, 0) : taken + 1]) for taken in range(size + 1)]
    return ways[size]


@lru_cache(maxsize=64)
def _all_splits(counts: tuple[int, ...], size: int) -> tuple[Matrix, Matrix]:
    """With the number of ways in which each can come about."""
    splits, ways, left = np.zeros((1, 0)), np.ones(1), sum(counts)
    for count in counts:
        left -= count
        choices = np.arange(min(count, size) + 1)
        totals = splits.sum(axis=1)[:, None] + choices
        rows, taken = np.nonzero((totals <= size) & (totals + left >= size))
        splits = np.column_stack([splits[rows], taken])
        ways = ways[rows] * np.array([float(comb(count, choice)) for choice in range(len(choices))])[taken]
    return splits, ways
