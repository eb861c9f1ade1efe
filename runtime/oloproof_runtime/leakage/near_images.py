"""This module finds pictures that are a case's, resized or recompressed."""

from collections.abc import Iterator, Sequence

import numpy as np

from oloproof_runtime.leakage.buckets import Array, Buckets, distinct_pairs, first_keys, mixed, ranks
from oloproof_runtime.leakage.thumbnails import Thumbnail, contrast_of, difference, outline_of

_TABLES = 32
"""A copy lies across some plane in many tables. With so many, it all but surely shares one."""
_FULLEST_BUCKET = 64
"""More pictures than this in one bucket are blank or nearly so."""
_CANDIDATES = 3
"""The outline ranks a copy first or close to it, and a full comparison is a hundred times dearer."""
_OUTLINE_WIDTH = 33
"""Five by five waves of grey, and eight colour differences."""
_OUTLINE_DRIFT = 650
"""Fitted to how far resizing moves the outlines of the benchmark's smallest pictures."""
_OF_CONTRAST = 0.15
"""Resizing and JPEG leave less than this share of a picture's contrast as difference."""
_OF_SPACING = 0.35
"""A copy is this much closer to its case than other cases are. It keeps apart pictures of one scene."""
_ROUNDING = 1.0
"""One grey level, which saving alone may move a pixel by."""


def _outlines(thumbnails: Sequence[Thumbnail | None]) -> Array:
    absent = np.full(_OUTLINE_WIDTH, 1e6)
    return np.array([absent if thumbnail is None else outline_of(thumbnail) for thumbnail in thumbnails], np.float32)


class ImageSearch:
    """Files each case by the sides of random planes on which its outline lies."""

    def __init__(self, thumbnails: Sequence[Thumbnail | None], groups: Array) -> None:
        self._thumbnails, self._outlines = thumbnails, _outlines(thumbnails)
        self._spacings: dict[int, float] = {}
        self._centre = np.median(self._outlines, axis=0)
        bits = min(len(thumbnails).bit_length() + 3, 20)
        self._planes = np.random.default_rng(0).normal(size=(_OUTLINE_WIDTH, _TABLES, bits)).astype(np.float32)
        # Brightness would outweigh the rest. And no plane passes through the centre, where a case may sit.
        self._planes[0] /= 4
        self._centre += 0.5
        entries = np.repeat(np.arange(len(thumbnails)), _TABLES)
        self._buckets = Buckets(self._keys(self._outlines, groups).ravel(), entries, _FULLEST_BUCKET)
        self._reach = np.array([0 if t is None else 0.3 * contrast_of(t) + 2 * _ROUNDING for t in thumbnails])

    def _keys(self, outlines: Array, groups: Array) -> Array:
        centred, powers = outlines - self._centre, 1 << np.arange(self._planes.shape[2])
        tables = range(_TABLES)
        return np.stack([mixed(first_keys(groups, t), (centred @ self._planes[:, t] > 0) @ powers) for t in tables], 1)

    def candidates(self, thumbnails: Sequence[Thumbnail | None], groups: Array) -> Iterator[tuple[Array, Array]]:
        """For each row, the few entries with the closest outlines."""
        outlines = _outlines(thumbnails)
        for pairs in self._buckets.pairs(self._keys(outlines, groups)):
            rows, entries = distinct_pairs(*pairs)
            distances = np.linalg.norm(outlines[rows] - self._outlines[entries], axis=1)
            close = np.flatnonzero(distances < self._reach[entries])
            close = close[np.lexsort((distances[close], rows[close]))]
            close = close[ranks(rows[close]) < _CANDIDATES]
            yield rows[close], entries[close]

    def is_copy(self, entry: int, theirs: Thumbnail | None) -> bool:
        if (ours := self._thumbnails[entry]) is None or theirs is None:
            return ours is theirs
        contrast = min(contrast_of(ours), contrast_of(theirs))
        # Resizing blurs by about a pixel, which moves the outline only of a tiny picture.
        drift = _OUTLINE_DRIFT / min(*ours.grey.shape, *theirs.grey.shape) ** 3
        if np.linalg.norm(outline_of(theirs) - self._outlines[entry]) > drift * contrast + _ROUNDING:
            return False
        apart = difference(ours, theirs)
        return apart <= _OF_CONTRAST * contrast + _ROUNDING and apart <= _OF_SPACING * self._spacing(entry, ours)

    def _spacing(self, entry: int, ours: Thumbnail) -> float:
        """The difference from the second closest other case, since the closest may itself be a copy."""
        if entry not in self._spacings:
            gaps = self._outlines - self._outlines[entry]
            closest = np.argpartition(np.einsum("ij,ij->i", gaps, gaps), min(5, len(gaps) - 1))[:6].tolist()
            others = (self._thumbnails[other] for other in closest if other != entry)
            apart = sorted(filter(None, (difference(ours, other) for other in others if other is not None)))
            self._spacings[entry] = apart[1] if len(apart) > 1 else np.inf
        return self._spacings[entry]
