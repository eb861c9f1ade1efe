"""The checkpoint step finds or makes the run of one seed, and refuses one that does not belong with the others."""

from dataclasses import dataclass

from oloproof_runtime.engine.context import Context, Needs
from oloproof_runtime.runs.baseline_step import run_aside
from oloproof_runtime.runs.identity import planned_evaluator_change
from oloproof_runtime.runs.stored import StoredRun, find_run
from oloproof_schema.errors import InputError, suggest
from oloproof_schema.recipes.plan import CheckpointStep
from oloproof_schema.record import Owner
from oloproof_schema.runs.plan import RunPlan


@dataclass
class Seed:
    name: str
    run: StoredRun | None
    """None when its training failed."""


def run(step: CheckpointStep, context: Context, needs: Needs) -> Seed:
    earlier = {seed.name: seed.run for seed in needs.all(Seed).values() if seed.run}
    if step.reference:
        measured = find_run(context.store, step.reference, Owner(*step.runs_of), foreign=True)
        _refuse_unlike_plan(step, measured.plan, earlier)
    elif step.plan:
        _refuse_unlike_plan(step, step.plan, earlier)
        measured = run_aside(step.name, step.plan, context, f"if its training failed, keep it as `{step.name}: failed`")
    else:
        return Seed(step.name, None)
    for name, other in earlier.items():
        if other.identity.evaluator_change(measured.identity, step.criterion):
            raise _scored_otherwise(step, name)
        if how := _one_model(other, measured):
            hint = "each checkpoint needs a model of its own: name its file in `config`, and read it from there"
            raise InputError(f"`{step.name}` and `{name}` {how}", hint)
    return Seed(step.name, measured)


def _one_model(first: StoredRun, second: StoredRun) -> str | None:
    """How it shows that two seeds are one model, if it does."""
    if first.run.system.digest == second.run.system.digest:
        return "have the same system identity"
    if any(side.run.footprint is None or side.store.is_withheld(side.run.footprint) for side in (first, second)):
        return None
    one, other = first.footprint, second.footprint
    same_outputs = first.table.columns["output"] == second.table.columns["output"]
    are_copies = one.files != other.files and set(one.files.values()) == set(other.files.values())
    if (one.contents == other.contents and (one.files != other.files or same_outputs)) or (are_copies and same_outputs):
        return "rest on files with the same bytes"
    if one.substance == other.substance and same_outputs:
        return "gave the same outputs, and differ only in keys that the system's code never mentions"
    return None


def _refuse_unlike_plan(step: CheckpointStep, plan: RunPlan, earlier: dict[str, StoredRun]) -> None:
    if step.criterion not in (names := [metric.name for metric in plan.metrics]):
        raise InputError(f"`{step.name}` has no metric `{step.criterion}`", suggest(step.criterion, names))
    if plan.suite.groups:
        raise InputError(f"`{step.name}` ran on a suite with groups, which the interval over seeds does not allow for")
    for name, other in earlier.items():
        if plan.suite.digest != other.plan.suite.digest:
            raise InputError(f"`{step.name}` and `{name}` ran on different suites", "run every seed on one suite")
        if planned_evaluator_change(other.plan, plan, step.criterion):
            raise _scored_otherwise(step, name)


def _scored_otherwise(step: CheckpointStep, other: str) -> InputError:
    message = f"`{step.name}` and `{other}` scored `{step.criterion}` in different ways"
    return InputError(message, "run every seed with the same evaluators")
