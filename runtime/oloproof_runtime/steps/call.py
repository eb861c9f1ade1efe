"""Gets the system's output for every case."""

from collections import defaultdict, deque
from collections.abc import Iterator

from oloproof_runtime.calling import Answers, Questions, call_chunks
from oloproof_runtime.calls.jobs import system_job
from oloproof_runtime.calls.messages import Job, call_error
from oloproof_runtime.context import Context
from oloproof_runtime.identity import system_changes
from oloproof_runtime.store.runs import find_run
from oloproof_schema.canonical import digest_bytes, join_lines
from oloproof_schema.data.recorded import read_recorded
from oloproof_schema.errors import InputError
from oloproof_schema.evidence.run import Run
from oloproof_schema.evidence.table import copy_column
from oloproof_schema.plans.run import CallStep, RunPlan


def job_of(step: CallStep, context: Context) -> Job:
    return system_job(step.system, step.concurrency, context.plan.secrets)


def prepare(step: CallStep, context: Context) -> None:
    if context.options.reuse and "reused" not in context.outcomes:
        assert isinstance(context.plan, RunPlan)
        earlier = find_run(context.store, context.options.reuse)
        if changes := system_changes(earlier.record, context.plan, context.root, context.store):
            raise InputError(f"cannot reuse run {earlier.id[:12]}. {changes[0]}", "run without --reuse")
        context.outcomes["reused"] = earlier.record
    if not step.system.recorded:
        caller = context.caller(job_of(step, context))
        if step.system.config and caller.declared.get("config") == "ignored" and not step.copies:
            context.options.notice(f"`{step.system.callable}` has no `config` parameter, so it is given none.")


def run(step: CallStep, context: Context) -> None:
    if step.system.recorded:
        chunks = _recorded(step.system.recorded, context)
    else:
        chunks = call_chunks(
            context, step.id, job_of(step, context), _questions(step, context), sum(context.table.sizes)
        )
    for answers in chunks:
        context.table.put(copy_column("output", step.copies), answers.chunk, join_lines(answers.outputs))
        context.table.put(copy_column("error", step.copies), answers.chunk, answers.error_lines())
    if step.copies:
        context.outcomes.pop(f"transform:{step.copies}").close()


def _recorded(name: str, context: Context) -> Iterator[Answers]:
    outputs = read_recorded(context.root, name)
    absent = call_error("not_recorded", "no output", f"{name} has no row for this case")
    for chunk, ids in enumerate(context.table.values("id")):
        errors = {row: absent for row, case_id in enumerate(ids) if case_id not in outputs}
        yield Answers(chunk, [outputs.get(case_id, b"null") for case_id in ids], errors)


def _questions(step: CallStep, context: Context) -> Iterator[Questions]:
    inputs = context.table.lines(copy_column("input", step.copies))
    if "reused" not in context.outcomes:
        yield from (Questions(lines, _unchanged(step, lines)) for lines in inputs)
        return
    earlier = _outputs_by_input(context.outcomes["reused"], step.copies, context)
    for lines, files in zip(inputs, context.table.lines("files"), strict=True):
        queues = [earlier.get(digest_bytes(line + named)) for line, named in zip(lines, files, strict=True)]
        known = {row: queue.popleft() for row, queue in enumerate(queues) if queue}
        yield Questions(lines, known | _unchanged(step, lines), reused=len(known))


def _unchanged(step: CallStep, lines: list[bytes]) -> dict[int, bytes]:
    """A copy that would be the same as its case is null, and is not called."""
    if not step.copies or b"null" not in lines:
        return {}
    return {row: line for row, line in enumerate(lines) if line == b"null"}


def _outputs_by_input(run: Run, copies: str | None, context: Context) -> dict[str, deque[bytes]]:
    """Each output is used once: repeats of an input are separate samples of a system that may be random."""
    names = ["files", *(copy_column(name, copies) for name in ("input", "output", "error"))]
    outputs: dict[str, deque[bytes]] = defaultdict(deque)
    for digests in zip(*(run.table.columns.get(name, []) for name in names), strict=False):
        for files, line, output, error in zip(*(context.store.read(d).splitlines() for d in digests), strict=True):
            if error == b"null" and line != b"null":
                outputs[digest_bytes(line + files)].append(output)
    return outputs
