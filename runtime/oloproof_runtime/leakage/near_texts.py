"""This module finds, for each case, the few training rows whose text is most like its own, by MinHash."""

from collections.abc import Callable, Iterator, Sequence
from string import punctuation

import numpy as np

from oloproof_runtime.leakage.buckets import Array, Buckets, distinct_pairs, first_keys, mixed, ranks
from oloproof_runtime.leakage.findings import Likely, Texts

_DROPPED = f"{punctuation} ".encode()
_SHINGLE_BYTES = 5
"""About a word: long enough to be rare, and a typo spoils only five."""
_SHINGLE_MULTIPLIER = np.uint64((0x9E3779B97F4A7C15 << 8 * (8 - _SHINGLE_BYTES)) % 2**64)
"""Its zero bits push all but the shingle's bytes out of the product."""
_BINS, _BAND = 64, 3
"""21 bands of 3 catch a text that keeps 60% of its shingles more than 99 times in 100."""
_EMPTY = np.iinfo(np.uint32).max
_COMMONEST = 4000
"""Times a priority of 20 bits, it still fits in 32."""
_FULLEST_BUCKET = 6
"""A band that more cases share is their template's."""
_LEAST_AGREEMENT = 0.4
"""A text with 30% of its words changed keeps about this share of its shingles."""
_MOST_STRETCH = 0.7
"""The logarithm of twice, or half, the length."""
_KEPT = 6
"""Enough rows to see a slot filled in three ways, and few enough to align word by word."""
_BYTES_AT_ONCE = 200_000
"""Their hashes take eight times the room, and should stay in the processor's cache."""


def _squeezed(texts: Sequence[Texts]) -> list[bytes]:
    # A compared text holds no line break.
    joined = "\n".join(map("".join, texts)).encode(errors="replace").translate(None, _DROPPED)
    return [data.ljust(_SHINGLE_BYTES) for data in joined.split(b"\n")]


