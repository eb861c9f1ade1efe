"""The decide step decides the policy's rules, and stores the run."""

from time import time
from typing import Any

from oloproof_runtime.engine.context import Context, Needs
from oloproof_runtime.engine.workers.messages import Touches
from oloproof_runtime.engine.workers.stamps import CHANGED_MIDWAY
from oloproof_runtime.release.troubles import error_groups, unscored_groups
from oloproof_runtime.release.verdict import Voids, reach_verdict
from oloproof_runtime.runs.cases import Called, Opponent, Outputs, ReadSuite, Scores, Worked
from oloproof_runtime.runs.footprint import footprint_of, known_files
from oloproof_runtime.runs.identity import identify
from oloproof_runtime.runs.stored import Measured, StoredRun, load_run, runs_of
from oloproof_schema.canonical import encode, fingerprint
from oloproof_schema.errors import listed
from oloproof_schema.leakage.record import LeakageCheck
from oloproof_schema.privacy import Private, publicly
from oloproof_schema.release.decide import DecideStep
from oloproof_schema.release.spec import PolicySpec
from oloproof_schema.release.verdict import Decision, Measurement, Verdict
from oloproof_schema.runs.plan import RunPlan
from oloproof_schema.runs.record import Result, Run, SystemIdentity
from oloproof_schema.scoring.plan import ScoreStep


def prepare(step: DecideStep, context: Context) -> None:
    """Builds the validators while the model is still loading."""
    for model in (Measurement, Decision, Verdict, Run):
        model.model_rebuild()


def run(step: DecideStep, context: Context, needs: Needs) -> Result:
    plan, store, worked = context.plan_as(RunPlan), context.store, Worked.from_needs(needs)
    outputs, scores = needs.first(Outputs), needs.all(Scores)
    measured = Measured(store, worked.columns.table(), plan)
    # Files are digested only now, so that a change at any time during the run is seen.
    context.end_calls()
    touched = {name: called.calls.touches for name, called in needs.all(Called).items() if called.calls}
    read = {name: known_files(touched[name], context, worked.columns) for name in scores if name in touched}
    by_system, by_evaluators = Touches(), Touches()
    judges = {each.id for each in plan.steps_of(ScoreStep) if each.rubric}
    for name, touches in touched.items():
        if name not in judges:
            (by_evaluators if name in scores else by_system).add(touches)
    footprint = footprint_of(
        by_system, by_evaluators, context, worked, outputs.reused.footprint if outputs.reused else None
    )
    system = identify(plan, context.caller(outputs.calls.job).declared if outputs.calls else {}, footprint.files)
    evaluator_files = {name: digest for files in read.values() for name, digest in files.items()}
    voids: Voids = {}
    if changed := [
        name
        for name, digest in (footprint.watched | footprint.files | evaluator_files).items()
        if digest == CHANGED_MIDWAY
    ]:
        voids["stale_evidence"] = [Private(f"{listed(changed)} {CHANGED_MIDWAY}.", f"A file {CHANGED_MIDWAY}.")]
    same_system = _same_system_before(context, system)
    remarks = [remark for score in scores.values() for remark in score.remarks]
    opponent = next((each.run for each in needs.all(Opponent).values()), None)
    verdict = kept = reach_verdict(measured, plan, step.policy, context, voids, same_system, remarks)
    if step.what_if:
        voids |= {} if step.written_policy else {"what_if_only": []}
        kept = reach_verdict(measured, plan, step.written_policy or step.policy, context, voids, same_system, remarks)
    errors = error_groups(measured)
    record = Run(
        description=plan.description,
        plan=store.put(encode(plan.public.plain())),
        whole_plan=store.put(encode(plan.plain())),
        footprint=store.put(encode(footprint)),
        plan_digest=plan.digest,
        fingerprints=plan.fingerprints,
        system=system,
        duplicates=needs.first(ReadSuite).duplicates,
        **_attempts(context, system, step.written_policy or step.policy),
        evaluator_files=evaluator_files,
        evaluator_reads={
            each.metric.name: list(read[each.id]) for each in plan.steps_of(ScoreStep) if read.get(each.id)
        },
        checkpoint=context.options.checkpoint,
        usage={name: called.calls.usage for name, called in needs.all(Called).items() if called.calls},
        table=measured.table,
        metrics=plan.metrics,
        errors=errors,
        confusions=[score.confusion for score in scores.values() if score.confusion],
        unscored=unscored_groups(measured, verdict, errors),
        curves=[curve for score in scores.values() for curve in score.curves],
        remarks=list(map(publicly, remarks)),
        baseline=opponent.id if opponent else None,
        verdict=kept.public,
        seconds=round(time() - context.started, 3),
    )
    stored = context.add(record)
    worked.resumption.finish()
    return Result(stored, verdict.model_copy(update={"what_if": step.what_if}))


def _same_system_before(context: Context, system: SystemIdentity) -> Run | None:
    """The run before, if it was of this very system and a leakage check could turn on that."""
    store, plan = context.store, context.plan_as(RunPlan)
    if not (store.record_ids(LeakageCheck.folder) and (runs := runs_of(store, plan.owner))):
        return None
    before = StoredRun.of(store, load_run(store, runs[-1].id))
    is_legible = not store.is_withheld(before.run.footprint or before.run.plan)
    is_same = (
        before.run.system.digest == system.digest and is_legible and "system" not in before.changes(plan, context.root)
    )
    return before.run if is_same else None


def _attempts(context: Context, system: SystemIdentity, policy: PolicySpec) -> dict[str, Any]:
    """A random system that is run until it passes has not shown what its last interval says."""
    plan, store = context.plan_as(RunPlan), context.store
    rules = [rule.essence() for rule in policy.rules]
    trial = fingerprint("trial", [plan.owner, plan.fingerprints.plain(), system.digest, rules, policy.confidence_level])
    if not (earlier := [each for each in store.headings(Run.folder, skip_damaged=True) if each.trial == trial]):
        return {"trial": trial}
    last = store.load(Run, earlier[-1].id).record
    unpassed = any(each.state != "PASS" and not each.compares for each in last.verdict.decisions)
    counts = len(earlier) + 1, last.unpassed_attempts + (unpassed and not last.verdict.voids)
    return {"trial": trial, "attempts": counts[0], "unpassed_attempts": counts[1]}
