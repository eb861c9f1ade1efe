"""This module works out which words of each case are evidence, when they turn up inside other text.

Wording that many cases share is none. A case with too little of its own is short, and matches only whole values.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from oloproof_runtime.leakage.buckets import Array, Buckets, distinct_pairs
from oloproof_runtime.leakage.squeezing import folded, squeezed, strings_in
from oloproof_schema.tokenising import UNSPACED

STRIDE = 8
GRAM = 2 * STRIDE
"""Bytes. Each gram of a case is indexed, so that training text need be looked up only at every machine word."""
_ENOUGH = 40
"""Letters: some nine words of English. Stock phrases of eight or fewer are common in any large corpus."""
_PER_CHARACTER = 3
"""A Chinese character says about as much as three letters."""
_MANY = 8
"""A gram of more texts than this is a template's, or the language's."""
_INSTRUCTION = 30
"""Bytes. Texts often start alike for fewer, with no template."""
_SOME = 3
"""Two texts may start alike by chance."""
_MOST_GRAMS = 2_000_000
"""About 100 MB while the index is built. Past it, long texts are indexed in evenly spread runs."""
_RUN = 64
_UNSPACED = re.compile(f"[{UNSPACED}]")
_WORDS = re.compile(rf"(?:[{UNSPACED}]|[^\s{UNSPACED}]+)\s*").findall
_FIRST, _SECOND = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xC2B2AE3D27D4EB4F)


def gram_hashes(first_words: Array, second_words: Array) -> Array:
    hashes: Array = first_words * _FIRST
    hashes ^= hashes >> np.uint64(32)
    hashes += second_words
    hashes *= _SECOND
    return hashes


@dataclass(frozen=True, slots=True)
class Piece:
    text: str
    data: bytes
    """Squeezed."""


@dataclass(slots=True)
class Passage:
    """A row quotes it if it holds every piece."""

    entries: list[int]
    pieces: list[Piece]
    """The first is the one by which it is found."""
    size: int
    """Of all the case's text, squeezed."""


