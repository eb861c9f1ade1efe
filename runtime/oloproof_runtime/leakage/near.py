"""This module finds near duplicates.

Every field must be close in the way that suits it, and the most telling kind leads the search.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import compress, repeat
from typing import Any

import numpy as np

from oloproof_files.processes import in_processes
from oloproof_runtime.leakage.blocks import Subset
from oloproof_runtime.leakage.buckets import Array
from oloproof_runtime.leakage.cases import Compared
from oloproof_runtime.leakage.copies import CaseIndex
from oloproof_runtime.leakage.edits import Wording
from oloproof_runtime.leakage.findings import Findings, Likely, Texts
from oloproof_runtime.leakage.near_images import ImageSearch
from oloproof_runtime.leakage.near_numbers import NumberSearch, Scale, as_matrix, width_of, within
from oloproof_runtime.leakage.near_texts import TextSearch, likeliest
from oloproof_runtime.leakage.thumbnails import Thumbnail, pixel_range, thumbnail_of_array
from oloproof_runtime.leakage.values import joined_text

_BATCH_ROWS = 32_768
_BATCH_BYTES = 2_000_000
"""Enough for NumPy's cost for each call not to count, and little enough to stay in the processor's cache."""
_WORTH_SPREADING = 2000
"""Entries to align word by word: about half a second's work."""
_PICTURE_BYTES, _TEXT_BYTES = 1200, 200
"""What a thumbnail takes, and what Python and the signature add to a text."""


@dataclass
class _Rows:
    groups: Array
    """Rows that agree in every field that must be equal, such as categories, have the same number."""
    numbers: Array
    texts: list[Texts]
    pictures: list[tuple[Thumbnail | None, ...]]


