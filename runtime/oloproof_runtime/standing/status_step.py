"""The status step works out the standing."""

from oloproof_runtime.engine.context import Context, Needs
from oloproof_runtime.standing.weighing import standing_of
from oloproof_schema.standing.plan import StatusStep
from oloproof_schema.standing.result import Standing


def run(step: StatusStep, context: Context, needs: Needs) -> Standing:
    return standing_of(context.store)
