"""This module forgives what saving takes from a number: float32, 10 decimals or 15 digits.

No rounding gives one key for all those forms. So a number takes the key of the suite's nearest, and the rows whose keys
all agree are then compared number by number.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from oloproof_runtime.leakage.buckets import Array
from oloproof_runtime.leakage.values import NUMBER_TYPES, leaves

_FLOAT32_STEP = 2.0**-23
_HALF_A_TENTH_DECIMAL = 5.1e-11
_FIFTEEN_DIGITS = 1e-14
_MOST_SHARING = 16
"""Where more numbers than this lie so close, as timestamps do, the last digits are what tells cases apart."""
_HUGE = 1e38
"""Beyond float32."""


def are_same(ours: Any, theirs: Any) -> bool:
    """Of compared values."""
    if ours == theirs:
        return True
    if type(ours) in NUMBER_TYPES and type(theirs) in NUMBER_TYPES:
        return _is_saved_form(ours, theirs) or _is_saved_form(theirs, ours)
    if type(ours) is type(theirs) is frozenset:
        ours, theirs = (tuple(sorted(pairs, key=lambda pair: pair[0])) for pairs in (ours, theirs))
    return type(ours) is type(theirs) is tuple and len(ours) == len(theirs) and all(map(are_same, ours, theirs))


def _is_saved_form(saved: int | float, number: int | float) -> bool:
    # Whole numbers that no float holds are ids, and a whole number's digits are all meant.
    if max(abs(saved), abs(number)) >= (_HUGE if type(saved) is type(number) is float else 2**53):
        return False
    if type(saved) is type(number) is int:
        return False
    single, slack = np.float32(number), _HALF_A_TENTH_DECIMAL * (round(saved, 10) == saved)
    forms = number, float(single), float(str(single))
    return any(abs(saved - form) <= max(_FIFTEEN_DIGITS * abs(form), slack) for form in forms)


class Precision:
    """The keys of one field."""

    def __init__(self, column: Sequence[Any]) -> None:
        self._is_nested = not set(map(type, column)).isdisjoint((tuple, frozenset))
        sizes, _ = self._sizes(column)
        self._known = known = np.unique(np.append(sizes[np.isfinite(sizes)], 0))
        widest = max((len(list(leaves(value))) for value in column[:200]), default=1) if self._is_nested else 1
        self._slack = _HALF_A_TENTH_DECIMAL * widest**1.5
        starts = np.r_[True, np.diff(known) > 2 * self._reach(known[1:])]
        clusters = np.cumsum(starts) - 1
        self._keys = np.where(np.bincount(clusters)[clusters] > _MOST_SHARING, known, known[starts][clusters])
        self._borders = known[:-1] / 2 + known[1:] / 2

    def _reach(self, sizes: Array) -> Array:
        reach: Array = np.abs(sizes) * _FLOAT32_STEP + self._slack
        return reach

    def _sizes(self, column: Sequence[Any]) -> tuple[Array, Sequence[Any] | None]:
        """One number for each value, or NaN; and the rest of each value, unless there is none."""
        if self._is_nested:
            parts = list(map(_weighed, column))
            return np.array([size for size, _ in parts]), [rest for _, rest in parts]
        if set(map(type, column)) <= NUMBER_TYPES:
            try:
                return np.array(column, np.float64), None
            except OverflowError:
                pass
        return np.array([value if _is_finite(value) else np.nan for value in column], np.float64), column

    def keys(self, column: Sequence[Any]) -> Sequence[Any]:
        sizes, rests = self._sizes(column)
        nearest = np.searchsorted(self._borders, sizes)
        with np.errstate(invalid="ignore"):
            is_close = np.isfinite(sizes) & (np.abs(sizes - self._known[nearest]) <= self._reach(sizes))
        keys: list[float] = np.where(is_close, self._keys[nearest], sizes).tolist()
        if rests is None:
            return keys
        if self._is_nested:
            return list(zip(keys, rests, strict=True))
        return [key if key == key else rest for key, rest in zip(keys, rests, strict=True)]


def _is_finite(value: Any) -> bool:
    return type(value) in NUMBER_TYPES and abs(value) < 1e300


def _weighed(value: Any) -> tuple[float, tuple[Any, ...]]:
    """A sum that saving moves no more than it moves the numbers, and what is no number. Places count."""
    items = list(leaves(value))
    numbers = list(filter(_is_finite, items))
    rest = () if len(numbers) == len(items) else tuple(item for item in items if not _is_finite(item))
    return float((np.abs(np.array(numbers, np.float64)) * np.sqrt(np.arange(1, len(numbers) + 1))).sum()), rest
