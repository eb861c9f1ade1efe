"""Writes the answers into the baseline. A probe is recorded whole or not at all, so a bad day cannot thin it out."""

from oloproof_runtime.context import Context
from oloproof_runtime.drift.constraints import violations
from oloproof_runtime.drift.recording import entry_of, update_baseline
from oloproof_runtime.drift.sampling import Replies, drift_plan, total_usage
from oloproof_schema.baseline import Entry
from oloproof_schema.errors import Exit, RunError, most_severe
from oloproof_schema.evidence.drift import Recording, Refusal
from oloproof_schema.plans.drift import RecordBaselineStep


def run(step: RecordBaselineStep, context: Context) -> None:
    spec = drift_plan(context).spec
    probes = {probe.id: probe for probe in spec.probes}
    sound: dict[str, Replies] = {}
    refused = []
    for probe, replies in context.outcomes["replies"].items():
        if (broken := violations(probes[probe], replies.texts)) or replies.failures:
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
    context.outcomes[step.id] = Recording(
        baseline_path=spec.baseline,
        exit_code=int(most_severe(Exit.FAIL if refusal.violations else Exit.UNFINISHED for refusal in refused)),
        recorded={probe: len(replies.samples) for probe, replies in sound.items()},
        refused=refused,
        pruned=[probe for probe in changed if probe not in probes],
        models=sorted({sample.model for replies in sound.values() for sample in replies.samples if sample.model}),
        usage=total_usage(context),
    )
