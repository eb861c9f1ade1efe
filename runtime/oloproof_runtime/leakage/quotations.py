"""This module finds the cases that stand inside longer text, exactly or lightly edited.

Hashes of squeezed bytes pick the few places worth a look. Python sees only those.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from oloproof_runtime.leakage.buckets import Array
from oloproof_runtime.leakage.edits import WORD, Wording
from oloproof_runtime.leakage.passages import GRAM, STRIDE, Passage, Passages, Piece, gram_hashes
from oloproof_runtime.leakage.squeezing import BETWEEN_VALUES, SPACES, folded, squeezed
from oloproof_schema.tokenising import UNSPACED

_BATCH_BYTES = 1_000_000
"""So that the hashes stay in the processor's cache."""
_SURVIVING = 0.3
"""The share of its grams that an edited quotation must keep. One changed word in ten leaves about 60%."""
_CHUNK, _CHUNKS_KEPT = 6, 0.6
"""A second sieve, before words are aligned: this share of a piece's runs of so many bytes must be close by."""
_GROWTH = 0.3
"""How much longer edits may make a quotation. A value within that of a case is left to the search for whole rows."""
_A_WORD = 3
_SHOWN = 100
_IS_SPACE = np.isin(np.arange(256), list(SPACES))
_INSIDE_A_WORD = re.compile(rf"[^\W{UNSPACED}]{{2}}")


class Quotation(NamedTuple):
    row: int
    words: str


@dataclass
class Document:
    """The text of one row, with BETWEEN_VALUES between its values; or a stretch of a text file."""

    text: str
    number: int
    must_be_longer: bool = False
    """The row has every field, so one that is no longer than a case is the case or another, as its fields decide."""
    has_values: bool = True
    """A short case may equal one of them."""
    has_lines: bool = False
    """`number` is that of its first line."""
    data: bytes = field(init=False)

    def __post_init__(self) -> None:
        self.data = squeezed(self.text)

    @cached_property
    def _spaced(self) -> tuple[bytes, Array]:
        spaced = folded(self.text)
        return spaced, np.flatnonzero(~_IS_SPACE[np.frombuffer(spaced, np.uint8)])

    def between(self, start: int, stop: int) -> str:
        """What these bytes of `data` were, with their spaces."""
        spaced, places = self._spaced
        start, stop = max(start, 0), min(stop, len(places))
        return spaced[places[start] : places[stop - 1] + 1].decode(errors="ignore") if start < stop else ""

    def row_at(self, start: int) -> int:
        spaced, places = self._spaced
        return self.number + (spaced.count(b"\n", 0, places[max(start, 0)]) if self.has_lines else 0)

    def find(self, piece: Piece) -> int:
        """Where it stands as whole words, so that `costs 5` is not found in `costs 50`. Else -1."""
        at = -1
        while (at := self.data.find(piece.data, at + 1)) >= 0:
            stop, edges = at + len(piece.data), (piece.text[0].encode(), piece.text[-1].encode())
            before = self.between(at - 4, at + len(edges[0]))[-2:]
            after = self.between(stop - len(edges[1]), stop + 4)[:2]
            if not (_INSIDE_A_WORD.match(before) or _INSIDE_A_WORD.match(after)):
                break
        return at


