"""Single cases of a run, put back together from its columns."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any

from oloproof_schema.canonical import decode, decode_lines
from oloproof_schema.evidence.record import Evidence
from oloproof_schema.evidence.run import Run
from oloproof_schema.evidence.table import MISSING, Score, Table, score_column
from oloproof_schema.plans.run import Metric


def went_wrong(score: Score, metric: Metric) -> bool:
    """Failed or missing. A mean has no failures."""
    if isinstance(score, str):
        return score.startswith(MISSING)
    return metric.kind == "rate" and score == metric.lower_is_better


def wrong_rows(evidence: Evidence, run: Run, chunk: int) -> list[int]:
    rows: set[int] = set()
    for metric in run.metrics:
        scores = decode_lines(evidence.read(run.table.columns[score_column(metric.name)][chunk]))
        wrong = {score for score in set(scores) if went_wrong(score, metric)}
        rows.update(row for row, score in enumerate(scores) if score in wrong)
    return sorted(rows)


def read_cases(evidence: Evidence, run: Run, choose: Callable[[int], list[int]]) -> Iterator[dict[str, Any]]:
    """The rows that `choose` picks from each chunk, each as a mapping of its columns."""
    for chunk in range(len(run.table.sizes)):
        if rows := choose(chunk):
            columns = {name: evidence.read(chunks[chunk]).splitlines() for name, chunks in run.table.columns.items()}
            yield from ({name: decode(lines[row]) for name, lines in columns.items()} for row in rows)


def read_rows(
    evidence: Evidence, table: Table, rows: Iterable[int], columns: Sequence[str]
) -> Iterator[dict[str, Any]]:
    """Some columns of some rows, which count from the table's start, in the table's order. Each has its `row`."""
    wanted = sorted(rows)
    for chunk, (start, size) in enumerate(zip(accumulate(table.sizes, initial=0), table.sizes, strict=False)):
        if here := wanted[bisect_left(wanted, start) : bisect_left(wanted, start + size)]:
            lines = (evidence.read(table.columns[name][chunk]).splitlines() for name in columns)
            values = [decode_lines(b"\n".join([column[row - start] for row in here])) for column in lines]
            yield from (dict(zip(("row", *columns), cells, strict=True)) for cells in zip(here, *values, strict=True))
