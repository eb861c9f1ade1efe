"""Duplicates are cases with the same input and expected value. They are less evidence than their number suggests."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from oloproof_schema.cells import Cells, Lines, are_null

CASE_COLUMNS = ("input", "expected", "files")
"""What makes a case the case that it is, whatever its id."""


def case_keys(chunks: Iterable[Sequence[Cells]]) -> Iterator[int]:
    """Each chunk has the cells of CASE_COLUMNS."""
    for chunk in chunks:
        yield from map(hash, zip(*chunk, strict=True))


class Duplicates:
    """Takes a suite's chunks in order."""

    def __init__(self) -> None:
        self._keys: list[int] = []
        self._marks: list[Any] = []

    def add(self, chunk: Sequence[Cells]) -> None:
        if isinstance(chunk[0], Lines):
            self._keys += case_keys([chunk])
            return
        from oloproof_schema.frames import Frame
        from oloproof_schema.vectors import Vector

        def marks(cells: Cells) -> Vector:
            if isinstance(cells, Frame):
                return Vector(cells.marks())
            return Vector.filled(None, len(cells)) if are_null(cells) else Vector.of(cells.values)

        self._marks.append(
            Frame({(name,): marks(cells) for name, cells in zip(CASE_COLUMNS, chunk, strict=True)}).marks()
        )

    def first_copies(self) -> list[int] | None:
        """For each case, the row of the first like it. None if all differ."""
        keys = self._keys
        if self._marks:
            import numpy as np

            ordered = np.sort(marks := np.concatenate(self._marks))
            keys = marks.tolist() if (ordered[1:] == ordered[:-1]).any() else []
        if len(set(keys)) == len(keys):
            return None
        first: dict[int, int] = {}
        return [first.setdefault(key, row) for row, key in enumerate(keys)]
