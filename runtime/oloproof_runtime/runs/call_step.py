"""This module gets the system's output for every case."""

import os
from collections.abc import Callable, Iterator
from functools import cache

from msgspec.structs import replace

from oloproof_files.suite import read_recorded
from oloproof_runtime.engine.calls import Answers, Questions, StepCalls
from oloproof_runtime.engine.columns import Columns
from oloproof_runtime.engine.context import Context, Needs
from oloproof_runtime.engine.spool import Held
from oloproof_runtime.engine.workers.messages import Job, call_error
from oloproof_runtime.engine.workers.secrets import Redactor, unnamed_secrets
from oloproof_runtime.runs.cases import Copied, Outputs, Worked, as_input, load
from oloproof_runtime.runs.reuse import ask_again, outputs_by_input, reusable
from oloproof_runtime.runs.stored import StoredRun
from oloproof_runtime.systems.jobs import system_job
from oloproof_schema.canonical import digest_bytes, encode, encode_lines
from oloproof_schema.cells import Cells
from oloproof_schema.plan import Plan
from oloproof_schema.runs.plan import CallStep, RunPlan
from oloproof_schema.systems.spec import SystemSpec
from oloproof_schema.table import CAUSE, copy_column

WAITS = True
_WORTH_A_HINT_S = 5
_PIECE_BYTES = 8_000_000
_WORK_ON_ARRAYS = {"sklearn", "xgboost", "lightgbm", "catboost", "onnxruntime", "torch", "tensorflow", "jax"}


def _job(step: CallStep, context: Context) -> Job:
    files = {name: context.plan.digests[name] for name in step.files}
    return replace(system_job(step.system, step.concurrency, context.plan.secrets, files), metered=step.metered)


def prepare(step: CallStep, context: Context) -> None:
    if step.needs != ["suite"]:
        return
    reusable(context)
    if not step.system.recorded and "config" in load(_job(step, context), context).declared and step.system.config:
        context.options.notice(f"`{step.system.callable}` has no `config` parameter, so it is given none.")


def run(step: CallStep, context: Context, needs: Needs) -> Outputs:
    worked, calls, is_first = Worked.from_needs(needs), None, not needs.all(Outputs)
    columns, reused = worked.columns, reusable(context) if is_first else needs.first(Outputs).reused
    if step.system.recorded:
        chunks = _recorded(step.system.recorded, step.system.encoding, columns, context)
    else:
        calls = StepCalls(context, step.id, _job(step, context), worked.resumption)
        if reused and is_first:
            ask_again(reused, columns, calls)
        calls.watch_pace = _batching_hint(step.system, calls) if is_first else None
        chunks = calls.answers(_questions(step, columns, reused, context), columns.sizes)
    output, ordinary = step.column("output"), _ordinary_variables(columns, context.plan)
    causes: dict[int, dict[int, list[str]]] = {}
    for answers in chunks:
        if answers.unredacted:
            _unblank(answers, ordinary())
        columns.put_pieces(output, answers.chunk, answers.pieces(_PIECE_BYTES))
        columns.keep_unredacted(output, answers.chunk, answers.unredacted)
        columns.put(step.column("error"), answers.chunk, answers.error_lines())
        causes[answers.chunk] = {row: [error["kind"], error["type"]] for row, error in answers.errors.items()}
        if step.metered:
            columns.put(
                step.column("cost"), answers.chunk, encode_lines(list(map(answers.costs.get, range(len(answers.held)))))
            )
    for chunk, failed in causes.items() if any(causes.values()) else ():
        columns.put(step.column(CAUSE), chunk, encode_lines(list(map(failed.get, range(columns.sizes[chunk])))))
    if calls and step is context.plan.steps_of(CallStep)[-1]:
        context.caller(calls.job).dismiss()
    for copied in needs.all(Copied).values():
        copied.scratch.close()
    # Joining cuts the other columns where large outputs were cut, once for all the steps that follow.
    return Outputs(Columns(context.store, columns), worked.resumption, calls, reused)


def _batching_hint(system: SystemSpec, calls: StepCalls) -> Callable[[float], None] | None:
    """Takes the seconds that are left, once the calls have shown their pace."""

    def hint(seconds: float) -> None:
        if seconds > _WORTH_A_HINT_S and (libraries := _WORK_ON_ARRAYS.intersection(calls.touches.modules)):
            calls.context.options.notice(
                f"About {seconds:,.0f} s to go. `{system.callable}` uses {min(libraries)} and is called row by row; "
                "`system.model`, or `batch_format: pandas`, is often a hundred times as fast."
            )

    return hint if system.callable and not system.rows_per_call else None


def _ordinary_variables(columns: Columns, plan: Plan) -> Callable[[], dict[bytes, bytes]]:
    """Those that only sound secret, as the suite itself holds their values: each value, by what blanks it out."""

    @cache
    def find() -> dict[bytes, bytes]:
        names = [name for name in unnamed_secrets() if name not in plan.secrets]
        values = {f"${{{name}}}".encode(): encode(os.environ[name].strip())[1:-1] for name in names}
        chunks = (cells.texts for name in ("expected", "input") for cells in columns.cells(name))
        return {blank: value for data in chunks for blank, value in values.items() if value in data}

    return find


def _unblank(answers: Answers, ordinary: dict[bytes, bytes]) -> None:
    for row in answers.unredacted if ordinary else ():
        (line,) = answers.spool.lines([answers.held[row]])
        for blank, value in ordinary.items():
            line = line.replace(blank, value)
        answers.held[row] = line


def _recorded(name: str, encoding: str | None, columns: Columns, context: Context) -> Iterator[Answers]:
    outputs, redactor = read_recorded(context.root, name, encoding), Redactor(context.plan.secrets)
    absent = call_error("not_recorded", "no output", f"{name} has no row for this case")
    for chunk, ids in enumerate(columns.values("id")):
        errors = {row: absent for row, case_id in enumerate(ids) if case_id not in outputs}
        unredacted = redactor.blank_out(lines := [outputs.get(case_id, b"null") for case_id in ids])
        answers = Answers(chunk, [*lines], errors, context.spool)
        answers.keep_unredacted(unredacted)
        yield answers


def _questions(step: CallStep, columns: Columns, reused: StoredRun | None, context: Context) -> Iterator[Questions]:
    plan, inputs = context.plan_as(RunPlan), columns.cells(copy_column("input", step.copies))
    if reused is None:
        yield from (Questions(as_input(plan.system, plan.suite, lines), _unchanged(step, lines)) for lines in inputs)
        return
    earlier = outputs_by_input(reused, step, context)
    for lines, files in zip(inputs, columns.cells("files"), strict=True):
        queues = [earlier.get(digest_bytes(line + named)) for line, named in zip(lines, files, strict=True)]
        known = {row: queue.popleft() for row, queue in enumerate(queues) if queue}
        outputs, costs = {row: held for row, (held, _) in known.items()}, {r: c for r, (_, c) in known.items() if c}
        yield Questions(
            as_input(plan.system, plan.suite, lines), outputs | _unchanged(step, lines), len(known), costs=costs
        )


def _unchanged(step: CallStep, lines: Cells) -> dict[int, Held]:
    """A copy that would be the same as its case is null, and is not called."""
    if not step.copies or b"null" not in lines.lines:
        return {}
    return {row: line for row, line in enumerate(lines) if line == b"null"}
