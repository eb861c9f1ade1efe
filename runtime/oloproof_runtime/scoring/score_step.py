"""Scores every output with one evaluator."""

from collections.abc import Iterable
from typing import Any

from oloproof_runtime.engine.calls import StepCalls
from oloproof_runtime.engine.columns import Columns
from oloproof_runtime.engine.context import Context, Needs
from oloproof_runtime.engine.workers.messages import Job
from oloproof_runtime.runs.cases import Scores, Worked, load
from oloproof_runtime.scoring.built_in import (
    NEVER_MATCH,
    NO_EXPECTED,
    NO_OUTPUT_FIELD,
    NOT_POSITIVE,
    kind_of,
    same,
    scorer_for,
)
from oloproof_runtime.scoring.confusion import confusion_of
from oloproof_runtime.scoring.judges import judge_job, judge_scores, python_job, python_scores
from oloproof_schema.canonical import decode_lines, encode_lines, join_lines
from oloproof_schema.fields import ABSENT, pluck_all
from oloproof_schema.scoring import spec as specs
from oloproof_schema.scoring.plan import ScoreStep
from oloproof_schema.table import MISSING, Score, copy_column, is_excluded, score_column


def _job(step: ScoreStep, context: Context) -> Job | None:
    if isinstance(step.evaluator, specs.PythonEvaluator):
        return python_job(step.evaluator, step, context.plan)
    return judge_job(step.evaluator, step, context.plan) if isinstance(step.evaluator, specs.RubricJudge) else None


def prepare(step: ScoreStep, context: Context) -> None:
    if job := _job(step, context):
        load(job, context)


def run(step: ScoreStep, context: Context, needs: Needs) -> Scores:
    worked, evaluator, job = Worked.from_needs(needs), step.evaluator, _job(step, context)
    columns, calls = worked.columns, StepCalls(context, step.id, job, worked.resumption) if job else None
    if calls and isinstance(evaluator, specs.RubricJudge):
        put_scores(step, columns, judge_scores(evaluator, step, calls, columns))
    elif calls:
        put_scores(step, columns, python_scores(step, calls, columns))
    elif isinstance(evaluator, specs.FieldEvaluator):
        put_scores(step, columns, enumerate(_built_in_scores(evaluator, columns)))
    confusion = (
        confusion_of(columns, evaluator) if isinstance(evaluator, specs.ExactMatch | specs.PredictiveCorrect) else None
    )
    return Scores(columns, worked.resumption, calls, confusion)


def put_scores(step: ScoreStep, columns: Columns, chunks: Iterable[tuple[int, list[Score]]]) -> None:
    """A case whose call failed is missing, or gets the worst score, unless it could never have been scored."""
    copies, fails = step.metric.copies, step.evaluator.on_execution_error == "fail"
    for chunk, scores in chunks:
        for column in (copy_column("error", copies.name), "error") if copies else ("error",):
            for row, error in enumerate(columns.chunk(column, chunk)):
                if error and scores[row] != NO_EXPECTED and not is_excluded(scores[row]):
                    scores[row] = step.metric.worst if fails else MISSING + error["kind"]
        columns.put(score_column(step.metric.name), chunk, encode_lines(scores))


def _built_in_scores(spec: specs.FieldEvaluator, columns: Columns) -> list[list[Score]]:
    score = scorer_for(spec)
    kinds: tuple[set[type], set[type]] = set(), set()
    compares = isinstance(spec, specs.ComparingEvaluator) and not (isinstance(spec, specs.Contains) and spec.value)
    path = spec.expected_path if isinstance(spec, specs.ComparingEvaluator) else None
    recall = spec if isinstance(spec, specs.PredictiveClassRate) and spec.type == "predictive_recall" else None

    def guarded(actual: Any, expected: Any, error: Any) -> Score:
        if compares and (expected is ABSENT or expected is None):
            return NO_EXPECTED
        if error or actual is ABSENT:
            # Recall does not depend on what was predicted for a negative case.
            return NOT_POSITIVE if recall and not same(expected, recall.positive) else NO_OUTPUT_FIELD
        kinds[0].add(kind_of(actual))
        kinds[1].add(kind_of(expected))
        return score(actual, expected)

    chunks = []
    for chunk in zip(columns.as_given("output"), columns.lines("expected"), columns.lines("error"), strict=True):
        # Labels repeat, so each distinct case is decoded and scored once.
        cases = list(zip(*chunk, strict=True))
        distinct = dict.fromkeys(cases)
        outputs, expected, errors = (decode_lines(join_lines(lines)) for lines in zip(*distinct, strict=True))
        scores = map(guarded, pluck_all(outputs, spec.field), pluck_all(expected, path), errors)
        chunks.append(list(map(dict(zip(distinct, scores, strict=True)).__getitem__, cases)))
    needs_equals = isinstance(spec, specs.ExactMatch | specs.PredictiveCorrect | specs.PredictiveClassRate)
    if needs_equals and kinds[0] - {type(None)} and kinds[0].isdisjoint(kinds[1]):
        return [[each if each in (NO_EXPECTED, NO_OUTPUT_FIELD) else NEVER_MATCH for each in chunk] for chunk in chunks]
    return chunks
