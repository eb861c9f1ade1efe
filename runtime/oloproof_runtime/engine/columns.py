"""Columns are a table of cases in the making: a step joins those that it needs, and adds its own."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any

import zstandard

from oloproof_runtime.engine.store import Packed, Store
from oloproof_schema.canonical import join_lines
from oloproof_schema.cells import Cells, Lines, data_of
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
                cells, start = store.cells(digest), first
                while start < first + len(cells):
                    chunks[start] = store.put(cells[start - first : spans[start] - first].data)
                    start = spans[start]

    def start(self, chunk: int) -> int:
        return sum(self.sizes[:chunk])

    def put(self, column: str, chunk: int, lines: bytes | Packed) -> None:
        """Chunks may come in any order."""
        self._columns.setdefault(column, {})[self.start(chunk)] = self.store.put(lines)

    def put_pieces(self, column: str, chunk: int, pieces: Iterable[Sequence[bytes]]) -> None:
        """For a chunk that may be too large to hold. Only the steps that come after can read it."""
        start = self.start(chunk)
        for lines in pieces:
            self._columns.setdefault(column, {})[start] = self.store.put(data_of(lines))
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

    def cells(self, column: str) -> Iterator[Cells]:
        return map(self.store.cells, self.digests(column))

    def as_given(self, column: str) -> Iterator[Cells]:
        """The cells before redaction, which are what is scored."""
        for chunk, cells in enumerate(self.cells(column)):
            start, rows = self.start(chunk), self.redacted_rows(column, chunk)
            for row in rows:
                cells.lines[row] = zstandard.decompress(self._unredacted[column][start + row])
            yield Lines(join_lines(cells.lines)) if rows else cells

    def values(self, column: str) -> Iterator[list[Any]]:
        return (cells.values for cells in self.cells(column))

    def chunk(self, column: str, index: int) -> Cells:
        return self.store.cells(self._columns[column][self.start(index)])

    def __contains__(self, column: str) -> bool:
        return column in self._columns

    def renamed(self, names: dict[str, str]) -> "Columns":
        """A copy in which each of these names means the column that it maps to."""
        copy = Columns(self.store, self)
        for name, source in names.items():
            copy._columns[name], copy._unredacted[name] = self._columns[source], self._unredacted.get(source, {})
        return copy

    def adopt(self, other: "Columns", names: dict[str, str]) -> None:
        self._columns |= {name: other._columns[source] for name, source in names.items()}

    def added_to(self, other: "Columns") -> list[str]:
        return [name for name in self._columns if name not in other]

    def table(self) -> Table:
        columns = {column: self.digests(column) for column in self._columns}
        return Table(sizes=self.sizes, columns=columns, attachments=sorted(self._attachments))
