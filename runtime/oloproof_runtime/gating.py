"""Decides a stored run again, under the project's policy as it is now. It makes no calls."""

from pathlib import Path

from oloproof_runtime.deciding.verdict import Void, reach_verdict
from oloproof_runtime.identity import changes_since
from oloproof_runtime.store.journal import interrupted_runs
from oloproof_runtime.store.runs import find_run, later_verdicts, own_runs, plan_of
from oloproof_runtime.store.store import Store
from oloproof_schema.errors import RunError
from oloproof_schema.evidence.record import Stored
from oloproof_schema.evidence.run import Gating, Run
from oloproof_schema.evidence.verdict import Verdict
from oloproof_schema.memory import collector_paused
from oloproof_schema.plans.run import RunPlan

_RESUME = "Finish it with `oloproof run --resume`, or gate an earlier run by its id."


def gate(plan: RunPlan, root: Path, store: Store, reference: str) -> tuple[Stored[Run], Verdict]:
    interrupted = [run.start.created_at for run in interrupted_runs(store) if run.start.checkpoint is None]
    if interrupted and reference == "latest" and not own_runs(store.headings(Run.folder)):
        raise RunError("the only run was interrupted", "finish it with `oloproof run --resume`")
    stored = find_run(store, reference)
    run, void = stored.record, None
    if reference == "latest" and interrupted and interrupted[-1] > run.created_at:
        void = Void("run_not_finished", [_RESUME])
    elif changes := changes_since(run, plan, root, store):
        void = Void("stale_evidence", changes)
    if void:
        plan = _as_measured(plan, plan_of(store, run))
    with collector_paused():
        verdict = reach_verdict(plan, run.table, store, root, void)
    if not void and verdict != later_verdicts(store).get(stored.id, run.verdict):
        _record(store, Gating(run_id=stored.id, verdict=verdict))
    return stored, verdict


def _as_measured(current: RunPlan, measured: RunPlan) -> RunPlan:
    """Today's rules over the suite and metrics that the run had, so that stale numbers are at least its own."""
    known = {step.id: step for step in measured.steps if step.kind in ("suite", "score")}
    return current.model_copy(update={"steps": [known.get(step.id, step) for step in current.steps]})


def _record(store: Store, gating: Gating) -> None:
    try:
        with store.writing():
            store.add(gating)
    except OSError:
        # The verdict stands without being kept, so a read-only or full store can still be gated.
        return
