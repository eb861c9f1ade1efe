"""A spool keeps large outputs on disk while they wait, so that memory is bounded by bytes and not by cases."""

import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from tempfile import TemporaryFile
from typing import IO

Held = bytes | tuple[int, int]
"""A line, or its length and place in the spool."""

_SMALL_BYTES = 500
_IN_MEMORY_BYTES = 16_000_000


class Spool:
    def __init__(self) -> None:
        self._taken = self._end = 0

    @cached_property
    def _file(self) -> IO[bytes]:
        return TemporaryFile()

    def hold(self, lines: list[bytes]) -> list[Held]:
        size, held = sum(map(len, lines)), list[Held]()
        self._taken += size
        if size < _SMALL_BYTES * len(lines) or self._taken < _IN_MEMORY_BYTES:
            return [*lines]
        for line in lines:
            held.append((len(line), self._end))
            self._end += self._file.write(line)
        self._file.flush()
        return held

    def lines(self, held: Iterable[Held]) -> Iterator[bytes]:
        return (each if isinstance(each, bytes) else os.pread(self._file.fileno(), *each) for each in held)

    def pieces(self, held: list[Held], most_bytes: int) -> Iterator[list[bytes]]:
        """The lines, in runs of about that many bytes."""
        if not self._end and sum(map(len, held)) <= most_bytes:
            yield held  # type: ignore[misc]
            return
        piece, size = [], 0
        for line in self.lines(held):
            piece.append(line)
            if (size := size + len(line)) >= most_bytes:
                yield piece
                piece, size = [], 0
        if piece:
            yield piece

    def close(self) -> None:
        if self._end:
            self._file.close()
