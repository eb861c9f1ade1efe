"""This module turns one chunk's inputs into their copies, a field at a time."""

from functools import cached_property
from typing import Any

from oloproof_runtime.metamorphic.draws import Seeds, case_seeds
from oloproof_schema.canonical import decode_lines, encode_lines, join_lines
from oloproof_schema.fields import ABSENT, pluck, pluck_all


class Inputs:
    def __init__(self, ids: list[bytes], lines: list[bytes]) -> None:
        self._ids, self._lines = ids, lines
        self._values = decode_lines(join_lines(lines))

    @cached_property
    def seeds(self) -> Seeds:
        return case_seeds(self._ids, self._lines)

    def field(self, path: str | None) -> list[Any]:
        """With None where a case lacks it."""
        return [None if value is ABSENT else value for value in pluck_all(self._values, path)]

    def replace(self, path: str | None, values: list[Any]) -> None:
        """None leaves a case as it is. Use ABSENT to write null."""
        head, _, key = (path or "").rpartition(".")
        for row, (parent, value) in enumerate(zip(pluck_all(self._values, head), values, strict=True)):
            if value is None:
                continue
            value = None if value is ABSENT else value
            if not path:
                self._values[row] = value
            elif type(parent) is dict and key in parent:
                parent[key] = value
            else:
                _put(self._values[row], path, value)

    def copies(self) -> bytes:
        """Encoded, with null for each one that is the same as its case."""
        pairs = zip(encode_lines(self._values).splitlines(), self._lines, strict=True)
        return join_lines([b"null" if copy == original else copy for copy, original in pairs])


def _put(whole: Any, path: str, value: Any) -> None:
    """For a path that `pluck` finds through a list, or through a key with dots in it."""
    for dot in (-1, *(index for index, letter in enumerate(path) if letter == ".")):
        parent, key = pluck(whole, path[: max(dot, 0)]), path[dot + 1 :]
        if isinstance(parent, dict) and key in parent:
            parent[key] = value
            return
        if isinstance(parent, list) and "." not in key:
            parent[int(key)] = value
            return
