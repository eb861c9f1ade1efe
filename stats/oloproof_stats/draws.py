"""This module draws a statistic under random weights: an exponential one for each case, or for each group."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from oloproof_schema.vectors import Array, dense

Terms = list[tuple[Array | int, Array | float]]
_EXACT_UNITS = 64
_NARROW = 64
_SLAB = 2_000_000


@dataclass
class Sums:
    """A statistic, as a function of weighted sums over the cases."""

    terms: Terms
    """Each is the sum that a case adds to, and how much it adds."""
    width: int
    function: Callable[[Array], Array]
    """Takes a row of sums for each draw."""

    def totals(self, counts: Array) -> Array:
        totals = np.zeros(self.width)
        for column, amount in self.terms:
            if isinstance(column, int):
                totals[column] += (counts * amount).sum()
            else:
                totals += np.bincount(column, counts * amount, self.width)
        return totals

    def value(self, counts: Array) -> float:
        return float(self.function(self.totals(counts)[None])[0])

    @property
    def is_discrete(self) -> bool:
        return all(isinstance(amount, float) for _, amount in self.terms)


def drawn(parts: Sequence[Sums], counts: Array, groups: Array | None, draws: int) -> list[Array]:
    """Each part's values under the same weights. A row stands for `counts` cases, with one gamma weight."""
    starts = np.cumsum([0, *(part.width for part in parts)]).tolist()
    terms = [
        (column + start, amount) for part, start in zip(parts, starts, strict=False) for column, amount in part.terms
    ]
    if groups is not None:
        terms, shapes = [(column, amount * counts) for column, amount in terms], np.ones(groups.max() + 1)
    elif all(part.is_discrete for part in parts):
        terms, shapes = _equal_rows_joined(terms, counts)
    else:
        shapes = counts
    random = np.random.default_rng(0)
    is_crowded = len(shapes) > 1000 and counts.sum() > 30 * starts[-1] and len(shapes) * starts[-1] < 10 * _SLAB
    slabs = (_by_moments if starts[-1] <= _NARROW or is_crowded else _by_units)(
        terms, shapes, groups, starts[-1], draws, random
    )
    values = [
        [part.function(sums[:, start : start + part.width]) for part, start in zip(parts, starts, strict=False)]
        for sums in slabs
    ]
    return [np.concatenate(each) for each in zip(*values, strict=True)]


def _equal_rows_joined(terms: Terms, counts: Array) -> tuple[Terms, Array]:
    kinds = np.zeros(len(counts), np.intp)
    for column, _ in terms:
        if not isinstance(column, int):
            kinds = dense(kinds * (np.intp(column.max()) + 1) + column)[1].astype(np.intp)
    examples = np.zeros(kinds.max() + 1, np.intp)
    examples[kinds] = np.arange(len(kinds))
    return [(c if isinstance(c, int) else c[examples], amount) for c, amount in terms], np.bincount(kinds, counts)


def _weights(shapes: Array, draws: int, random: np.random.Generator) -> Array:
    return random.standard_gamma(shapes[:, None], (len(shapes), draws))


@lru_cache(maxsize=3)
def _usual_draws(draws: int, width: int) -> tuple[Array, Array]:
    """Exponential and normal. Every bound of a verdict takes the same, so they are drawn once."""
    random = np.random.default_rng(1)
    return random.standard_exponential((_EXACT_UNITS, draws)), random.standard_normal((width, draws))


def _by_moments(
    terms: Terms, shapes: Array, groups: Array | None, width: int, draws: int, random: np.random.Generator
) -> Iterator[Array]:
    """The units that matter most are drawn one by one. What all the others add up to is as good as normal."""
    size = len(shapes)
    amounts = np.zeros((width, size))
    for column, amount in terms:
        if groups is not None:
            np.add.at(amounts, (np.asarray(column), groups), amount)
        elif isinstance(column, int):
            amounts[column] += amount
        else:
            amounts[column, np.arange(size)] += amount
    # Scaled, since the square of a wild error could overflow.
    scales = np.maximum(np.maximum(amounts.max(axis=1), -amounts.min(axis=1)), 1e-300)
    amounts /= scales[:, None]
    leverage = np.zeros(size)
    for row in amounts:
        squares = row * row * shapes
        leverage += squares / (squares.sum() or 1)
    most = np.argpartition(leverage, max(size - _EXACT_UNITS, 0))[-_EXACT_UNITS:]
    most = most[np.lexsort((*amounts[:, most], shapes[most]))]
    (exponential, normal), several = _usual_draws(draws, max(width, 8)), shapes[most] != 1
    weights = exponential[: len(most)].copy()
    weights[several] = _weights(shapes[most][several], draws, random)
    sums = weights.T @ amounts[:, most].T
    if size > _EXACT_UNITS:
        amounts[:, most] = 0
        sums += np.einsum("ij,j->i", amounts, shapes)
        amounts *= np.sqrt(shapes)
        variances, axes = np.linalg.eigh(amounts @ amounts.T)
        sums += normal[:width].T @ (axes * np.sqrt(np.maximum(variances, 0))) @ axes.T
    yield sums * scales


def _by_units(
    terms: Terms, shapes: Array, groups: Array | None, width: int, draws: int, random: np.random.Generator
) -> Iterator[Array]:
    rows = np.arange(len(shapes)) if groups is None else groups
    cells, places = dense(np.concatenate([np.intp(len(shapes)) * column + rows for column, _ in terms]))
    amounts = np.bincount(places, np.concatenate([np.broadcast_to(amount, rows.shape) for _, amount in terms]))
    columns, units = np.divmod(cells, len(shapes))
    used, firsts = np.unique(columns, return_index=True)
    step = max(_SLAB // max(len(cells), width), 1)
    for done in range(0, draws, step):
        weights = _weights(shapes, min(step, draws - done), random).T
        sums = np.zeros((len(weights), width))
        sums[:, used] = np.add.reduceat(weights[:, units] * amounts, firsts, axis=1)
        yield sums
