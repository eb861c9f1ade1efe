"""Scores every output with one evaluator."""

from collections.abc import Iterator
from typing import Any

from oloproof_runtime.context import Context
from oloproof_runtime.scoring.built_in import NO_EXPECTED, NO_OUTPUT_FIELD, NOT_POSITIVE, same, scorer_for
from oloproof_runtime.scoring.python_evaluator import python_job, python_scores
from oloproof_runtime.scoring.relations import UNCHANGED, relation_scores
from oloproof_runtime.scoring.rubric_judge import judge_job, judge_scores
from oloproof_schema.canonical import decode_lines, encode_lines, join_lines
from oloproof_schema.evidence.table import MISSING, Score, copy_column, score_column
from oloproof_schema.fields import ABSENT, pluck_all
from oloproof_schema.plans.run import Copies, Metric, RunPlan, ScoreStep
from oloproof_schema.specs.evaluators import (
    ComparingEvaluator,
    Contains,
    FieldEvaluator,
    MetamorphicRelation,
    PredictiveClassRate,
    PythonEvaluator,
    RubricJudge,
)


def prepare(step: ScoreStep, context: Context) -> None:
    if isinstance(step.evaluator, PythonEvaluator):
        context.caller(python_job(step.evaluator, step, context))
    elif isinstance(step.evaluator, RubricJudge):
        context.caller(judge_job(step.evaluator, step, context))


def run(step: ScoreStep, context: Context) -> None:
    chunks: Iterator[tuple[int, list[Score]]]
    evaluator, copies = step.evaluator, step.metric.copies
    if isinstance(evaluator, PythonEvaluator):
        chunks = python_scores(evaluator, step, context)
    elif isinstance(evaluator, RubricJudge):
        chunks = judge_scores(evaluator, step, context)
    elif isinstance(evaluator, MetamorphicRelation):
        assert copies
        chunks = enumerate(relation_scores(evaluator, copies.name, context))
    else:
        chunks = enumerate(_built_in_scores(evaluator, context))
    for chunk, scores in chunks:
        for column in (copy_column("error", copies.name), "error") if copies else ("error",):
            for row, error in enumerate(context.table.chunk(column, chunk)):
                if error and scores[row] not in (NOT_POSITIVE, NO_EXPECTED, UNCHANGED):
                    scores[row] = score_without_output(step, error["kind"])
        context.table.put(score_column(step.metric.name), chunk, encode_lines(scores))
    if copies:
        _illustrate(step.metric, copies, context)


def _illustrate(metric: Metric, copies: Copies, context: Context) -> None:
    """Which pairs of images are worth keeping is known once the last relation on them is scored."""
    plan = context.plan
    assert isinstance(plan, RunPlan)
    transform = plan.transforms[copies.name]
    if transform.perturb.takes == "image" and metric == [each for each in plan.metrics if each.copies == copies][-1]:
        from oloproof_runtime.transforms.thumbnails import store_thumbnails

        store_thumbnails(transform, plan, context)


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

    for columns in zip(*map(context.table.lines, ("output", "expected", "error")), strict=True):
        # Labels repeat, so each distinct case is decoded and scored once.
        cases = list(zip(*columns, strict=True))
        distinct = dict.fromkeys(cases)
        outputs, expected, errors = (decode_lines(join_lines(lines)) for lines in zip(*distinct, strict=True))
        scores = map(guarded, pluck_all(outputs, spec.field), pluck_all(expected, path), errors)
        yield list(map(dict(zip(distinct, scores, strict=True)).__getitem__, cases))
