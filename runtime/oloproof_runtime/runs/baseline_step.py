"""The baseline step finds or makes the run that a new one is held against."""

from dataclasses import replace

from oloproof_runtime.engine.context import Context, Needs
from oloproof_runtime.engine.executor import execute
from oloproof_runtime.runs.cases import Opponent
from oloproof_runtime.runs.stored import StoredRun, find_run, runs_of
from oloproof_schema.errors import InputError
from oloproof_schema.runs.plan import BASELINE, BaselineStep, RunPlan
from oloproof_schema.runs.record import Result


def prepare(step: BaselineStep, context: Context) -> None:
    _stored(step, context)


def _stored(step: BaselineStep, context: Context) -> StoredRun | None:
    store, owner = context.store, context.plan.owner
    if not step.reference or (step.reference == "latest" and not runs_of(store, owner)):
        return None
    return find_run(store, step.reference, owner, foreign=True)


def run(step: BaselineStep, context: Context, needs: Needs) -> Opponent:
    if not step.plan:
        return Opponent(_stored(step, context))
    # Two models may not fit in memory together.
    context.end_calls()
    return Opponent(run_aside(BASELINE, step.plan, context))


def run_aside(name: str, plan: RunPlan, context: Context, hint: str | None = None) -> StoredRun:
    """Runs another system, for a baseline or a seed. Its run never becomes `latest`."""

    def progress(step: str, done: int, total: int) -> None:
        context.options.progress(f"{name} {step}", done, total)

    options = replace(context.options, checkpoint=name, progress=progress, resume=False, reuse=None)
    try:
        return StoredRun.of(context.store, execute(plan, context.root, context.store, options, Result).run)
    except InputError as error:
        problems = [replace(p, message=f"{name}: {p.message}", hint=p.hint or hint) for p in error.diagnostics]
        raise InputError(problems) from None
