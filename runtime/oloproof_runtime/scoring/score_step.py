"""The score step scores every output with one evaluator."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from importlib import import_module
from math import fsum
from typing import Any

from oloproof_runtime.engine.calls import StepCalls
from oloproof_runtime.engine.columns import Columns
from oloproof_runtime.engine.context import Context, Needs
from oloproof_runtime.engine.workers.messages import Job
from oloproof_runtime.runs.cases import Scores, Worked, load
from oloproof_runtime.scoring.built_in import NO_EXPECTED, case_scores
from oloproof_runtime.scoring.confusion import confusion_of
from oloproof_runtime.scoring.judges import judge_job, judge_scores, python_job, python_scores
from oloproof_runtime.scoring.samples import function_job
from oloproof_schema.canonical import encode_lines
from oloproof_schema.cells import are_null, column_of
from oloproof_schema.runs.plan import CallStep, RunPlan
from oloproof_schema.scoring import spec as specs
from oloproof_schema.scoring.plan import ScoreStep
from oloproof_schema.table import MISSING, Score, copy_column, is_excluded, repeat_column, score_column
from oloproof_stats.estimators import estimator_for

_ON_ARRAYS = (specs.ProbabilityMetric, specs.RegressionMetric, specs.PythonMetric, specs.CostMetric)


def _job(step: ScoreStep, context: Context) -> Job | None:
    if isinstance(step.evaluator, specs.PythonEvaluator):
        return python_job(step.evaluator, step, context.plan)
    if isinstance(step.evaluator, specs.PythonMetric):
        return function_job(step, f"`{step.evaluator.callable}`")
    return judge_job(step.evaluator, step, context.plan) if isinstance(step.evaluator, specs.RubricJudge) else None


def prepare(step: ScoreStep, context: Context) -> None:
    if step.metric.kind == "weighted":
        # Now, while the model is still loading.
        import_module("oloproof_runtime.scoring.array_scores")
        estimator_for(step.metric, 0.95)
    if job := _job(step, context):
        load(job, context)


def run(step: ScoreStep, context: Context, needs: Needs) -> Scores:
    worked, score = Worked.from_needs(needs), score_column(step.metric.name)
    if step.metric.repeats == 1:
        return _score(step, step.id, worked, context)
    each: list[Scores] = []
    for repeat in range(1, step.metric.repeats + 1):
        view = worked.columns.renamed({name: repeat_column(name, repeat) for name in ("output", "error")})
        each.append(_score(step, f"{step.id}#{repeat}", Worked(view, worked.resumption), context))
    first = each[0].columns
    worked.columns.adopt(first, {name: name for name in first.added_to(worked.columns)})
    for repeat, found in enumerate(each, 1):
        worked.columns.adopt(found.columns, {repeat_column(score, repeat): score})
        if each[0].calls and found.calls and repeat > 1:
            each[0].calls.usage += found.calls.usage
    for chunk, repeats in enumerate(zip(*(found.columns.values(score) for found in each), strict=True)):
        worked.columns.put(score, chunk, encode_lines(list(map(_mean, *repeats))))
    return replace(each[0], columns=worked.columns)


def _mean(*scores: Any) -> Score:
    return next((score for score in scores if isinstance(score, str)), None) or fsum(scores) / len(scores)


def _score(step: ScoreStep, name: str, worked: Worked, context: Context) -> Scores:
    spec, columns, job = step.evaluator, worked.columns, _job(step, context)
    found = Scores(columns, worked.resumption, StepCalls(context, name, job, worked.resumption) if job else None)
    if isinstance(spec, _ON_ARRAYS) or step.metric.kind == "weighted":
        from oloproof_runtime.scoring.array_scores import array_scores

        put_scores(step, columns, array_scores(step, context.plan_as(RunPlan), found))
    elif found.calls and isinstance(spec, specs.RubricJudge):
        put_scores(step, columns, judge_scores(spec, step, found.calls, columns))
    elif found.calls:
        put_scores(step, columns, python_scores(step, found.calls, columns))
    elif isinstance(spec, specs.FieldEvaluator):
        wants_json = any(c.system.chat and c.system.chat.output == "json" for c in context.plan.steps_of(CallStep))
        put_scores(step, columns, enumerate(case_scores(spec, columns, wants_json)))
    if isinstance(spec, specs.ExactMatch | specs.Accuracy):
        found.confusion = confusion_of(columns, spec)
    return found


def put_scores(step: ScoreStep, columns: Columns, chunks: Iterable[tuple[int, Sequence[Score]]]) -> None:
    """A case whose call failed is missing, or gets the worst score, unless it could never have been scored."""
    copies, fails = step.metric.copies, step.evaluator.on_execution_error == "fail"
    for chunk, scores in chunks:
        for column in (copy_column("error", copies.name), "error") if copies else ("error",):
            if not are_null(errors := columns.chunk(column, chunk)):
                scores = list(scores)
                for row, error in enumerate(errors.values):
                    if error and scores[row] != NO_EXPECTED and not is_excluded(scores[row]):
                        scores[row] = step.metric.worst if fails else MISSING + error["kind"]
        columns.put(score_column(step.metric.name), chunk, column_of(scores).data)
