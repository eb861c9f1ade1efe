"""Finds or makes the run of one seed."""

from dataclasses import replace

from oloproof_runtime.context import Context
from oloproof_runtime.executor import execute
from oloproof_runtime.measured import Measured
from oloproof_runtime.store.runs import find_run
from oloproof_schema.errors import InputError
from oloproof_schema.evidence.run import Run
from oloproof_schema.plans.seeds import CheckpointStep


def prepare(step: CheckpointStep, context: Context) -> None:
    if step.reference:
        context.outcomes[step.id] = Measured.of(context.store, find_run(context.store, step.reference))


def run(step: CheckpointStep, context: Context) -> None:
    if step.plan is None:
        return
    options = replace(
        context.options,
        checkpoint=step.name,
        progress=lambda name, done, total: context.options.progress(f"{step.name} {name}", done, total),
    )
    try:
        stored = execute(step.plan, context.root, context.store, options).stored(Run)
    except InputError as error:
        hint = f"if its training failed, keep it as `{step.name}: failed`"
        problems = [replace(p, message=f"{step.name}: {p.message}", hint=p.hint or hint) for p in error.diagnostics]
        raise InputError(problems) from None
    context.outcomes[step.id] = Measured(context.store, stored.id, stored.record, step.plan)
