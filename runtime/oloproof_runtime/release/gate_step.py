"""The gate step decides a stored run again, against the project as it is now. It makes no calls."""

from oloproof_runtime.engine.context import Context, Needs
from oloproof_runtime.engine.journal import unfinished_runs
from oloproof_runtime.release.compared import comparisons_of
from oloproof_runtime.release.current import Verdicts
from oloproof_runtime.release.verdict import Voids, concluded_again, reach_verdict
from oloproof_runtime.runs.stored import StoredRun
from oloproof_schema.canonical import encode
from oloproof_schema.release.plan import GateStep
from oloproof_schema.release.verdict import Verdict
from oloproof_schema.runs.record import Gating, Result

_RESUME = "Finish it with `oloproof run --resume`, run again, or gate an earlier run by its id."


def run(step: GateStep, context: Context, needs: Needs) -> Result:
    measured, current, store = needs.first(StoredRun), step.current, context.store
    voids: Voids = {}
    if step.of_latest and unfinished_runs(store, current.owner):
        voids["run_not_finished"] = [_RESUME]
    elif changes := measured.changes(current, context.root):
        voids["stale_evidence"] = list(changes.values())
    verdict = reach_verdict(
        measured, current, current.decide.policy, context, voids, measured.run, measured.run.remarks
    )
    verdicts = Verdicts(store)
    entry, plan = verdicts.entry(measured.stored), current
    kept: Verdict | None = verdict.public
    if current.decide.what_if or current.decide.policy_file not in measured.plan.digests:
        # Staleness owes nothing to the policy, so that much of a what-if is kept.
        verdict, plan = verdict.model_copy(update={"what_if": True}), verdicts.plan_behind(entry)
        comparisons = comparisons_of(store, measured.stored)
        kept = concluded_again(entry.verdict, plan, voids, entry.verdict.leakage, comparisons).public if voids else None
    if (
        kept
        and (entry.later_leakage or kept.plain() != entry.verdict.plain())
        and (not voids or verdicts.is_newest(measured.stored))
    ):
        context.try_adding(lambda put: Gating(run_id=measured.id, verdict=kept, plan=put(encode(plan.public.plain()))))
    return Result(measured.stored, verdict)