class NearSearch:
    def __init__(self, index: CaseIndex, tolerance: float) -> None:
        self._tolerance = tolerance
        self._sort_fields(index)
        keys = list(zip(*(index.columns[field] for field in self._equal), strict=True)) or [()] * len(index.cases)
        self._groups = {key: number for number, key in enumerate(dict.fromkeys(keys))}
        cases = self._rows(
            lambda field, rows: index.columns[field], np.array([self._groups[key] for key in keys]), None
        )
        self._scale = Scale(cases.numbers)
        self._points, self._texts = self._scale.points(cases.numbers), cases.texts
        self._wordings = [Wording(texts) for texts in zip(*cases.texts, strict=True)]
        self._images = [ImageSearch(pictures, cases.groups) for pictures in zip(*cases.pictures, strict=True)]
        self._case_groups = cases.groups
        is_numeric = self._widths and not (cases.texts or self._images)
        self._by_numbers = NumberSearch(self._points, cases.groups, tolerance) if is_numeric else None
        self._found: set[int] = set()
        self._waiting: list[_Rows] = []
        self._waiting_rows = self._waiting_bytes = self._searched = 0

    @cached_property
    def _by_text(self) -> TextSearch | None:
        """A process that only weighs what the others found has no need of it."""
        return TextSearch(self._texts, self._case_groups) if self._texts and not self._images else None

    @property
    def needs_whole_files(self) -> bool:
        """How crowded numbers are is judged from all the rows."""
        return self._by_numbers is not None

    def _sort_fields(self, index: CaseIndex) -> None:
        self._pictures: dict[int, Callable[[Any], Thumbnail | None]] = {}
        self._widths: dict[int, int] = {}
        self._prose: list[int] = []
        self._equal: list[int] = []
        for field, column in enumerate(index.columns):
            if index.kinds[field] == {"files"} and all(value is None or value.thumbnail for value in column):
                self._pictures[field] = lambda value: getattr(value, "thumbnail", None)
            elif index.kinds[field] == {"lists"} and (shades := pixel_range(column)):
                self._pictures[field] = partial(thumbnail_of_array, black=shades[0], white=shades[1])
            elif width := width_of(column):
                self._widths[field] = width
            elif field in index.prose:
                self._prose.append(field)
            else:
                self._equal.append(field)

    def _rows(self, column: Callable[[int, Subset], Sequence[Any]], groups: Array, rows: Subset) -> _Rows:
        numbers = [as_matrix(column(field, rows), width) for field, width in self._widths.items()]
        texts = [map(joined_text, column(field, rows)) for field in self._prose]
        pictures = [map(thumbnail, column(field, rows)) for field, thumbnail in self._pictures.items()]
        return _Rows(
            groups,
            np.hstack(numbers) if numbers else np.empty((len(groups), 0)),
            list(zip(*texts, strict=True)),
            list(zip(*pictures, strict=True)),
        )

    def add(self, block: Compared) -> None:
        if not (self._images or self._by_text or self._by_numbers):
            return
        groups, known = np.zeros(len(block), np.int64), None
        if self._equal:
            keys = zip(*map(block.column, self._equal), strict=True)
            groups = np.fromiter(map(self._groups.get, keys, repeat(-1)), np.int64, len(block))
            known = np.flatnonzero(groups >= 0).tolist() if groups.min() < 0 else None
        if known == []:
            return
        rows = self._rows(block.column, groups[groups >= 0], known)
        self._waiting.append(rows)
        self._waiting_rows += len(rows.groups)
        self._waiting_bytes += rows.numbers.nbytes + _PICTURE_BYTES * len(rows.pictures) + _TEXT_BYTES * len(rows.texts)
        self._waiting_bytes += sum(len(text) for texts in rows.texts for text in texts)
        if self._waiting_rows >= _BATCH_ROWS or self._waiting_bytes >= _BATCH_BYTES:
            self._search_waiting()

    def _search_waiting(self) -> None:
        waiting, self._waiting = self._waiting, []
        self._waiting_rows = self._waiting_bytes = 0
        if not waiting:
            return
        groups = np.concatenate([rows.groups for rows in waiting])
        points = self._scale.points(np.concatenate([rows.numbers for rows in waiting]))
        texts = [row for rows in waiting for row in rows.texts]

        def agree(rows: Array, entries: Array) -> Array:
            return within(self._tolerance, self._points, points, entries, rows)[0]

        if self._by_numbers:
            start = 0
            while start < len(points):
                # The first rows come a few at a time, so that crowded cases narrow their search early.
                stop = min(start + max(self._searched, 256), len(points))
                self._by_numbers.add(points[start:stop], groups[start:stop])
                self._searched, start = self._searched + stop - start, stop
        elif self._by_text:
            self._by_text.add(texts, groups, agree)
        else:
            pictures = [row for rows in waiting for row in rows.pictures]
            for rows, entries in self._images[0].candidates([row[0] for row in pictures], groups):
                kept = agree(rows, entries)
                for row, entry in zip(rows[kept].tolist(), entries[kept].tolist(), strict=True):
                    if entry not in self._found and self._shows_same(entry, pictures[row], texts[row : row + 1]):
                        self._found.add(entry)

    def _shows_same(self, entry: int, pictures: tuple[Thumbnail | None, ...], texts: list[Texts]) -> bool:
        is_same = all(search.is_copy(entry, picture) for search, picture in zip(self._images, pictures, strict=True))
        return is_same and (not texts or self._any_reads_same(entry, texts))

    def _any_reads_same(self, entry: int, rows: list[Texts]) -> bool:
        fields = zip(self._wordings, self._texts[entry], zip(*rows, strict=True), strict=True)
        return any(map(all, zip(*(wording.are_edits(text, others) for wording, text, others in fields), strict=True)))

    def finish(self, findings: Findings) -> None:
        """Adds what it found in this part, and starts afresh."""
        self._search_waiting()
        close, self._found, self._searched = sorted(self._found), set(), 0
        if self._by_numbers:
            close, crowded = self._by_numbers.finish(set(findings.exact))
            findings.crowded.update(crowded)
        findings.likely = self._by_text.finish() if self._by_text else {}
        findings.near = dict.fromkeys(close, (0, ""))

    def edited_among(self, likely: Likely) -> Iterator[int]:
        """The entries of which one of the likely rows of a whole file is an edit."""
        entries = list(likely)
        verdicts = in_processes(
            lambda e: self._any_reads_same(e, likeliest(likely[e])), entries, len(entries) > _WORTH_SPREADING
        )
        return compress(entries, list(verdicts))
