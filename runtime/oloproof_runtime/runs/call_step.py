"""Gets the system's output for every case."""

from collections import defaultdict, deque
from collections.abc import Iterator
from pathlib import Path

from oloproof_files.suite import read_recorded
from oloproof_runtime.engine.calls import Answers, Questions, StepCalls
from oloproof_runtime.engine.columns import Columns
from oloproof_runtime.engine.context import Context, Needs
from oloproof_runtime.engine.store import Store
from oloproof_runtime.engine.workers.messages import Job, call_error
from oloproof_runtime.runs.cases import Copied, Outputs, Worked
from oloproof_runtime.runs.stored import find_run
from oloproof_runtime.systems.jobs import system_job
from oloproof_schema.canonical import digest_bytes, join_lines
from oloproof_schema.errors import InputError
from oloproof_schema.runs.plan import CallStep, RunPlan
from oloproof_schema.runs.record import Run
from oloproof_schema.table import copy_column


def _job(step: CallStep, context: Context) -> Job:
    files = {name: context.plan.digests[name] for name in step.files}
    return system_job(step.system, step.concurrency, context.plan.secrets, files)


def _reusable(context: Context) -> Run | None:
    if not context.options.reuse:
        return None
    earlier = find_run(context.store, context.options.reuse, context.plan.owner)
    if change := earlier.changes(context.plan_as(RunPlan), context.root).get("system"):
        raise InputError(f"cannot reuse run {earlier.id[:12]}. {change}", "run without --reuse")
    return earlier.run


def prepare(step: CallStep, context: Context) -> None:
    if step.copies:
        return
    _reusable(context)
    ignores_config = not step.system.recorded and "config" in context.caller(_job(step, context)).declared
    if step.system.config and ignores_config:
        context.options.notice(f"`{step.system.callable}` has no `config` parameter, so it is given none.")


def run(step: CallStep, context: Context, needs: Needs) -> Outputs:
    worked, calls = Worked.from_needs(needs), None
    columns, reused = worked.columns, needs.first(Outputs).reused if step.copies else _reusable(context)
    if step.system.recorded:
        chunks = _recorded(step.system.recorded, columns, context.root)
    else:
        calls = StepCalls(context, step.id, _job(step, context), worked.resumption)
        chunks = calls.answers(_questions(step, columns, reused), columns.sizes)
    for answers in chunks:
        columns.put(copy_column("output", step.copies), answers.chunk, join_lines(answers.outputs))
        columns.put(copy_column("error", step.copies), answers.chunk, answers.error_lines())
    for copied in needs.all(Copied).values():
        copied.scratch.close()
    return Outputs(columns, worked.resumption, calls, reused)


def _recorded(name: str, columns: Columns, root: Path) -> Iterator[Answers]:
    outputs = read_recorded(root, name)
    absent = call_error("not_recorded", "no output", f"{name} has no row for this case")
    for chunk, ids in enumerate(columns.values("id")):
        errors = {row: absent for row, case_id in enumerate(ids) if case_id not in outputs}
        yield Answers(chunk, [outputs.get(case_id, b"null") for case_id in ids], errors)


def _questions(step: CallStep, columns: Columns, reused: Run | None) -> Iterator[Questions]:
    inputs = columns.lines(copy_column("input", step.copies))
    if reused is None:
        yield from (Questions(lines, _unchanged(step, lines)) for lines in inputs)
        return
    earlier = _outputs_by_input(reused, step.copies, columns.store)
    for lines, files in zip(inputs, columns.lines("files"), strict=True):
        queues = [earlier.get(digest_bytes(line + named)) for line, named in zip(lines, files, strict=True)]
        known = {row: queue.popleft() for row, queue in enumerate(queues) if queue}
        yield Questions(lines, known | _unchanged(step, lines), reused=len(known))


def _unchanged(step: CallStep, lines: list[bytes]) -> dict[int, bytes]:
    """A copy that would be the same as its case is null, and is not called."""
    if not step.copies or b"null" not in lines:
        return {}
    return {row: line for row, line in enumerate(lines) if line == b"null"}


def _outputs_by_input(run: Run, copies: str | None, store: Store) -> dict[str, deque[bytes]]:
    """Each output is used once: repeats of an input are separate samples of a system that may be random."""
    names = ["files", *(copy_column(name, copies) for name in ("input", "output", "error"))]
    outputs: dict[str, deque[bytes]] = defaultdict(deque)
    for digests in zip(*(run.table.columns.get(name, []) for name in names), strict=False):
        for files, line, output, error in zip(*(store.read(d).splitlines() for d in digests), strict=True):
            if error == b"null" and line != b"null":
                outputs[digest_bytes(line + files)].append(output)
    return outputs
