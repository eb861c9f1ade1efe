"""The gate step decides a stored run again, against the project as it is now. It makes no calls."""

from oloproof_runtime.engine.context import Context, Needs
from oloproof_runtime.engine.journal import unfinished_runs
from oloproof_runtime.release.current import Verdicts
from oloproof_runtime.release.verdict import Voids, reach_verdict
from oloproof_runtime.runs.stored import StoredRun
from oloproof_schema.canonical import encode
from oloproof_schema.release.plan import GateStep
from oloproof_schema.runs.record import Gating, Result

_RESUME = "Finish it with `oloproof run --resume`, or gate an earlier run by its id."


def run(step: GateStep, context: Context, needs: Needs) -> Result:
    measured, current, store = needs.first(StoredRun), step.current, context.store
    voids: Voids = {}
    if step.of_latest and unfinished_runs(store, current.owner):
        voids["run_not_finished"] = [_RESUME]
    elif changes := measured.changes(current, context.root):
        voids["stale_evidence"] = list(changes.values())
    verdict = reach_verdict(measured, current, current.decide.policy, context.root, voids)
    if current.decide.what_if or current.decide.policy_file not in measured.plan.digests:
        return Result(measured.stored, verdict.model_copy(update={"what_if": True}))
    verdicts = Verdicts(store)
    entry = verdicts.entry(measured.stored)
    if (entry.later_leakage or verdict != entry.verdict) and (not voids or verdicts.is_newest(measured.stored)):
        context.try_adding(lambda put: Gating(run_id=measured.id, verdict=verdict, plan=put(encode(current.plain()))))
    return Result(measured.stored, verdict)
