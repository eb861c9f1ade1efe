"""A confusion matrix counts each expected label against each predicted one."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from oloproof_runtime.engine.columns import Columns
from oloproof_schema.canonical import join_lines
from oloproof_schema.cells import Cells, Lines, mapped, tally
from oloproof_schema.privacy import FEWEST_SHARING
from oloproof_schema.runs.record import Confusion
from oloproof_schema.scoring.spec import ComparingEvaluator
from oloproof_schema.slices import slice_value
from oloproof_schema.table import Score, score_column

_MOST_LABELS = 20
_LONGEST_LABEL = 40


def confusion_of(columns: Columns, spec: ComparingEvaluator) -> Confusion | None:
    pairs: Counter[tuple[str, str | None]] = Counter()
    labels: list[str] = []
    for expected, outputs, scores in zip(
        *map(columns.cells, ("expected", "output", score_column(spec.criterion))), strict=True
    ):
        for (truth, predicted, score), count in _distinct(expected, outputs, scores, spec).items():
            if not isinstance(score, str):
                pairs[Confusion.cell_of(truth, predicted, bool(score))] += count
        labels = sorted({truth for truth, _ in pairs}, key=lambda label: (label.isdecimal() and len(label), label))
        if len(labels) > _MOST_LABELS or any(len(label) > _LONGEST_LABEL for label in labels):
            return None
    # With so few cases each, the expected values are answers and not classes.
    if len(labels) < 2 or pairs.total() < FEWEST_SHARING * len(labels):
        return None
    counts = [[0] * (len(labels) + 1) for _ in labels]
    for (truth, predicted), count in pairs.items():
        counts[labels.index(truth)][labels.index(predicted) if predicted in labels else -1] += count
    return Confusion(metric=spec.criterion, labels=labels, counts=counts).public


def _distinct(expected: Cells, outputs: Cells, scores: Cells, spec: ComparingEvaluator) -> Counter[Any]:
    def named(truth: Any, predicted: Any, score: Score) -> tuple[Any, ...]:
        return slice_value(truth), slice_value(predicted), score

    def cases(expected: Cells, outputs: Cells, scores: Cells) -> Sequence[Any]:
        return mapped(named, expected.field(spec.expected_path), outputs.field(spec.output_path), scores.field(None))

    if not isinstance(outputs, Lines):
        return tally(cases(expected, outputs, scores))
    # Labels repeat, so each distinct case is decoded once.
    lines, counts = Counter(zip(expected, outputs, scores, strict=True)), Counter[Any]()
    for case, count in zip(
        cases(*(Lines(join_lines(c)) for c in zip(*lines, strict=True))), lines.values(), strict=True
    ):
        counts[case] += count
    return counts
