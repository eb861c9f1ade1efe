"""Scores every output with one evaluator."""

from collections.abc import Iterator
from typing import Any

from oloproof_runtime.context import Context
from oloproof_runtime.evaluators import NO_EXPECTED, NO_OUTPUT_FIELD, NOT_POSITIVE, same, scorer_for
from oloproof_runtime.python_evaluator import python_job, python_scores
from oloproof_schema.canonical import encode_lines
from oloproof_schema.evidence.table import MISSING, Score, score_column
from oloproof_schema.fields import ABSENT, pluck_all
from oloproof_schema.plans.run import ScoreStep
from oloproof_schema.specs.evaluators import (
    ComparingEvaluator,
    Contains,
    FieldEvaluator,
    PredictiveClassRate,
    PythonEvaluator,
)


def prepare(step: ScoreStep, context: Context) -> None:
    if isinstance(step.evaluator, PythonEvaluator):
        context.caller(python_job(step.evaluator, step, context))


def run(step: ScoreStep, context: Context) -> None:
    evaluator = step.evaluator
    if isinstance(evaluator, PythonEvaluator):
        chunks = python_scores(evaluator, step, context)
    else:
        chunks = enumerate(_built_in_scores(evaluator, context))
    for chunk, scores in chunks:
        for row, error in enumerate(context.table.chunk("error", chunk)):
            if error and scores[row] not in (NOT_POSITIVE, NO_EXPECTED):
                scores[row] = score_without_output(step, error["kind"])
        context.table.put(score_column(step.metric.name), chunk, encode_lines(scores))


def score_without_output(step: ScoreStep, cause: str) -> Score:
    if step.evaluator.on_execution_error == "missing":
        return MISSING + cause
    worst = step.metric.high if step.metric.lower_is_better else step.metric.low
    return int(worst) if step.metric.kind == "rate" else worst


def _built_in_scores(spec: FieldEvaluator, context: Context) -> Iterator[list[Score]]:
    score = scorer_for(spec)
    compares = isinstance(spec, ComparingEvaluator) and not (isinstance(spec, Contains) and spec.value)
    path = spec.expected_path if isinstance(spec, ComparingEvaluator) else None
    recall = spec if isinstance(spec, PredictiveClassRate) and spec.type == "predictive_recall" else None

    def guarded(actual: Any, expected: Any, error: Any) -> Score:
        if compares and (expected is ABSENT or expected is None):
            return NO_EXPECTED
        if error or actual is ABSENT:
            # Recall does not depend on what was predicted for a negative case.
            return NOT_POSITIVE if recall and not same(expected, recall.positive) else NO_OUTPUT_FIELD
        return score(actual, expected)

    for outputs, expected, errors in zip(*map(context.table.values, ("output", "expected", "error")), strict=True):
        yield list(map(guarded, pluck_all(outputs, spec.field), pluck_all(expected, path), errors))
