"""This step gathers the results of a spec's several endpoints."""

from oloproof_runtime.engine.context import Context, Needs
from oloproof_schema.drift.plan import TableStep
from oloproof_schema.drift.record import DriftResult, EndpointResults, Recording


def run(step: TableStep, context: Context, needs: Needs) -> EndpointResults:
    results: dict[str, DriftResult | Recording] = {**needs.all(DriftResult), **needs.all(Recording)}
    return EndpointResults({target: results[name] for target, name in zip(step.targets, step.needs, strict=True)})
