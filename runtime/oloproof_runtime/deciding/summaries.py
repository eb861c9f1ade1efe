"""What reports say of a run without reading its content: errors by cause, and confusion matrices."""

from collections import Counter, defaultdict

from oloproof_runtime.store.store import Store
from oloproof_schema.canonical import decode_lines, join_lines
from oloproof_schema.evidence.run import Confusion, ErrorGroup
from oloproof_schema.evidence.table import Table, score_column
from oloproof_schema.plans.run import RunPlan, ScoreStep
from oloproof_schema.slices import slice_values
from oloproof_schema.specs.evaluators import ComparingEvaluator

_MOST_LABELS = 20
_LONGEST_LABEL = 40
_CASES_PER_LABEL = 5
"""With fewer, the expected values are answers and not classes, and a public page must not show them."""


def error_groups(store: Store, table: Table) -> list[ErrorGroup]:
    counts: Counter[tuple[str, str]] = Counter()
    examples: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for column in (name for name in table.columns if name.partition("@")[0] == "error"):
        for errors, id_chunk in zip(store.chunks(table, column), table.columns["id"], strict=True):
            for error, case_id in zip(errors, decode_lines(store.read(id_chunk)), strict=True) if any(errors) else ():
                if error:
                    cause = error["kind"], error["type"]
                    counts[cause] += 1
                    if counts[cause] <= 3 and case_id not in examples[cause]:
                        examples[cause].append(case_id)
    return [ErrorGroup(kind=k, type=t, count=n, examples=examples[k, t]) for (k, t), n in counts.most_common(50)]


def confusions(store: Store, table: Table, plan: RunPlan) -> list[Confusion]:
    matrices = [
        _confusion(store, table, step.evaluator)
        for step in plan.steps_of(ScoreStep)
        if isinstance(step.evaluator, ComparingEvaluator)
        and step.evaluator.type in ("exact_match", "predictive_correct")
    ]
    return [matrix for matrix in matrices if matrix]


def _confusion(store: Store, table: Table, spec: ComparingEvaluator) -> Confusion | None:
    pairs: Counter[tuple[str, str | None]] = Counter()
    labels: list[str] = []
    for digests in zip(
        *(table.columns[name] for name in ("expected", "output", score_column(spec.criterion))), strict=True
    ):
        # Labels repeat, so each distinct case is decoded once.
        distinct = Counter(zip(*(store.read(digest).splitlines() for digest in digests), strict=True))
        expected, outputs, scores = (decode_lines(join_lines(lines)) for lines in zip(*distinct, strict=True))
        truths, predictions = slice_values(expected, spec.expected_path), slice_values(outputs, spec.field)
        for truth, predicted, score, count in zip(truths, predictions, scores, distinct.values(), strict=True):
            if not isinstance(score, str):
                # "1" for 1 is wrong, and must not land on the diagonal.
                pairs[str(truth), truth if score else None if predicted == truth else predicted] += count
        labels = sorted({truth for truth, _ in pairs}, key=lambda label: (label.isdecimal() and len(label), label))
        if len(labels) > _MOST_LABELS or any(len(label) > _LONGEST_LABEL for label in labels):
            return None
    if len(labels) < 2 or pairs.total() < _CASES_PER_LABEL * len(labels):
        return None
    counts = [[0] * (len(labels) + 1) for _ in labels]
    for (truth, predicted), count in pairs.items():
        counts[labels.index(truth)][labels.index(predicted) if predicted in labels else -1] += count
    return Confusion(metric=spec.criterion, labels=labels, counts=counts)
