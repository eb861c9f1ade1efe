"""This module starts the drift test, and samples again the probes whose fresh answers are all unusual."""

from dataclasses import replace
from itertools import islice

from oloproof_runtime.drift.check import Check
from oloproof_runtime.drift.constraints import violations
from oloproof_runtime.drift.decision import JointTest, Sample
from oloproof_runtime.drift.history import checks_of, remembered
from oloproof_runtime.drift.memory import MOST_CHECKS
from oloproof_runtime.drift.sampling import ask, sample_of
from oloproof_runtime.engine.context import Context, Needs
from oloproof_schema.canonical import fingerprint
from oloproof_schema.drift.baseline import Entry
from oloproof_schema.drift.plan import DriftPlan, SecondLookStep
from oloproof_schema.drift.record import Basis
from oloproof_schema.drift.spec import DriftSpec, Probe


def run(step: SecondLookStep, context: Context, needs: Needs) -> Check:
    plan, check = context.plan_as(DriftPlan), needs.first(Check)
    spec = plan.spec.of(step.target)
    fresh = sample_of({probe: check.first[probe] for probe in step.samples})
    if not fresh.texts:
        return check
    entries, probes = {probe: check.entries[probe] for probe in fresh.texts}, {probe.id: probe for probe in spec.probes}
    baseline = Sample({p: entry.answers for p, entry in entries.items()}, {p: e.logprobs for p, e in entries.items()})
    bases = {probe: _basis(spec, probes[probe], entry) for probe, entry in entries.items()}
    past = remembered(islice(checks_of(context.store, plan, step.target, skip_damaged=True), MOST_CHECKS))
    test = JointTest(baseline, fresh, spec.alpha, len(probes), bases, past)
    suspects = [p for p in test.suspects() if step.samples[p] and not violations(probes[p], check.first[p])]
    samples = {probe: step.samples[probe] for probe in suspects[: 0 if check.stopped else step.most_probes]}
    second, usage = ask(context, step, samples, samples.keys() - test.with_logprobs)
    return replace(check, test=test, second=second, usage=check.usage + usage)


def _basis(spec: DriftSpec, probe: Probe, entry: Entry) -> Basis:
    """A check of an edited prompt, or of another model, says nothing of the usual one."""
    watched = (spec.system or spec.endpoint).essence()
    request = [[turn.plain() for turn in probe.turns], probe.extra_body, spec.temperature, watched]
    return Basis(entry=fingerprint("drift entry", entry.plain()), request=fingerprint("drift request", request))
