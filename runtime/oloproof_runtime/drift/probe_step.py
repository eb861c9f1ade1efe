"""This module gets fresh answers to the probes. Nothing stored ever stands in for a call."""

from oloproof_runtime.drift.check import Check
from oloproof_runtime.drift.recording import load_baseline
from oloproof_runtime.drift.sampling import ask, probe_job
from oloproof_runtime.engine.context import Context, Needs, refuse_changed
from oloproof_schema.drift.plan import DriftPlan, ProbeStep


def prepare(step: ProbeStep, context: Context) -> None:
    """An application that had a baseline and no longer loads is an outcome, which `run` meets."""
    if step.samples and not (step.baseline and context.plan_as(DriftPlan).spec.system):
        context.caller(probe_job(context, step.target))


def run(step: ProbeStep, context: Context, needs: Needs) -> Check:
    """Another command may have written the baseline since the plan was made. What it added has no test in this plan."""
    name = context.plan_as(DriftPlan).spec.of(step.target).baseline
    entries = load_baseline(context.root / name).entries()
    if any(probe not in entries or len(entries[probe].answers) < fewest for probe, fewest in step.baseline.items()):
        refuse_changed([name])
    entries = {probe: entries[probe] for probe in step.baseline}
    return Check(entries, *ask(context, step, step.samples, {p for p, entry in entries.items() if not entry.logprobs}))
