"""Scores outputs with a user's function, in workers."""

from collections.abc import Iterator
from typing import Any

from oloproof_runtime.calling import Questions, call_chunks
from oloproof_runtime.calls.messages import Job, merge_stamps
from oloproof_runtime.calls.user_code import EVALUATOR_ARGUMENTS
from oloproof_runtime.context import Context
from oloproof_runtime.identity import digests_of
from oloproof_runtime.labelling.judge_identity import record_judge
from oloproof_schema.canonical import decode
from oloproof_schema.evidence.table import MISSING, Score, note_column
from oloproof_schema.plans.run import Metric, ScoreStep
from oloproof_schema.specs.evaluators import PythonEvaluator


def python_job(spec: PythonEvaluator, step: ScoreStep, context: Context) -> Job:
    factory = "oloproof_runtime.calls.user_code:load_evaluator"
    arguments = {"name": spec.callable}
    return Job(f"`{spec.callable}`", factory, arguments, step.concurrency, spec.timeout_s, secrets=context.plan.secrets)


def answered_cases(context: Context) -> Iterator[Questions]:
    """`[input, output, expected, metadata]` for each case that has an output."""
    for errors, *columns in zip(*map(context.table.lines, ("error", *EVALUATOR_ARGUMENTS)), strict=True):
        lines = [b"[%b,%b,%b,%b]" % parts for parts in zip(*columns, strict=True)]
        yield Questions(lines, {row: b"null" for row, error in enumerate(errors) if error != b"null"})


def python_scores(spec: PythonEvaluator, step: ScoreStep, context: Context) -> Iterator[tuple[int, list[Score]]]:
    job = python_job(spec, step, context)
    for answers in call_chunks(context, step.id, job, answered_cases(context), sum(context.table.sizes)):
        scores = [_checked(decode(line), step.metric) for line in answers.outputs]
        for row in answers.errors:
            scores[row] = MISSING + "evaluator_error"
        context.table.put(note_column(step.metric.name), answers.chunk, answers.error_lines())
        yield answers.chunk, scores
    context.outcomes[step.id] = context.caller(job).files
    if step.labels:
        stamps = dict(context.resumption.files[step.id]) if context.resumption else {}
        merge_stamps(stamps, context.caller(job).files)
        # The images that it opened are the suite's, not its own.
        named = {
            digest
            for chunk in context.table.values("files")
            for files in filter(None, chunk)
            for digest in files.values()
        }
        own = {name: digest for name, digest in digests_of(context.root, stamps).items() if digest not in named}
        record_judge(step, context.table, own)


def _checked(value: Any, metric: Metric) -> Score:
    if not isinstance(value, int | float):
        return MISSING + "not_a_score"
    if metric.kind == "rate":
        return int(value) if value in (0, 1) else MISSING + "score_out_of_range"
    return float(value) if metric.low <= value <= metric.high else MISSING + "score_out_of_range"
