"""This module is a hash table over arrays, which is how every near search avoids looking at all pairs."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_ODD = np.uint64(0x9E3779B97F4A7C15)
"""2^64 over the golden ratio, whose multiples spread most evenly."""
_PAIRS_AT_ONCE = 40_000
"""So that a crowded bucket cannot fill the memory."""


def mixed(keys: Array, values: Array) -> Array:
    """Keys that also depend on the values."""
    product: Array = (keys ^ values.astype(np.int64).view(np.uint64)) * _ODD
    product ^= product >> np.uint64(29)
    return product


def first_keys(groups: Array, salt: int = 0) -> Array:
    return mixed(np.full(len(groups), (salt + 1) << 40, np.uint64), groups)


def ranks(sorted_owners: Array) -> Array:
    """Each item's place among those with the same owner."""
    return np.arange(len(sorted_owners)) - np.searchsorted(sorted_owners, sorted_owners)


def distinct_pairs(rows: Array, entries: Array) -> tuple[Array, Array]:
    pairs = np.sort(rows.astype(np.int64) << 32 | entries)
    pairs = pairs[np.diff(pairs, prepend=-1) != 0]
    return pairs >> 32, pairs & 0xFFFFFFFF


class Buckets:
    def __init__(self, keys: Array, entries: Array, fullest: int | None = None) -> None:
        """A key that more than `fullest` entries share tells nothing, and is dropped."""
        order = np.argsort(keys)
        self._entries = entries[order].astype(np.int32)
        keys = keys[order]
        starts = np.flatnonzero(np.r_[True, keys[1:] != keys[:-1]][: len(keys)])
        sizes = np.diff(starts, append=len(keys))
        kept = sizes <= (fullest or len(keys))
        self._keys, self._starts, self._sizes = keys[starts[kept]], starts[kept], sizes[kept]
        # Most keys asked for are absent, and one look at this table says so without a search.
        bits = min(max(len(self._keys).bit_length() + 4, 8), 23)
        self._shift = np.uint64(64 - bits)
        self._taken = np.zeros(1 << bits, bool)
        self._taken[self._keys >> self._shift] = True

    def pairs(self, keys: Array) -> Iterator[tuple[Array, Array]]:
        """The row and the entry of each match, some at a time. `keys` has a row of keys for each row."""
        flat = keys.ravel()
        asked = np.flatnonzero(self._taken[(flat >> self._shift).view(np.int64)])
        order = np.argsort(flat[asked])
        slots = np.empty(len(asked), np.int64)
        slots[order] = np.searchsorted(self._keys, flat[asked[order]]).clip(max=len(self._keys) - 1)
        found = self._keys[slots] == flat[asked]
        rows, slots = asked[found] // keys.shape[1], slots[found]
        turns = np.cumsum(self._sizes[slots]) // _PAIRS_AT_ONCE
        for part in np.split(np.arange(len(rows)), np.flatnonzero(np.diff(turns)) + 1) if len(rows) else ():
            sizes = self._sizes[slots[part]]
            offsets = np.repeat(self._starts[slots[part]] - np.cumsum(sizes) + sizes, sizes)
            yield np.repeat(rows[part], sizes), self._entries[offsets + np.arange(len(offsets))]
