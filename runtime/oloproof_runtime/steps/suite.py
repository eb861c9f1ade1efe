"""Copies the suite into the store, as the first columns of the table."""

from oloproof_runtime.context import Context
from oloproof_runtime.executor import refuse_changed
from oloproof_runtime.resuming import Resumption
from oloproof_schema.data.suite import Suite
from oloproof_schema.plans.run import RunPlan
from oloproof_schema.plans.suite import SuiteStep


def prepare(step: SuiteStep, context: Context) -> None:
    if isinstance(context.plan, RunPlan):
        context.resumption = Resumption(context.plan, context.store, context.options.checkpoint)
        if context.options.resume:
            context.resumption.pick_up(context.root, context.options.notice)


def run(step: SuiteStep, context: Context) -> None:
    suite = Suite(step.dataset, context.root)
    for chunk, cases in enumerate(suite):
        context.table.sizes.append(len(cases))
        for column, lines in cases.encoded.items():
            context.table.put(column, chunk, lines)
        context.options.progress(step.id, suite.count, step.cases)
    if suite.digest != step.digest:
        refuse_changed([step.dataset.path])
    if context.resumption:
        context.cleanup.callback(context.resumption.begin().close)
