"""Cells are some rows of one column. They hold JSON values, as lines of text or as arrays.

Whatever the form, each row can be had as a line of JSON. Code that asks for a whole `field` keeps arrays as arrays.
"""

from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import Any, Self

from oloproof_schema.canonical import decode_lines, encode_lines, join_lines
from oloproof_schema.fields import ABSENT, pluck_all

ARRAYS = b"\0arrays\n"
"""Starts the bytes of a Frame. No JSON can."""


class Cells(Sequence[bytes]):
    @property
    @abstractmethod
    def data(self) -> bytes:
        """As it is stored and sent."""

    @property
    @abstractmethod
    def values(self) -> list[Any]: ...

    @abstractmethod
    def take(self, rows: Sequence[int]) -> Self: ...

    def bare(self) -> "Cells":
        """Without the objects that were parsed from it, which take several times the room."""
        return self.take(range(len(self)))

    @property
    def size(self) -> int:
        return len(self.data)

    @property
    def texts(self) -> bytes:
        """JSON in which each of its strings stands at least once."""
        return self.data

    @cached_property
    def lines(self) -> list[bytes]:
        return encode_lines(self.values).splitlines()

    def field(self, path: str | None) -> Sequence[Any]:
        return pluck_all(self.values, path)

    def __iter__(self) -> Iterator[bytes]:
        return iter(self.lines)

    def __getitem__(self, rows: Any) -> Any:
        return self.take(range(len(self))[rows]) if isinstance(rows, slice) else self.lines[rows]


class Lines(Cells):
    def __init__(self, data: bytes, values: list[Any] | None = None) -> None:
        self._data, self._values = data, values

    @classmethod
    def of(cls, values: list[Any]) -> Self:
        return cls(encode_lines(values), values)

    @classmethod
    def nulls(cls, count: int) -> Self:
        return cls(b"null\n" * count, [None] * count)

    @property
    def data(self) -> bytes:
        return self._data

    @property
    def values(self) -> list[Any]:
        if self._values is None:
            self._values = decode_lines(self._data)
        return self._values

    @cached_property
    def lines(self) -> list[bytes]:
        return self._data.splitlines()

    @property
    def are_null(self) -> bool:
        return self._data == b"null\n" * (len(self._data) // 5)

    def bare(self) -> Cells:
        return Lines(self._data)

    def take(self, rows: Sequence[int]) -> Self:
        return type(self)(join_lines(take(self.lines, rows)))

    def __len__(self) -> int:
        return self._data.count(b"\n") if self._values is None else len(self._values)


def cells_of(data: bytes) -> Cells:
    if not data.startswith(ARRAYS):
        return Lines(data)
    from oloproof_schema.frames import Frame

    return Frame.unpacked(data)


def are_null(cells: Cells) -> bool:
    return isinstance(cells, Lines) and cells.are_null


def data_of(lines: Sequence[bytes]) -> bytes:
    return lines.data if isinstance(lines, Cells) else join_lines(lines)


def joined_cells(parts: Sequence[Cells]) -> Cells:
    if any(isinstance(part, Lines) for part in parts):
        return Lines(b"".join(part.data if isinstance(part, Lines) else join_lines(part) for part in parts))
    from oloproof_schema.frames import Frame

    return Frame.joined([part for part in parts if isinstance(part, Frame)])


# A field's values are a list or a Vector. These functions take either, and only a Vector brings in NumPy.


def take(values: Any, rows: Any) -> Any:
    if hasattr(values, "take"):
        return values.take(rows)
    if isinstance(rows, range) and rows.step == 1:
        return values[rows.start : rows.stop]
    return [values[row] for row in (rows.tolist() if hasattr(rows, "tolist") else rows)]


def mapped(function: Callable[..., Any], *fields: Any) -> Sequence[Any]:
    """Of Vectors, each distinct row is looked at once."""
    if all(hasattr(values, "mapped") for values in fields):
        return fields[0].mapped(function, *fields[1:])  # type: ignore[no-any-return]
    return list(map(function, *fields))


def tally(values: Any) -> Counter[Any]:
    return values.tally() if hasattr(values, "tally") else Counter(values)


def blank_rows(values: Any) -> Sequence[int]:
    if hasattr(values, "blank_rows"):
        return values.blank_rows()  # type: ignore[no-any-return]
    return [row for row, value in enumerate(values) if value is None or value is ABSENT]


def rows_by_value(values: Any) -> dict[Any, Sequence[int]]:
    if hasattr(values, "rows_by_value"):
        return values.rows_by_value()  # type: ignore[no-any-return]
    from array import array

    rows = {value: array("I") for value in dict.fromkeys(values)}
    for row, value in enumerate(values):
        rows[value].append(row)
    return dict(rows)


def column_of(values: Any) -> Cells:
    if isinstance(values, list):
        return Lines.of(values)
    from oloproof_schema.frames import Frame

    return Frame({(): values})


def chained(parts: Sequence[Any]) -> Sequence[Any]:
    if parts and all(hasattr(part, "joined") for part in parts):
        return parts[0].joined(parts)  # type: ignore[no-any-return]
    return list(chain.from_iterable(parts))
