"""Starts the drift test, and samples again the probes whose fresh answers are all unusual."""

from oloproof_runtime.context import Context
from oloproof_runtime.drift.check import Check
from oloproof_runtime.drift.constraints import violations
from oloproof_runtime.drift.sampling import ask, drift_plan
from oloproof_runtime.drift.significance import DriftTest
from oloproof_schema.plans.drift import SecondLookStep


def run(step: SecondLookStep, context: Context) -> None:
    spec = drift_plan(context).spec
    check = context.outcomes["check"] = Check(context.outcomes["baseline"], context.outcomes["replies"])
    baseline = {probe: check.entries[probe].answers for probe in step.samples}
    if fresh := {probe: texts for probe in baseline if (texts := check.first[probe].texts)}:
        check.test = DriftTest(baseline, fresh, spec.alpha, len(spec.probes))
        probes = {probe.id: probe for probe in spec.probes}
        suspects = [p for p in check.test.suspects() if step.samples[p] and not violations(probes[p], fresh[p])]
        check.second = ask(context, step.id, {probe: step.samples[probe] for probe in suspects[: step.most_probes]})