class Passages:
    def __init__(self, entries: Sequence[Sequence[Any]]) -> None:
        """Each entry has the values of its prose fields, as written."""
        cases = defaultdict[tuple[tuple[str, bool], ...], list[int]](list)
        for entry, values in enumerate(entries):
            if texts := tuple((text, _is_options(value)) for value in values for text in _texts_of(value)):
                cases[texts].append(entry)
        sharers = Counter(text for texts in cases for text in {text for text, _ in texts})
        template = {text for text, count in sharers.items() if count >= max(_SOME, len(cases) / 2)}
        cores = _without_templates([text for text in sharers if text not in template])
        bare = {text: Piece(core, squeezed(core)) for text, core in cores.items()}
        # What is too little alone may be enough with its surroundings.
        pieces = {
            text: core if _weight(core) >= _ENOUGH else Piece(text, squeezed(text)) for text, core in bare.items()
        }
        self.pieces = list(dict.fromkeys(pieces.values()))
        self._numbers = {piece: number for number, piece in enumerate(self.pieces)}
        self._index()
        self.long = defaultdict[int, list[Passage]](list)
        """By the number of their first piece."""
        self.short = defaultdict[bytes, list[Passage]](list)
        """By their first piece, which a value must equal."""
        self.sizes: list[int] = []
        for texts, members in cases.items():
            self.sizes.append(size := sum(len(squeezed(text)) for text, _ in texts))
            kept = [(text, is_option) for text, is_option in texts if text not in template]
            if needed := self._needed([(pieces[text], sharers[text] == 1, is_option) for text, is_option in kept]):
                self.long[self._numbers[needed[0]]].append(Passage(members, needed, size))
                continue
            ordered = sorted((text for text, _ in kept or texts), key=lambda text: (sharers[text], -len(text)))
            forms = [[Piece(text, squeezed(text)) for text in ordered]]
            # A bare slot value, such as a city, says nothing without its template.
            if kept and (own := [bare[text] for text in ordered]) != forms[0] and _weight(own[0]) >= _ENOUGH / 3:
                forms.append(own)
            for form in forms:
                self.short[form[0].data].append(Passage(members, form, size))
        is_sought = np.isin(self._owners, list(self.long))
        self.buckets = Buckets(self._hashes[is_sought], np.arange(is_sought.sum()))
        self.owners, self.offsets = self._owners[is_sought], self._offsets[is_sought]
        """Of each gram in `buckets`: its piece, and its place there."""
        del self._hashes, self._owners, self._offsets

    def _index(self) -> None:
        self.lengths = lengths = np.array([len(piece.data) for piece in self.pieces], np.int64)
        counts = np.maximum(lengths - GRAM + 1, 0)
        most = max(_MOST_GRAMS // max(len(lengths), 1) // _RUN, 2) * _RUN if counts.sum() > _MOST_GRAMS else _MOST_GRAMS
        taken = np.minimum(counts, most)
        owners = np.repeat(np.arange(len(lengths), dtype=np.int32), taken)
        offsets = np.arange(len(owners)) - np.repeat(np.cumsum(taken) - taken, taken)
        offsets += offsets // _RUN * ((counts - taken) // max(most // _RUN - 1, 1))[owners]
        data = b"".join([*(piece.data for piece in self.pieces), bytes(GRAM)])
        words, at = (
            np.ndarray(len(data) - STRIDE, "<u8", data, strides=(1,)),
            (np.cumsum(lengths) - lengths)[owners] + offsets,
        )
        hashes = gram_hashes(words[at], words[at + STRIDE])
        grams = np.unique(hashes, return_inverse=True)[1]
        is_rare = np.bincount(distinct_pairs(grams, owners)[0])[grams] <= _MANY if len(grams) else np.zeros(0, bool)
        self._hashes, self._owners, self._offsets = hashes[is_rare], owners[is_rare], offsets[is_rare].astype(np.int32)
        by_phase = np.bincount(self._owners * STRIDE + self._offsets % STRIDE, minlength=len(lengths) * STRIDE)
        self.votes = by_phase.reshape(-1, STRIDE).min(axis=1)
        """How many grams of each piece an exact quotation is sure to show."""
        self._rare_share = (np.bincount(self._owners, minlength=len(lengths)) + 1) / (taken + 1)

    def _needed(self, pieces: list[tuple[Piece, bool, bool]]) -> list[Piece]:
        """Each comes with whether it is the case's own, and whether it is an option. Empty for a short case."""

        def evidence(piece: Piece) -> float:
            return _weight(piece) * float(self._rare_share[self._numbers[piece]])

        # A long question is quoted with or without its options, and whatever instruction came with it.
        needed = [piece for piece, is_own, is_option in pieces if is_own and not is_option]
        if sum(map(evidence, needed)) < _ENOUGH or not any(self.votes[self._numbers[piece]] for piece in needed):
            needed = [piece for piece, _, _ in pieces]
            own = sum(evidence(piece) for piece, is_own, is_option in pieces if is_own or is_option)
            shared = sum(evidence(piece) for piece, is_own, is_option in pieces if not (is_own or is_option))
            if own + min(shared, _ENOUGH / 2) < _ENOUGH:
                return []
        needed.sort(key=lambda piece: -self.votes[self._numbers[piece]])
        return needed if self.votes[self._numbers[needed[0]]] else []


def _texts_of(value: Any) -> list[str]:
    return [stripped for text in strings_in(value, parsing=False) if (stripped := folded(text).decode().strip())]


def _is_options(value: Any) -> bool:
    return type(value) is list and all(type(item) is str and len(item) < 4 * _ENOUGH for item in value)


def _weight(piece: Piece) -> int:
    if piece.data.isascii():
        return len(piece.data)
    return len(piece.data.decode()) + (_PER_CHARACTER - 1) * len(_UNSPACED.findall(piece.text))


def _without_templates(texts: list[str]) -> dict[str, str]:
    """Each text without the wording that others start or end with too."""
    words = list(map(_WORDS, texts))
    for is_end in (False, True):
        cuts = _shared_starts([each[::-1] for each in words] if is_end else words)
        words = [each[: len(each) - cut] if is_end else each[cut:] for each, cut in zip(words, cuts, strict=True)]
    return {text: "".join(each).strip() for text, each in zip(texts, words, strict=True)}


def _shared_starts(texts: list[list[str]]) -> list[int]:
    """How many words of each are a template's: most texts have them, or some do and they are long or end a label."""
    cuts, groups = [0] * len(texts), [(list(range(len(texts))), 0, 0)]
    while groups:
        members, depth, length = groups.pop()
        by_word = defaultdict[str, list[int]](list)
        for member in (member for member in members if len(texts[member]) > depth + 1):
            by_word[texts[member][depth].strip()].append(member)
        for word, sharing in ((word, sharing) for word, sharing in by_word.items() if len(sharing) >= _SOME):
            size = length + len(word.encode())
            if 2 * len(sharing) >= len(texts) or size >= _INSTRUCTION or word.endswith((":", "\uff1a")):
                for member in sharing:
                    cuts[member] = depth + 1
            groups.append((sharing, depth + 1, size))
    return cuts
