"""Gets the system's output for every case."""

import os
from collections.abc import Callable, Iterator
from functools import cache

from oloproof_files.suite import read_recorded
from oloproof_runtime.engine.calls import Answers, Questions, StepCalls
from oloproof_runtime.engine.columns import Columns
from oloproof_runtime.engine.context import Context, Needs
from oloproof_runtime.engine.spool import Held
from oloproof_runtime.engine.workers.messages import Job, call_error
from oloproof_runtime.engine.workers.secrets import Redactor, unnamed_secrets
from oloproof_runtime.runs.cases import Copied, Outputs, Worked, load
from oloproof_runtime.runs.reuse import ask_again, outputs_by_input, reusable
from oloproof_runtime.runs.stored import StoredRun
from oloproof_runtime.systems.jobs import system_job
from oloproof_schema.canonical import digest_bytes, encode
from oloproof_schema.plan import Plan
from oloproof_schema.runs.plan import CallStep
from oloproof_schema.table import copy_column

_PIECE_BYTES = 8_000_000


def _job(step: CallStep, context: Context) -> Job:
    files = {name: context.plan.digests[name] for name in step.files}
    return system_job(step.system, step.concurrency, context.plan.secrets, files)


def prepare(step: CallStep, context: Context) -> None:
    if step.copies:
        return
    reusable(context)
    if not step.system.recorded and "config" in load(_job(step, context), context).declared and step.system.config:
        context.options.notice(f"`{step.system.callable}` has no `config` parameter, so it is given none.")


def run(step: CallStep, context: Context, needs: Needs) -> Outputs:
    worked, calls = Worked.from_needs(needs), None
    columns, reused = worked.columns, needs.first(Outputs).reused if step.copies else reusable(context)
    if step.system.recorded:
        chunks = _recorded(step.system.recorded, columns, context)
    else:
        calls = StepCalls(context, step.id, _job(step, context), worked.resumption)
        if reused and not step.copies:
            ask_again(reused, columns, calls)
        chunks = calls.answers(_questions(step, columns, reused, context), columns.sizes)
    output, ordinary = copy_column("output", step.copies), _ordinary_variables(columns, context.plan)
    for answers in chunks:
        if answers.unredacted:
            _unblank(answers, ordinary())
        columns.put_pieces(output, answers.chunk, context.spool.pieces(answers.held, _PIECE_BYTES))
        columns.keep_unredacted(output, answers.chunk, answers.unredacted)
        columns.put(copy_column("error", step.copies), answers.chunk, answers.error_lines())
    for copied in needs.all(Copied).values():
        copied.scratch.close()
    # Joining cuts the other columns where large outputs were cut, once for all the steps that follow.
    return Outputs(Columns(context.store, columns), worked.resumption, calls, reused)


def _ordinary_variables(columns: Columns, plan: Plan) -> Callable[[], dict[bytes, bytes]]:
    """Those that only sound secret, as the suite itself holds their values: each value, by what blanks it out."""

    @cache
    def find() -> dict[bytes, bytes]:
        names = [name for name in unnamed_secrets() if name not in plan.secrets]
        values = {f"${{{name}}}".encode(): encode(os.environ[name].strip())[1:-1] for name in names}
        chunks = (columns.store.read(digest) for name in ("expected", "input") for digest in columns.digests(name))
        return {blank: value for data in chunks for blank, value in values.items() if value in data}

    return find


def _unblank(answers: Answers, ordinary: dict[bytes, bytes]) -> None:
    for row in answers.unredacted if ordinary else ():
        (line,) = answers.spool.lines([answers.held[row]])
        for blank, value in ordinary.items():
            line = line.replace(blank, value)
        answers.held[row] = line


def _recorded(name: str, columns: Columns, context: Context) -> Iterator[Answers]:
    outputs, redactor = read_recorded(context.root, name), Redactor(context.plan.secrets)
    absent = call_error("not_recorded", "no output", f"{name} has no row for this case")
    for chunk, ids in enumerate(columns.values("id")):
        errors = {row: absent for row, case_id in enumerate(ids) if case_id not in outputs}
        unredacted = redactor.blank_out(lines := [outputs.get(case_id, b"null") for case_id in ids])
        answers = Answers(chunk, [*lines], errors, context.spool)
        answers.keep_unredacted(unredacted)
        yield answers


def _questions(step: CallStep, columns: Columns, reused: StoredRun | None, context: Context) -> Iterator[Questions]:
    inputs = columns.lines(copy_column("input", step.copies))
    if reused is None:
        yield from (Questions(lines, _unchanged(step, lines)) for lines in inputs)
        return
    earlier = outputs_by_input(reused, step.copies, context)
    for lines, files in zip(inputs, columns.lines("files"), strict=True):
        queues = [earlier.get(digest_bytes(line + named)) for line, named in zip(lines, files, strict=True)]
        known = {row: queue.popleft() for row, queue in enumerate(queues) if queue}
        yield Questions(lines, known | _unchanged(step, lines), reused=len(known))


def _unchanged(step: CallStep, lines: list[bytes]) -> dict[int, Held]:
    """A copy that would be the same as its case is null, and is not called."""
    if not step.copies or b"null" not in lines:
        return {}
    return {row: line for row, line in enumerate(lines) if line == b"null"}
