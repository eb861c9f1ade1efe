"""Gets fresh answers to the probes. Nothing stored ever stands in for a call."""

from oloproof_runtime.context import Context
from oloproof_runtime.drift.sampling import ask, probe_job
from oloproof_schema.plans.drift import ProbeStep


def prepare(step: ProbeStep, context: Context) -> None:
    if step.samples:
        context.caller(probe_job(context))


def run(step: ProbeStep, context: Context) -> None:
    context.outcomes["replies"] = ask(context, step.id, step.samples)
