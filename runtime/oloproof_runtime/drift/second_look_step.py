"""Starts the drift test, and samples again the probes whose fresh answers are all unusual."""

from dataclasses import replace

from oloproof_runtime.drift.check import Check
from oloproof_runtime.drift.constraints import violations
from oloproof_runtime.drift.sampling import ask
from oloproof_runtime.drift.significance import DriftTest
from oloproof_runtime.engine.context import Context, Needs
from oloproof_schema.drift.plan import DriftPlan, SecondLookStep


def run(step: SecondLookStep, context: Context, needs: Needs) -> Check:
    spec, check = context.plan_as(DriftPlan).spec, needs.first(Check)
    baseline = {probe: check.entries[probe].answers for probe in step.samples}
    if not (fresh := {probe: texts for probe in baseline if (texts := check.first[probe].texts)}):
        return check
    test, probes = DriftTest(baseline, fresh, spec.alpha, len(spec.probes)), {probe.id: probe for probe in spec.probes}
    suspects = [p for p in test.suspects() if step.samples[p] and not violations(probes[p], check.first[p].as_given)]
    second, usage = ask(context, step.id, {probe: step.samples[probe] for probe in suspects[: step.most_probes]})
    return replace(check, test=test, second=second, usage=check.usage + usage)
