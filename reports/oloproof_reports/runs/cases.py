"""This module shows single cases of a run, put back together from its columns."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, chain, pairwise
from typing import Any

from oloproof_schema.canonical import join_lines
from oloproof_schema.cells import Cells, Lines
from oloproof_schema.privacy import public_id
from oloproof_schema.record import Evidence
from oloproof_schema.runs.record import Run
from oloproof_schema.scoring.plan import Metric
from oloproof_schema.table import PUBLIC_ID, Score, Table, is_missing, score_column


def went_wrong(score: Score, metric: Metric) -> bool:
    """Failed or missing."""
    return is_missing(score) or metric.of_cases.failed(score)


def wrong_rows(evidence: Evidence, run: Run) -> list[int]:
    rows: set[int] = set()
    for metric in run.metrics:
        scores = list(chain.from_iterable(evidence.chunks(run.table, score_column(metric.name))))
        wrong = {score for score in set(scores) if went_wrong(score, metric)}
        rows.update(row for row, score in enumerate(scores) if score in wrong)
    return sorted(rows)


@lru_cache(maxsize=12)
def _chunk(evidence: Evidence, digest: str) -> Cells:
    """Runs on one suite share its columns."""
    return evidence.cells(digest)


class CaseRows:
    """Some rows of a table, which count from its start. A column is read when it is first asked for."""

    def __init__(self, evidence: Evidence, table: Table, rows: Iterable[int]) -> None:
        self.evidence, self.table, self.rows = evidence, table, sorted(rows)
        self._read: dict[str, list[bytes]] = {}

    def cells(self, column: str) -> Lines:
        return Lines(join_lines(self.lines(column)))

    def lines(self, column: str) -> list[bytes]:
        if column in self._read:
            return self._read[column]
        lines = self._read[column] = []
        spans = pairwise(accumulate(self.table.sizes, initial=0))
        for digest, (start, stop) in zip(self.table.columns[column], spans, strict=True):
            if here := self.rows[bisect_left(self.rows, start) : bisect_left(self.rows, stop)]:
                chunk, within = _chunk(self.evidence, digest), [row - start for row in here] if start else here
                lines += map(chunk.lines.__getitem__, within) if isinstance(chunk, Lines) else chunk.take(within)
        return lines

    def public_ids(self) -> list[str]:
        if PUBLIC_ID in self.table.columns:
            return self.cells(PUBLIC_ID).values
        return list(map(public_id, self.cells("id").values, self.rows))


def read_rows(
    evidence: Evidence, table: Table, rows: Iterable[int], columns: Sequence[str]
) -> Iterator[dict[str, Any]]:
    """Some columns of some rows, in the table's order. Each has its `row`."""
    cases = CaseRows(evidence, table, rows)
    for cells in zip(cases.rows, *(cases.cells(name).values for name in columns), strict=True):
        yield dict(zip(("row", *columns), cells, strict=True))
