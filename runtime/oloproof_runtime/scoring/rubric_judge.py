"""Scores outputs by asking a chat model."""

from collections.abc import Iterator
from typing import Any

from oloproof_runtime.calling import Questions, call_chunks
from oloproof_runtime.calls.jobs import NO_OUTER_TIMEOUT_S
from oloproof_runtime.calls.messages import Job
from oloproof_runtime.context import Context
from oloproof_runtime.labelling.judge_identity import record_judge
from oloproof_runtime.scoring.built_in import NO_OUTPUT_FIELD
from oloproof_schema.canonical import decode, encode, encode_lines
from oloproof_schema.evidence.table import MISSING, Score, note_column
from oloproof_schema.fields import ABSENT, pluck_all
from oloproof_schema.plans.run import ScoreStep
from oloproof_schema.specs.evaluators import RubricJudge


def judge_job(spec: RubricJudge, step: ScoreStep, context: Context) -> Job:
    factory, arguments = "oloproof_runtime.calls.judge:load", {"spec": spec.plain(), "rubric": step.rubric}
    name = f"the judge `{spec.criterion}`"
    return Job(name, factory, arguments, step.concurrency, NO_OUTER_TIMEOUT_S, secrets=context.plan.secrets)


def cases_to_judge(spec: RubricJudge, inputs: list[Any], outputs: list[Any], expected: list[Any]) -> list[Any]:
    """What the judge is shown of each case, or None when there is nothing to judge."""
    return [
        None
        if output is None or output is ABSENT
        else {"input": given, "output": output} | ({} if reference is None else {"expected": reference})
        for given, output, reference in zip(inputs, pluck_all(outputs, spec.field), expected, strict=True)
    ]


def _questions(spec: RubricJudge, context: Context) -> Iterator[Questions]:
    for columns in zip(*map(context.table.values, ("input", "output", "expected")), strict=True):
        cases = cases_to_judge(spec, *columns)
        yield Questions(list(map(encode, cases)), {row: b"null" for row, case in enumerate(cases) if case is None})


def judge_scores(spec: RubricJudge, step: ScoreStep, context: Context) -> Iterator[tuple[int, list[Score]]]:
    job, models = judge_job(spec, step, context), set[str]()
    for answers in call_chunks(context, step.id, job, _questions(spec, context), sum(context.table.sizes)):
        replies = list(map(decode, answers.outputs))
        scores = list(map(_score_of, replies))
        notes = [reply and reply["words"] for reply in replies]
        for row, error in answers.errors.items():
            scores[row], notes[row] = MISSING + "evaluator_error", error
        models.update(reply["model"] for reply in replies if reply)
        context.table.put(note_column(step.metric.name), answers.chunk, encode_lines(notes))
        yield answers.chunk, scores
    record_judge(step, context.table, sorted(models))


def _score_of(reply: dict[str, Any] | None) -> Score:
    if reply is None:
        return NO_OUTPUT_FIELD
    return MISSING + "not_a_score" if reply["score"] is None else int(reply["score"])
