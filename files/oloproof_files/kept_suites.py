"""This module spares a command that compiles and then runs from parsing its suite twice."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from oloproof_files.source import Rows
from oloproof_files.suite import Cases, Suite
from oloproof_schema.runs.suite import DatasetSpec

_MOST_BYTES = 150_000_000
_kept: ContextVar[list[tuple[Suite, list[Cases]]] | None] = ContextVar("kept_suites", default=None)


@contextmanager
def keeping_suites() -> Iterator[None]:
    token = _kept.set([])
    try:
        yield
    finally:
        _kept.reset(token)


def is_kept(dataset: DatasetSpec, root: Path) -> bool:
    return any((suite.dataset, suite.media.root) == (dataset, root) for suite, _ in _kept.get() or ())


def read_suite(dataset: DatasetSpec, root: Path) -> tuple[Suite, Iterator[Cases]]:
    if is_kept(dataset, root):
        ((suite, blocks),) = _kept.get() or []
        return suite, map(_bare, blocks)
    return (suite := Suite(dataset, root)), _read_and_keep(suite)


def _bare(cases: Cases) -> Cases:
    return Cases({name: each.bare() for name, each in cases.cells.items()}, Rows([], cases.rows.numbers), cases.has_ids)


def _read_and_keep(suite: Suite) -> Iterator[Cases]:
    kept, size = _kept.get(), 0
    blocks: list[Cases] | None = None if kept is None or kept else []
    for cases in suite:
        size += sum(cells.size for cells in cases.cells.values())
        if blocks is not None and size <= _MOST_BYTES:
            blocks.append(_bare(cases))
        else:
            blocks = None
        yield cases
    if kept is not None and blocks:
        kept.append((suite, blocks))
