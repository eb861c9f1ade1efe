"""Gets fresh answers to the probes. Nothing stored ever stands in for a call."""

from oloproof_runtime.context import Context
from oloproof_runtime.drift.recording import load_baseline
from oloproof_runtime.drift.sampling import ask, drift_plan, probe_job
from oloproof_schema.plans.drift import ProbeStep


def prepare(step: ProbeStep, context: Context) -> None:
    context.outcomes["baseline"] = load_baseline(context.root / drift_plan(context).spec.baseline).entries()
    if step.samples:
        context.caller(probe_job(context))


def run(step: ProbeStep, context: Context) -> None:
    context.outcomes["replies"] = ask(context, step.id, step.samples)
