"""Columns are a table of cases in the making: a step joins those that it needs, and adds its own."""

from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise
from typing import Any

import zstandard

from oloproof_runtime.engine.store import Store
from oloproof_schema.canonical import decode_lines, join_lines
from oloproof_schema.table import Table


class Columns:
    def __init__(self, store: Store, *parts: "Columns") -> None:
        """Wherever one of the parts cut a column, all are cut."""
        self.store = store
        self._columns: dict[str, dict[int, str]] = {name: c for part in parts for name, c in part._columns.items()}
        """Each chunk's digest, by its first row."""
        self._unredacted: dict[str, dict[int, bytes]] = {n: c for part in parts for n, c in part._unredacted.items()}
        self._attachments: set[str] = {digest for part in parts for digest in part._attachments}
        starts = sorted({start for chunks in self._columns.values() for start in chunks})
        spans = dict(pairwise([*starts, sum(parts[0].sizes)])) if parts else {}
        self.sizes: list[int] = [stop - start for start, stop in spans.items()]
        for chunks in (chunks for chunks in self._columns.values() if len(chunks) < len(spans)):
            for first, digest in list(chunks.items()):
                lines, start = store.read(digest).splitlines(), first
                while start < first + len(lines):
                    chunks[start] = store.put(join_lines(lines[start - first : spans[start] - first]))
                    start = spans[start]

    def start(self, chunk: int) -> int:
        return sum(self.sizes[:chunk])

    def put(self, column: str, chunk: int, lines: bytes) -> None:
        """Chunks may come in any order."""
        self._columns.setdefault(column, {})[self.start(chunk)] = self.store.put(lines)

    def put_pieces(self, column: str, chunk: int, pieces: Iterable[list[bytes]]) -> None:
        """For a chunk that may be too large to hold. Only the steps that come after can read it."""
        start = self.start(chunk)
        for lines in pieces:
            self._columns.setdefault(column, {})[start] = self.store.put(join_lines(lines))
            start += len(lines)

    def keep_unredacted(self, column: str, chunk: int, packed: dict[int, bytes]) -> None:
        """These compressed values hold secrets, so they stay in memory."""
        start = self.start(chunk)
        self._unredacted.setdefault(column, {}).update({start + row: line for row, line in packed.items()})

    def redacted_rows(self, column: str, chunk: int) -> list[int]:
        start, held = self.start(chunk), self._unredacted.get(column)
        return [row for row in range(self.sizes[chunk]) if start + row in held] if held else []

    def attach(self, data: bytes) -> str:
        digest = self.store.put(data)
        self._attachments.add(digest)
        return digest

    def digests(self, column: str) -> list[str]:
        return [self._columns[column][start] for start in accumulate(self.sizes[:-1], initial=0)]

    def lines(self, column: str) -> Iterator[list[bytes]]:
        """Each chunk's values, still encoded."""
        return (self.store.read(digest).splitlines() for digest in self.digests(column))

    def as_given(self, column: str) -> Iterator[list[bytes]]:
        """The lines before redaction, which are what is scored."""
        for chunk, lines in enumerate(self.lines(column)):
            start = self.start(chunk)
            for row in self.redacted_rows(column, chunk):
                lines[row] = zstandard.decompress(self._unredacted[column][start + row])
            yield lines

    def values(self, column: str) -> Iterator[list[Any]]:
        return (self.chunk(column, index) for index in range(len(self.sizes)))

    def chunk(self, column: str, index: int) -> list[Any]:
        return decode_lines(self.store.read(self._columns[column][self.start(index)]))

    def table(self) -> Table:
        columns = {column: self.digests(column) for column in self._columns}
        return Table(sizes=self.sizes, columns=columns, attachments=sorted(self._attachments))