class QuotationSearch:
    def __init__(self, passages: Passages, near: bool) -> None:
        self._passages, self._near = passages, near
        self._wording = Wording([piece.text for piece in passages.pieces])
        votes = passages.votes
        self._needed = np.ceil(_SURVIVING * votes) if near else votes
        # Corpora repeat themselves.
        self._edit_in = lru_cache(maxsize=4096)(self._edit_of)
        self._begin()

    def _begin(self) -> None:
        self._exact: dict[int, Quotation] = {}
        self._edited: dict[int, Quotation] = {}
        self._waiting: list[Document] = []
        self._waiting_bytes = 0

    def add(self, documents: Sequence[Document]) -> None:
        for document in (document for document in documents if document.has_values and self._passages.short):
            self._match_values(document)
        self._waiting += documents if self._passages.long else ()
        self._waiting_bytes += sum(len(document.data) + 200 for document in documents)
        if self._waiting_bytes >= _BATCH_BYTES:
            self._search_waiting()

    def finish(self) -> tuple[dict[int, Quotation], dict[int, Quotation]]:
        """The first exact and the first edited quotation of each entry. It then starts afresh."""
        self._search_waiting()
        found = self._exact, self._edited
        self._begin()
        return found

    def _match_values(self, document: Document) -> None:
        values = set(document.data.split(BETWEEN_VALUES.encode()))
        for value in values & self._passages.short.keys():
            for passage in self._passages.short[value]:
                if all(piece.data in values for piece in passage.pieces) and _has_room(document, passage, _A_WORD):
                    _note(self._exact, passage, document.number, passage.pieces[0].text)

    def _search_waiting(self) -> None:
        documents, self._waiting, self._waiting_bytes = self._waiting, [], 0
        for document, piece, at, votes in self._candidates(documents):
            for passage in self._passages.long[piece]:
                if passage.entries[0] not in self._exact and _has_room(document, passage, _A_WORD):
                    self._confirm(document, passage, at, may_be_exact=votes >= self._passages.votes[piece])

    def _candidates(self, documents: list[Document]) -> Iterator[tuple[Document, int, int, int]]:
        """A piece with enough grams close together, about where it would start, and how many."""
        data, known = b"".join(document.data for document in documents), self._passages
        words = np.frombuffer(data, "<u8", len(data) // STRIDE)
        if not (hits := list(known.buckets.pairs(gram_hashes(words[:-1], words[1:])[:, None]))):
            return
        places, grams = (np.concatenate(side) for side in zip(*hits, strict=True))
        order = np.lexsort((places, known.owners[grams]))
        places, pieces, offsets = places[order] * STRIDE, known.owners[grams[order]], known.offsets[grams[order]]
        starts = np.cumsum([0, *(len(document.data) for document in documents)])
        rows = np.searchsorted(starts, places, "right") - 1
        is_apart = (np.diff(pieces) != 0) | (np.diff(rows) != 0) | (np.diff(places) > known.lengths[pieces[1:]])
        firsts = np.flatnonzero(np.r_[True, is_apart])
        votes = np.diff(firsts, append=len(places))
        kept = np.flatnonzero(votes >= self._needed[pieces[firsts]])
        middles = firsts[kept] + votes[kept] // 2
        found = rows[middles], pieces[middles], places[middles] - offsets[middles] - starts[rows[middles]], votes[kept]
        for row, piece, at, count in sorted(zip(*(each.tolist() for each in found), strict=True)):
            yield documents[row], piece, at, count

    def _confirm(self, document: Document, passage: Passage, at: int, may_be_exact: bool) -> None:
        first, *others = passage.pieces
        start = document.find(first) if may_be_exact else -1
        if start >= 0 and all(document.find(piece) >= 0 for piece in others):
            _note(self._exact, passage, document.row_at(start), document.between(start, start + len(first.data)))
        elif (
            self._near
            and passage.entries[0] not in self._edited
            and _has_room(document, passage, _GROWTH * passage.size)
        ):
            words = self._edited_near(document, first, at)
            if words and all(self._holds_roughly(document, piece) for piece in others):
                _note(self._edited, passage, document.row_at(at), words)

    def _holds_roughly(self, document: Document, piece: Piece) -> bool:
        starts = range(0, len(piece.data) - GRAM + 1, GRAM)
        places = (at - start for start in starts if (at := document.data.find(piece.data[start : start + GRAM])) >= 0)
        return document.find(piece) >= 0 or any(self._edited_near(document, piece, at) for at in list(places)[:3])

    def _edited_near(self, document: Document, piece: Piece, at: int) -> str | None:
        margin = int(_GROWTH * len(piece.data)) + GRAM
        start, stop = max(at - margin, 0), at + len(piece.data) + margin
        nearby, chunks = document.data[start:stop], range(0, len(piece.data), _CHUNK)
        if sum(piece.data[each : each + _CHUNK] in nearby for each in chunks) < _CHUNKS_KEPT * len(chunks):
            return None
        return self._edit_in(piece.text, document.between(start, stop))

    def _edit_of(self, text: str, nearby: str) -> str | None:
        """The stretch of `nearby` that is a light edit of the text."""
        ours, theirs = WORD.findall(text), list(WORD.finditer(nearby))
        matcher = SequenceMatcher(None, ours, [word[0] for word in theirs], autojunk=len(ours) > 1000)
        if not (blocks := [block for block in matcher.get_matching_blocks() if block.size > 1]):
            return None
        # The words that face the text's unmatched ends are part of the stretch, since they may be other slot values.
        first, last = max(blocks[0].b - blocks[0].a, 0), min(blocks[-1].b + len(ours) - blocks[-1].a, len(theirs))
        # A problem with most of its numbers changed is another problem of the same kind.
        numbers = set(filter(str.isdigit, ours))
        if len(numbers.difference(word[0] for word in theirs[first:last])) >= max(2, len(numbers) / 2):
            return None
        stretch = nearby[theirs[first].start() : theirs[last - 1].end()]
        return stretch if self._wording.are_edits(text, [stretch])[0] else None


def _has_room(document: Document, passage: Passage, more: float) -> bool:
    return (
        not document.must_be_longer or len(document.data) - document.text.count(BETWEEN_VALUES) >= passage.size + more
    )


def _note(found: dict[int, Quotation], passage: Passage, row: int, words: str) -> None:
    shown = " ".join(words.replace(BETWEEN_VALUES, " ").split())
    for entry in passage.entries:
        found.setdefault(entry, Quotation(row, shown if len(shown) <= _SHOWN else f"{shown[:_SHOWN]}…"))
