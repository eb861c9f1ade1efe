"""This module writes the answers into the baseline.

A probe is recorded whole or not at all, so a bad day cannot thin it out.
"""

from oloproof_runtime.drift.check import Check
from oloproof_runtime.drift.constraints import violations
from oloproof_runtime.drift.history import checks_of
from oloproof_runtime.drift.recording import entry_of, update_baseline
from oloproof_runtime.drift.sampling import Replies
from oloproof_runtime.engine.context import Context, Needs
from oloproof_schema.drift.baseline import Entry
from oloproof_schema.drift.plan import DriftPlan, RecordBaselineStep
from oloproof_schema.drift.record import NewBaseline, Recording, Refusal
from oloproof_schema.errors import RunError


def run(step: RecordBaselineStep, context: Context, needs: Needs) -> Recording:
    plan, asked = context.plan_as(DriftPlan), needs.first(Check)
    spec, owner = plan.spec.of(step.target), plan.owner_of(step.target)
    stop = next(filter(None, (replies.stop for replies in asked.first.values())), None)
    if stop and not plan.spec.endpoints:
        raise RunError(stop)
    probes = {probe.id: probe for probe in spec.probes}
    sound: dict[str, Replies] = {}
    refused = []
    for probe, replies in asked.first.items():
        if (broken := violations(probes[probe], replies)) or replies.failures:
            examples = [*dict.fromkeys(broken.values()), *replies.messages()]
            refused.append(Refusal(id=probe, violations=list(broken), errors=replies.causes(), examples=examples))
        else:
            sound[probe] = replies

    def changes(now: dict[str, Entry]) -> dict[str, Entry | None]:
        kept = now if step.add else {}
        if any(probe in kept and kept[probe].turns not in (None, probes[probe].turns) for probe in sound):
            raise RunError("another command changed the baseline's prompts meanwhile", "run this again")
        pruned = dict.fromkeys(probe for probe in now if step.prune and probe not in probes)
        return pruned | {probe: entry_of(probes[probe], sound[probe].samples, kept.get(probe)) for probe in sound}

    path = context.root / spec.baseline
    changed = update_baseline(path, changes) if sound or (step.prune and path.exists()) else []
    if changed and any(checks_of(context.store, plan, step.target, skip_damaged=True)):
        context.try_adding(lambda put: NewBaseline(spec=owner.spec, baseline_path=spec.baseline, probes=changed))
    return Recording(
        baseline_path=spec.baseline,
        recorded={probe: len(replies.samples) for probe, replies in sound.items()},
        refused=refused,
        pruned=[probe for probe in changed if probe not in probes],
        models=sorted({sample.model for replies in sound.values() for sample in replies.samples if sample.model}),
        usage=asked.usage,
    )
