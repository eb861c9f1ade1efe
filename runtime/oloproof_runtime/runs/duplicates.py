"""Duplicates are cases with the same input and expected value. They are less evidence than their number suggests."""

from collections.abc import Iterable, Iterator

CASE_COLUMNS = ("input", "expected", "files")
"""What makes a case the case that it is, whatever its id."""


def case_keys(chunks: Iterable[tuple[bytes, ...]]) -> Iterator[int]:
    """Each chunk has the lines of CASE_COLUMNS."""
    for chunk in chunks:
        yield from map(hash, zip(*map(bytes.splitlines, chunk), strict=True))


def first_copies(chunks: Iterable[tuple[bytes, ...]]) -> list[int]:
    first: dict[int, int] = {}
    return [first.setdefault(key, row) for row, key in enumerate(case_keys(chunks))]
