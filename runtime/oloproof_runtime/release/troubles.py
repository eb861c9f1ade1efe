"""This module groups the cases that have no score by their cause, so that reports need not read their content."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice

from oloproof_runtime.runs.stored import Measured
from oloproof_schema.cells import Cells, are_null
from oloproof_schema.release.verdict import Verdict
from oloproof_schema.runs.record import ErrorGroup
from oloproof_schema.table import MISSING, PUBLIC_ID

_EXAMPLES = 3


def _public_ids(measured: Measured) -> Iterator[Cells]:
    return measured.cells(PUBLIC_ID if PUBLIC_ID in measured.table.columns else "id")


def error_groups(measured: Measured) -> list[ErrorGroup]:
    counts: Counter[tuple[str, str]] = Counter()
    examples: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for column in (name for name in measured.table.columns if re.fullmatch(r"error([@#].*)?", name)):
        if all(map(are_null, measured.cells(column))):
            continue
        for errors, ids in zip(measured.cells(column), _public_ids(measured), strict=True):
            for error, case_id in zip(errors.values, ids.values, strict=True):
                if error:
                    counts[cause := (error["kind"], error["type"])] += 1
                    if counts[cause] <= _EXAMPLES and case_id not in examples[cause]:
                        examples[cause].append(case_id)
    return [ErrorGroup(kind=k, type=t, count=n, examples=examples[k, t]) for (k, t), n in counts.most_common(50)]


def unscored_groups(measured: Measured, verdict: Verdict, failed: list[ErrorGroup]) -> list[ErrorGroup]:
    groups, kinds = [], {group.kind for group in failed}
    for each in verdict.metrics:
        if causes := {cause: count for cause, count in each.missing_causes.items() if cause not in kinds}:
            scores, ids = (
                list(measured.scores(each.metric)),
                [i for cells in _public_ids(measured) for i in cells.values],
            )
            for cause, count in causes.items():
                named = (case_id for case_id, score in zip(ids, scores, strict=True) if score == MISSING + cause)
                groups.append(
                    ErrorGroup(kind=cause, type=each.metric, count=count, examples=list(islice(named, _EXAMPLES)))
                )
    return groups
