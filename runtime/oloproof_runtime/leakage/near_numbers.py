"""This module finds rows of numbers within a tolerance of a case, and closer to it than chance would put them.

Among enough rows, every case has one within any tolerance. So the search also counts the rows in a shell further
out, and from that count works out how likely so close a row was by chance.
"""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from oloproof_runtime.leakage.buckets import Array, Buckets, first_keys, mixed
from oloproof_runtime.leakage.values import NUMBER_TYPES, leaves

_BLANK, _UNLIKE = 1000.0, 2000.0
"""Positions beyond any number's, for a blank and for a value of another kind."""
_REACH = 4
"""The first shell ends at this many tolerances."""
_FULL_SHELL = 16
"""Rows enough to know a shell's density to within a quarter."""
_LEVELS = 24
"""After so many halvings, a radius is below what float32 can tell."""
_CELLS_PER_CASE = 48
"""Filing a case under more cells makes each cell emptier. Past this, the table costs more than it saves."""
_MOST_CELLS = 600_000
"""About 15 MB for each table."""
_MOST_CHANCE = 0.005
"""So that chance alone reports at most one clean case in 200, however many have leaked."""
_FALSE_DISCOVERY_RATE = 0.05


def width_of(column: Sequence[Any]) -> int | None:
    """How many numbers each value has, if the field is numbers or lists of one length."""
    values = [value for value in column if value is not None]
    if set(map(type, values)) <= NUMBER_TYPES:
        return 1 if values else None
    if set(map(type, values)) != {tuple} or len(set(map(len, values))) > 1:
        return None
    flat = [list(leaves(value)) for value in values[:50]]
    types = {type(item) for items in flat for item in items}
    return len(flat[0]) if types <= {*NUMBER_TYPES, type(None)} and len(set(map(len, flat))) == 1 else None


def as_matrix(column: Sequence[Any], width: int) -> Array:
    """With NaN for a blank, and infinity for what is not a finite number."""
    if set(map(type, column)) <= ({*NUMBER_TYPES, type(None)} if width == 1 else {tuple}):
        try:
            return np.array(column, np.float64).reshape(len(column), width)
        except (ValueError, TypeError, OverflowError):
            pass
    matrix = np.full((len(column), width), np.inf)
    for row, value in enumerate(column):
        items = [None] * width if value is None else list(leaves(value))
        if len(items) == width and all(x is None or (type(x) in NUMBER_TYPES and abs(x) < 1e300) for x in items):
            matrix[row] = items
    return matrix


class Scale:
    """Measures each number in its spread over the suite. Far out in a tail, differences count relatively."""

    def __init__(self, matrix: Array) -> None:
        self._centres, self._spreads = np.zeros(matrix.shape[1]), np.ones(matrix.shape[1])
        for axis, column in enumerate(matrix.T):
            if len(known := column[np.abs(column) < 1e150]):
                low, centre, high = np.percentile(known, [25, 50, 75])
                spread = min(known.std(), (high - low) / 1.35 or np.inf) if known.max() > known.min() else 0
                self._centres[axis], self._spreads[axis] = centre, spread or abs(centre) / 5 or 0.2

    def points(self, matrix: Array) -> Array:
        with np.errstate(over="ignore"):
            points: Array = np.arcsinh((matrix - self._centres) / self._spreads)
        return np.nan_to_num(points, copy=False, nan=_BLANK, posinf=_UNLIKE, neginf=-_UNLIKE)


