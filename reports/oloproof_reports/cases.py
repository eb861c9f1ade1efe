"""Single cases of a run, put back together from its columns."""

from collections.abc import Callable, Iterator
from typing import Any

from oloproof_schema.canonical import decode, decode_lines
from oloproof_schema.evidence.record import Evidence
from oloproof_schema.evidence.run import Run
from oloproof_schema.evidence.table import MISSING, Score, score_column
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
