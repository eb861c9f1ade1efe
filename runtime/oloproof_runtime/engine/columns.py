"""Columns are a table of cases in the making: a step joins those that it needs, and adds its own."""

from collections.abc import Iterator
from typing import Any

from oloproof_runtime.engine.store import Store
from oloproof_schema.canonical import decode_lines
from oloproof_schema.table import Table


class Columns:
    def __init__(self, store: Store, *parts: "Columns") -> None:
        self.store = store
        self.sizes: list[int] = parts[0].sizes if parts else []
        self._columns: dict[str, dict[int, str]] = {name: c for part in parts for name, c in part._columns.items()}
        self._attachments: set[str] = {digest for part in parts for digest in part._attachments}

    def put(self, column: str, chunk: int, lines: bytes) -> None:
        """Chunks may come in any order."""
        self._columns.setdefault(column, {})[chunk] = self.store.put(lines)

    def attach(self, data: bytes) -> str:
        digest = self.store.put(data)
        self._attachments.add(digest)
        return digest

    def digests(self, column: str) -> list[str]:
        return [self._columns[column][chunk] for chunk in range(len(self.sizes))]

    def lines(self, column: str) -> Iterator[list[bytes]]:
        """Each chunk's values, still encoded."""
        return (self.store.read(digest).splitlines() for digest in self.digests(column))

    def values(self, column: str) -> Iterator[list[Any]]:
        return (self.chunk(column, index) for index in range(len(self.sizes)))

    def chunk(self, column: str, index: int) -> list[Any]:
        return decode_lines(self.store.read(self._columns[column][index]))

    def table(self) -> Table:
        columns = {column: self.digests(column) for column in self._columns}
        return Table(sizes=self.sizes, columns=columns, attachments=sorted(self._attachments))