def within(limit: float, ours: Array, theirs: Array, entries: Array, rows: Array) -> tuple[Array, Array]:
    """The pairs that differ by at most `limit` on every axis, as their positions and largest differences."""
    kept, distances = np.arange(len(rows)), np.zeros(len(rows))
    start = 0
    while start < ours.shape[1] and len(kept):
        # Most pairs fall out within a few axes, and the few that remain take the rest at once.
        stop = start + max(1, 20_000 // len(kept))
        gaps = np.abs(ours[:, start:stop][entries[kept]] - theirs[:, start:stop][rows[kept]]).max(axis=1)
        close = gaps <= limit
        kept, distances, start = kept[close], np.maximum(distances, gaps)[close], stop
    return kept, distances


class _Grid:
    """Files each case under every cell that its surroundings touch, so that a row looks in its own cell only."""

    def __init__(self, points: Array, groups: Array, members: Array, radius: float) -> None:
        self.members = members
        budget = max(min(_CELLS_PER_CASE, _MOST_CELLS // len(points)), 4)
        points = points[members]
        sample = points[:: len(points) // 1000 + 1]
        crowding = {axis: _crowding(np.floor(sample[:, axis] / (4 * radius))) for axis in range(points.shape[1])}
        axes = [axis for axis in sorted(crowding, key=crowding.__getitem__) if crowding[axis] < 0.95][:32]
        needed = next((n for n in range(1, 12) if prod(crowding[axis] for axis in axes[:n]) < 1e-6), 12)
        # Cells are wider than the surroundings, which therefore touch at most two on an axis.
        self._width = 2 * radius / min(budget ** (1 / max(min(len(axes), needed), 1)) - 1, 0.9)
        self._axes: list[int] = []
        owners, keys = np.arange(len(members)), first_keys(groups[members])
        for axis in axes:
            low, high = (self._cells(points[owners, axis] + side) for side in (-radius, radius))
            astride = np.flatnonzero(low != high)
            if len(owners) + len(astride) <= budget * len(members):
                self._axes.append(axis)
                keys = np.r_[mixed(keys, low), mixed(keys[astride], high[astride])]
                owners = np.r_[owners, owners[astride]]
            if prod(crowding[axis] for axis in self._axes) < 1e-8:
                break
        self.buckets = Buckets(keys, members[owners])

    def _cells(self, values: Array) -> Array:
        # Many values sit at the median, which is 0, so it lies in the middle of a cell.
        cells: Array = np.floor(values / self._width + 0.5)
        return cells

    def keys(self, points: Array, groups: Array) -> Array:
        keys = first_keys(groups)
        for axis in self._axes:
            keys = mixed(keys, self._cells(points[:, axis]))
        return keys[:, None]


def _crowding(cells: Array) -> float:
    """The chance that two of the values share a cell."""
    counts = np.unique(cells, return_counts=True)[1]
    return max(float((counts * (counts - 1)).sum()), 1) / max(len(cells) * (len(cells) - 1), 2)


class _Neighbours:
    """For each case, the distance of its nearest row and the count of rows in each shell, outermost first."""

    def __init__(self, cases: int) -> None:
        self.nearest = np.full(cases, np.inf)
        self._counts = np.zeros((cases, _LEVELS + 2), np.int32)

    def note(self, entries: Array, distances: Array, shells: Array) -> None:
        np.minimum.at(self.nearest, entries, distances)
        np.add.at(self._counts.ravel(), entries * np.int64(_LEVELS + 2) + shells, np.int32(1))

    def in_shell(self, shells: Array) -> Array:
        counts: Array = self._counts[np.arange(len(shells)), shells]
        return counts


class NumberSearch:
    """Each case watches the rows within a radius, and halves that radius whenever its outer shell fills."""

    def __init__(self, points: Array, groups: Array, tolerance: float) -> None:
        self._points, self._groups, self._tolerance = points, groups, tolerance
        self._radii = _REACH * tolerance / 2.0 ** np.arange(_LEVELS + 1)
        self._grids: dict[int, _Grid] = {}
        self._free = np.zeros(len(points))
        """For each case, how many of its numbers are not ones that many cases share, as zeros often are."""
        self._stepped: list[int] = []
        """The axes with few values, such as an age."""
        for axis, column in enumerate(points.T):
            _, inverse, counts = np.unique(column, return_inverse=True, return_counts=True)
            self._free += counts[inverse] <= max(2, len(column) // 500)
            self._stepped += [axis] if 3 * len(counts) <= len(column) and len(counts) <= 200 else []
        self._begin()

    def _begin(self) -> None:
        self._levels = np.zeros(len(self._points), np.int64)
        self._all = _Neighbours(len(self._points))
        # Rows a step away in age say nothing of how crowded one age is, so those in step are also counted apart.
        self._in_step = _Neighbours(len(self._points)) if 0 < len(self._stepped) < self._points.shape[1] else None

    def add(self, points: Array, groups: Array) -> None:
        # A row that is repeated is one neighbour.
        keys = mixed(first_keys(groups), (points * np.sqrt(np.arange(2, points.shape[1] + 2))).sum(1).view(np.int64))
        distinct = np.unique(keys, return_index=True)[1]
        points, groups = points[distinct], groups[distinct]
        for level in np.unique(self._levels[self._levels < _LEVELS]).tolist():
            grid = self._grid(level)
            for rows, entries in grid.buckets.pairs(grid.keys(points, groups)):
                current = self._levels[entries] == level
                rows, entries = rows[current], entries[current]
                kept, distances = within(self._radii[level], self._points, points, entries, rows)
                rows, entries = rows[kept], entries[kept]
                shells = np.log2(self._radii[0] / np.maximum(distances, self._radii[-1] / 3)).astype(np.int64)
                self._all.note(entries, distances, shells)
                if self._in_step:
                    gaps = self._points[np.ix_(entries, self._stepped)] - points[np.ix_(rows, self._stepped)]
                    same = ~gaps.any(axis=1)
                    self._in_step.note(entries[same], distances[same], shells[same])
        while (full := (self._all.in_shell(self._levels) >= _FULL_SHELL) & (self._levels < _LEVELS)).any():
            self._levels += full

    def _grid(self, level: int) -> _Grid:
        members, grid = np.flatnonzero(self._levels == level), self._grids.get(level)
        if not grid or len(grid.members) > 2 * len(members) or not np.isin(members, grid.members).all():
            # It takes in the cases one level out as well, since those are about to arrive.
            if level:
                coming = (self._levels == level - 1) & (self._all.in_shell(self._levels) >= _FULL_SHELL // 2)
                members = np.flatnonzero((self._levels == level) | coming)
            self._grids = {known: grid for known, grid in self._grids.items() if known in self._levels}
            grid = self._grids[level] = _Grid(self._points, self._groups, members, self._radii[level])
        return grid

    def finish(self, exact: set[int]) -> tuple[list[int], list[int]]:
        """The entries with a near duplicate, and those whose closest row may be chance. It then starts afresh."""
        chance = np.min([self._chance(neighbours) for neighbours in (self._all, self._in_step) if neighbours], axis=0)
        is_close = self._all.nearest <= self._tolerance
        is_close[list(exact)] = False
        # Benjamini and Hochberg's step, so that a large clean suite is not blocked by its luckiest case.
        ranked = np.sort(chance[is_close & (chance <= _MOST_CHANCE)])
        passing = ranked[ranked <= _FALSE_DISCOVERY_RATE * (np.arange(len(ranked)) + 1 + len(exact)) / len(chance)]
        is_near = is_close & (chance <= passing.max(initial=-1))
        self._begin()
        return np.flatnonzero(is_near).tolist(), np.flatnonzero(is_close & ~is_near).tolist()

    def _chance(self, neighbours: _Neighbours) -> Array:
        """For each case, how many rows as close as its nearest one are to be expected."""
        levels = self._levels
        outer = neighbours.in_shell(levels)
        # Twice the radius holds 2^d times the rows, where d is the number of directions in which rows really vary.
        dimensions = np.log2((outer.sum() + 4) / (neighbours.in_shell(levels + 1).sum() + 1))
        dimensions = np.maximum(np.minimum(dimensions, self._free), 1)
        expected = outer + np.where(levels > 0, _FULL_SHELL / 2**dimensions, (outer > 0).mean())
        share = np.minimum(neighbours.nearest / self._radii[levels], 1) ** dimensions / (1 - 0.5**dimensions)
        return np.where(np.isfinite(neighbours.nearest), expected * share, np.inf)
