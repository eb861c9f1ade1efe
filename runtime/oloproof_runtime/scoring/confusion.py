"""A confusion matrix counts each expected label against each predicted one."""

from collections import Counter

from oloproof_runtime.engine.columns import Columns
from oloproof_schema.canonical import decode_lines, join_lines
from oloproof_schema.fields import slice_values
from oloproof_schema.privacy import FEWEST_SHARING
from oloproof_schema.runs.record import Confusion
from oloproof_schema.scoring.spec import ComparingEvaluator
from oloproof_schema.table import score_column

_MOST_LABELS = 20
_LONGEST_LABEL = 40


def confusion_of(columns: Columns, spec: ComparingEvaluator) -> Confusion | None:
    pairs: Counter[tuple[str, str | None]] = Counter()
    labels: list[str] = []
    for chunk in zip(*map(columns.lines, ("expected", "output", score_column(spec.criterion))), strict=True):
        # Labels repeat, so each distinct case is decoded once.
        distinct = Counter(zip(*chunk, strict=True))
        expected, outputs, scores = (decode_lines(join_lines(lines)) for lines in zip(*distinct, strict=True))
        truths, predictions = slice_values(expected, spec.expected_path), slice_values(outputs, spec.field)
        for truth, predicted, score, count in zip(truths, predictions, scores, distinct.values(), strict=True):
            if not isinstance(score, str):
                # "1" for 1 is wrong, and must not land on the diagonal.
                pairs[str(truth), truth if score else None if predicted == truth else predicted] += count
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
