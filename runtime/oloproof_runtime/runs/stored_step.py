"""The stored step takes a run from the store."""

from oloproof_runtime.engine.context import Context, Needs
from oloproof_runtime.engine.journal import interrupted_runs
from oloproof_runtime.runs.stored import StoredRun, find_run, runs_of
from oloproof_schema.errors import RunError
from oloproof_schema.runs.plan import StoredStep


def run(step: StoredStep, context: Context, needs: Needs) -> StoredRun:
    store, owner = context.store, context.plan.owner
    if step.reference == "latest" and interrupted_runs(store, owner) and not runs_of(store, owner):
        raise RunError("the only run was interrupted", "finish it with `oloproof run --resume`")
    return find_run(store, step.reference, owner, step.foreign)
