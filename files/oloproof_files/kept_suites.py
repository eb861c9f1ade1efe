"""Spares a command that compiles and then runs from parsing its suite twice."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from oloproof_files.suite import Cases, Suite

EncodedCases = dict[str, bytes]

_MOST_BYTES = 150_000_000
_kept: ContextVar[dict[str, list[EncodedCases]] | None] = ContextVar("kept_suites", default=None)


@contextmanager
def keeping_suites() -> Iterator[None]:
    token = _kept.set({})
    try:
        yield
    finally:
        _kept.reset(token)


def read_and_keep(suite: Suite) -> Iterator[Cases]:
    kept, size = _kept.get(), 0
    blocks: list[EncodedCases] | None = None if kept is None or kept else []
    for cases in suite:
        size += sum(map(len, cases.encoded.values()))
        if blocks is not None and size <= _MOST_BYTES:
            blocks.append(cases.encoded)
        else:
            blocks = None
        yield cases
    if kept is not None and blocks:
        kept[suite.digest] = blocks


def kept_blocks(digest: str) -> list[EncodedCases] | None:
    return (_kept.get() or {}).get(digest)