def _shingles(texts: list[bytes]) -> Iterator[tuple[Array, Array]]:
    """The hash of each run of bytes, and the text that it is in. Some texts at a time, to stay in the cache."""
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    for part in np.split(np.arange(len(texts)), np.flatnonzero(np.diff(lengths.cumsum() // _BYTES_AT_ONCE)) + 1):
        data = b"".join([*texts[part[0] : part[-1] + 1], bytes(8)])
        hashes = np.ndarray(len(data) - 8, "<u8", data, strides=(1,)) * _SHINGLE_MULTIPLIER
        # Runs that cross into the next text get the hash 0, which stands for nothing.
        hashes[(lengths[part].cumsum()[:, None] - np.arange(1, _SHINGLE_BYTES)).ravel()] = 0
        yield hashes, np.repeat(part, lengths[part])


class TextSearch:
    """Rare shingles outrank common ones, so that a template does not make its cases look alike."""

    def __init__(self, texts: Sequence[Texts], groups: Array) -> None:
        squeezed = _squeezed(texts)
        self._lengths = np.array(list(map(len, squeezed)))
        bits = min(max(int(self._lengths.sum()).bit_length() + 2, 16), 23)
        self._shift = np.uint64(64 - bits)
        counts = np.zeros(1 << bits, np.uint32)
        for hashes, _ in _shingles(squeezed):
            np.add.at(counts, (hashes >> self._shift).view(np.int64), np.uint32(1))
        counts[0] = 0
        self._commonness = counts.clip(max=_COMMONEST, out=counts).astype(np.uint16)
        signatures = self._signatures(squeezed)
        keys, is_filled = self._keys(signatures, groups)
        self._buckets = Buckets(keys[is_filled], np.nonzero(is_filled)[0], _FULLEST_BUCKET)
        self._prints, self._weights = _prints(signatures), self._weights_of(squeezed, signatures)
        self._begin()

    def _begin(self) -> None:
        self._kept: list[tuple[Array, Array, Array, Array]] = []
        """Entries, scores, and the rows' hashes and texts."""
        self._unranked = 0
        self._floors = np.full(len(self._lengths), _LEAST_AGREEMENT)

    def _draws(self, texts: list[bytes]) -> Iterator[tuple[Array, Array, Array]]:
        """Each shingle's bin, its priority there, and how common it is."""
        for hashes, owners in _shingles(texts):
            commonness = self._commonness[(hashes >> self._shift).view(np.int64)]
            # A shingle that no case has cannot help a match.
            known = np.flatnonzero(commonness)
            bits = (hashes[known] >> np.uint64(32)).astype(np.uint32) * np.uint32(0x85EBCA6B)
            commonness = commonness[known]
            priorities = ((bits >> np.uint32(6) & np.uint32(0xFFFFF)) + np.uint32(1)) * commonness
            yield owners[known] * _BINS + (bits >> np.uint32(26)), priorities, commonness

    def _signatures(self, texts: list[bytes]) -> Array:
        signatures = np.full(len(texts) * _BINS, _EMPTY, np.uint32)
        for bins, priorities, _ in self._draws(texts):
            np.minimum.at(signatures, bins, priorities)
        return signatures.reshape(-1, _BINS)

    def _weights_of(self, texts: list[bytes], signatures: Array) -> Array:
        """The share of each case's rarity that each of its bins holds."""
        weights = np.zeros(signatures.size, np.float32)
        for bins, priorities, commonness in self._draws(texts):
            won = signatures.ravel()[bins] == priorities
            weights[bins[won]] = np.log1p(min(len(texts), _COMMONEST) / commonness[won]) ** 2
        by_case = weights.reshape(-1, _BINS)
        shares: Array = by_case / by_case.sum(axis=1, keepdims=True).clip(min=1e-9)
        return shares

    def _keys(self, signatures: Array, groups: Array) -> tuple[Array, Array]:
        bands = signatures[:, : _BINS // _BAND * _BAND].reshape(len(signatures), _BAND, -1)
        keys = first_keys(groups)[:, None] + np.arange(bands.shape[2], dtype=np.uint64)
        for position in range(_BAND):
            keys = mixed(keys, bands[:, position])
        return keys, bands.min(axis=1) != _EMPTY

    def add(self, texts: Sequence[Texts], groups: Array, agree: Callable[[Array, Array], Array]) -> None:
        """`agree` picks the pairs of rows and entries whose other fields match."""
        squeezed = _squeezed(texts)
        lengths, signatures = np.array(list(map(len, squeezed))), self._signatures(squeezed)
        prints, objects = _prints(signatures), np.fromiter(texts, object, len(texts))
        hashes = np.fromiter(map(hash, texts), np.int64, len(texts))
        for pairs in self._buckets.pairs(self._keys(signatures, groups)[0]):
            rows, entries = distinct_pairs(*pairs)
            agreement = np.einsum("ij,ij->i", self._prints[entries] == prints[rows], self._weights[entries])
            # Among equals, the closer length is the likelier copy.
            stretch = np.abs(np.log(lengths[rows] / self._lengths[entries]))
            scores = agreement - stretch / 10
            good = np.flatnonzero((scores > self._floors[entries]) & (stretch < _MOST_STRETCH))
            good = good[agree(rows[good], entries[good])]
            self._kept.append((entries[good], scores[good], hashes[rows[good]], objects[rows[good]]))
            self._unranked += len(good)
            if self._unranked > _KEPT * len(self._lengths) // 2:
                self._rank()

    def _rank(self) -> None:
        """Keeps each entry's best distinct rows, and raises its floor to the worst of them."""
        kept = entries, scores, hashes, _ = [np.concatenate(each) for each in zip(*self._kept, strict=True)]
        order = np.unique(mixed(hashes.view(np.uint64), entries), return_index=True)[1]
        order.sort()
        order = order[np.argsort(entries[order] - scores[order] / 2, kind="stable")]
        places = ranks(entries[order])
        last = order[places == _KEPT - 1]
        self._floors[entries[last]] = scores[last]
        best = order[places < _KEPT]
        self._kept, self._unranked = [(entries[best], scores[best], hashes[best], kept[3][best])], 0

    def finish(self) -> Likely:
        """It then starts afresh."""
        likely: Likely = {}
        if self._kept:
            self._rank()
            entries, scores, _, texts = (each.tolist() for each in self._kept[0])
            for entry, score, row in zip(entries, scores, texts, strict=True):
                likely.setdefault(entry, []).append((score, row))
        self._begin()
        return likely


def likeliest(rows: list[tuple[float, Texts]]) -> list[Texts]:
    """Of the rows that several parts of a file gave."""
    return list(dict.fromkeys(texts for _, texts in sorted(rows, key=lambda row: -row[0])))[:_KEPT]


def _prints(signatures: Array) -> Array:
    """A byte for each bin, which is 0 where the bin is empty."""
    return np.where(signatures == _EMPTY, 0, signatures % 251 + 1).astype(np.uint8)
