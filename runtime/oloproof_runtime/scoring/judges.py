"""These evaluators make calls: to a judge, or to a user's function. Each records which judge it was."""

from collections.abc import Iterator
from typing import Any

from oloproof_runtime.engine.calls import Questions, StepCalls
from oloproof_runtime.engine.columns import Columns
from oloproof_runtime.engine.spool import Held
from oloproof_runtime.engine.store import Store
from oloproof_runtime.engine.workers.messages import Job
from oloproof_runtime.runs.footprint import known_files
from oloproof_runtime.scoring.built_in import NO_OUTPUT_FIELD
from oloproof_runtime.systems.jobs import NO_OUTER_TIMEOUT_S
from oloproof_runtime.systems.user_code import EVALUATOR_ARGUMENTS
from oloproof_schema.canonical import decode, decode_lines, encode, encode_lines, fingerprint
from oloproof_schema.fields import ABSENT, pluck_all
from oloproof_schema.plan import Plan
from oloproof_schema.scoring.plan import Metric, ScoreStep
from oloproof_schema.scoring.spec import PythonEvaluator, RubricJudge
from oloproof_schema.table import MISSING, Score, Table, note_column


def judge_job(spec: RubricJudge, step: ScoreStep, plan: Plan) -> Job:
    factory, arguments = "oloproof_runtime.scoring.judge_in_worker:load", {"spec": spec.plain(), "rubric": step.rubric}
    name = f"the judge `{spec.criterion}`"
    return Job(name, factory, arguments, step.concurrency, NO_OUTER_TIMEOUT_S, secrets=plan.secrets)


def cases_to_judge(spec: RubricJudge, inputs: list[Any], outputs: list[Any], expected: list[Any]) -> list[Any]:
    """What the judge is shown of each case, or None when there is nothing to judge."""
    return [
        None
        if output is None or output is ABSENT
        else {"input": given, "output": output} | ({} if reference is None else {"expected": reference})
        for given, output, reference in zip(inputs, pluck_all(outputs, spec.field), expected, strict=True)
    ]


def _questions(spec: RubricJudge, columns: Columns) -> Iterator[Questions]:
    for chunk, values in enumerate(zip(*map(columns.values, ("input", "output", "expected")), strict=True)):
        cases = cases_to_judge(spec, *values)
        skipped: dict[int, Held] = {row: b"null" for row, case in enumerate(cases) if case is None}
        yield Questions(list(map(encode, cases)), skipped, afresh=columns.redacted_rows("output", chunk))


def judge_scores(
    spec: RubricJudge, step: ScoreStep, calls: StepCalls, columns: Columns
) -> Iterator[tuple[int, list[Score]]]:
    models = set[str]()
    for answers in calls.answers(_questions(spec, columns), columns.sizes):
        replies = list(map(decode, answers.outputs))
        scores = list(map(_score_of, replies))
        notes = [reply and reply["words"] for reply in replies]
        for row, error in answers.errors.items():
            scores[row], notes[row] = MISSING + "evaluator_error", error
        models.update(reply["model"] for reply in replies if reply)
        columns.put(note_column(step.metric.name), answers.chunk, encode_lines(notes))
        yield answers.chunk, scores
    record_judge(step, columns, sorted(models))


def _score_of(reply: dict[str, Any] | None) -> Score:
    if reply is None:
        return NO_OUTPUT_FIELD
    return MISSING + "not_a_score" if reply["score"] is None else int(reply["score"])


def python_job(spec: PythonEvaluator, step: ScoreStep, plan: Plan) -> Job:
    factory, arguments = "oloproof_runtime.systems.user_code:load_evaluator", {"name": spec.callable}
    name, files = f"`{spec.callable}`", {name: plan.digests[name] for name in step.files}
    return Job(name, factory, arguments, step.concurrency, spec.timeout_s, secrets=plan.secrets, files=files)


def _answered_cases(columns: Columns) -> Iterator[Questions]:
    """`[input, output, expected, metadata]` for each case that has an output."""
    for chunk, (errors, *values) in enumerate(
        zip(*map(columns.as_given, ("error", *EVALUATOR_ARGUMENTS)), strict=True)
    ):
        lines = [b"[%b,%b,%b,%b]" % parts for parts in zip(*values, strict=True)]
        skipped: dict[int, Held] = {row: b"null" for row, error in enumerate(errors) if error != b"null"}
        yield Questions(lines, skipped, afresh=columns.redacted_rows("output", chunk))


def python_scores(step: ScoreStep, calls: StepCalls, columns: Columns) -> Iterator[tuple[int, list[Score]]]:
    for answers in calls.answers(_answered_cases(columns), columns.sizes):
        scores = [_checked(decode(line), step.metric) for line in answers.outputs]
        for row in answers.errors:
            scores[row] = MISSING + "evaluator_error"
        columns.put(note_column(step.metric.name), answers.chunk, answers.error_lines())
        yield answers.chunk, scores
    if step.labels:
        record_judge(step, columns, known_files(calls.touches, calls.context, columns))


def _checked(value: Any, metric: Metric) -> Score:
    if not isinstance(value, int | float):
        return MISSING + "not_a_score"
    return MISSING + "score_out_of_range" if (score := metric.score_of(value)) is None else score


def _column(metric: str) -> str:
    return f"judge:{metric}"


def record_judge(step: ScoreStep, table: Columns, found_at_run_time: Any) -> None:
    """The spec alone is not enough: `${LLM_MODEL}` can name any model, and a function can read any file."""
    # A labelled output is one that the system gave, so what a failed call counts as is beside the point.
    spec = {key: value for key, value in step.essence().items() if key != "on_execution_error"}
    identity = fingerprint("judge", [spec, step.rubric, found_at_run_time])[:20]
    for chunk, size in enumerate(table.sizes):
        table.put(_column(step.metric.name), chunk, encode_lines([identity]) * size)


def judge_of(metric: str, table: Table, store: Store) -> str | None:
    chunks = table.columns.get(_column(metric))
    return str(decode_lines(store.read(chunks[0]))[0]) if chunks else None
