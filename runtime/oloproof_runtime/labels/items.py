"""This module finds the things in a run that can be labelled.

Each is named by the digest of what its labeller is shown.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from oloproof_runtime.runs.stored import Measured
from oloproof_runtime.scoring.judges import cases_to_judge
from oloproof_schema.canonical import fingerprint
from oloproof_schema.fields import pluck
from oloproof_schema.labels.plan import Subject
from oloproof_schema.metamorphic.plan import TransformStep
from oloproof_schema.scoring.plan import ScoreStep
from oloproof_schema.scoring.spec import RubricJudge
from oloproof_schema.table import copy_column, repeat_column, score_column


@dataclass(slots=True)
class Item:
    id: str
    case: str
    chunk: int
    row: int
    shown: dict[str, Any]
    """`input` and `copy` for a transform; `input`, `output` and perhaps more for an evaluator."""
    files: dict[str, str]
    score: float | None = None


def items_of(subject: Subject, run: Measured) -> Iterator[Item]:
    """Equal cases give equal ids."""
    return _pairs(subject, run) if isinstance(subject, TransformStep) else _outputs(subject, run)


def _rows(run: Measured, *columns: str) -> Iterator[tuple[int, int, tuple[Any, ...]]]:
    for chunk, values in enumerate(zip(*(run.store.chunks(run.table, name) for name in columns), strict=True)):
        yield from ((chunk, row, cells) for row, cells in enumerate(zip(*values, strict=True)))


def _pairs(step: TransformStep, run: Measured) -> Iterator[Item]:
    settings, columns = step.settings, ("id", "input", "files", copy_column("input", step.copies.name))
    for chunk, row, (case, original, files, copy) in _rows(run, *columns):
        if copy is not None:
            changed = pluck(copy, step.copies.field)
            if step.perturb.takes == "image":
                # The file's own name covers the image's bytes and the seed; its folder means nothing.
                changed = changed.rpartition("/")[2]
            item = _item_id([settings, _by_content(original, files), changed])
            yield Item(item, case, chunk, row, {"input": original, "copy": copy}, files or {})


def _outputs(step: ScoreStep, run: Measured) -> Iterator[Item]:
    scores = score_column(step.metric.name)
    scores = repeat_column(scores, 1) if step.metric.repeats > 1 else scores
    columns = ("id", "input", "output", "expected", "metadata", "files", "error", scores)
    for chunk, row, (case, given, output, expected, metadata, files, error, score) in _rows(run, *columns):
        if isinstance(step.evaluator, RubricJudge):
            (shown,) = cases_to_judge(step.evaluator, [given], [output], [expected])
        else:
            extras = {"expected": expected, "metadata": metadata}
            shown = {"input": given, "output": output} | {key: v for key, v in extras.items() if v is not None}
        if shown and not error:
            item = _item_id([step.metric.name, _by_content(shown, files)])
            yield Item(item, case, chunk, row, shown, files or {}, None if isinstance(score, str) else score)


def _item_id(content: list[Any]) -> str:
    # The prefix keeps a spreadsheet from reading it as a number.
    return f"item-{fingerprint('item', content)[:20]}"


def _by_content(value: Any, files: dict[str, str] | None) -> Any:
    """With each file's digest in place of its name."""
    if not files:
        return value
    if isinstance(value, dict):
        return {key: _by_content(item, files) for key, item in value.items()}
    if isinstance(value, list):
        return [_by_content(item, files) for item in value]
    return files.get(value, value) if isinstance(value, str) else value
