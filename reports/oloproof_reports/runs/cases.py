"""Single cases of a run, put back together from its columns."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain
from typing import Any

from oloproof_schema.privacy import public_id
from oloproof_schema.record import Evidence
from oloproof_schema.runs.record import Run
from oloproof_schema.scoring.plan import Metric
from oloproof_schema.table import MISSING, PUBLIC_ID, Score, Table, score_column


def went_wrong(score: Score, metric: Metric) -> bool:
    """Failed or missing."""
    return score.startswith(MISSING) if isinstance(score, str) else metric.of_cases.failed(score)


def wrong_rows(evidence: Evidence, run: Run) -> list[int]:
    rows: set[int] = set()
    for metric in run.metrics:
        scores = list(chain.from_iterable(evidence.chunks(run.table, score_column(metric.name))))
        wrong = {score for score in set(scores) if went_wrong(score, metric)}
        rows.update(row for row, score in enumerate(scores) if score in wrong)
    return sorted(rows)


def read_rows(
    evidence: Evidence, table: Table, rows: Iterable[int], columns: Sequence[str]
) -> Iterator[dict[str, Any]]:
    """Some columns of some rows, which count from the table's start, in the table's order. Each has its `row`.

    Asking for PUBLIC_ID gives each an `id` that may be published.
    """
    wanted = sorted(rows)
    if PUBLIC_ID in columns:
        table = table.model_copy(
            update={"columns": table.columns | {"id": table.columns.get(PUBLIC_ID, table.columns["id"])}}
        )
        for case in read_rows(evidence, table, wanted, ["id", *(name for name in columns if name != PUBLIC_ID)]):
            yield case | {"id": public_id(case["id"], case["row"])}
        return
    for chunk, (start, size) in enumerate(zip(accumulate(table.sizes, initial=0), table.sizes, strict=False)):
        if here := wanted[bisect_left(wanted, start) : bisect_left(wanted, start + size)]:
            values = [
                evidence.cells(table.columns[name][chunk]).take([row - start for row in here]).values
                for name in columns
            ]
            yield from (dict(zip(("row", *columns), cells, strict=True)) for cells in zip(here, *values, strict=True))
