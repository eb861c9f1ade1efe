"""Looks for the cases in training data, and records what it finds."""

from oloproof_runtime.context import Context
from oloproof_runtime.executor import refuse_changed
from oloproof_runtime.leakage.cases import SuiteFields
from oloproof_runtime.leakage.scan import Scan
from oloproof_schema.data.files import digest_path
from oloproof_schema.evidence.leakage import LeakageCheck
from oloproof_schema.evidence.record import Stored
from oloproof_schema.plans.leakage import LeakagePlan, LeakageStep
from oloproof_schema.plans.run import RunPlan


def prepare(step: LeakageStep, context: Context) -> None:
    """The whole scan, so that a malformed training row is met before anything is stored."""
    plan = context.plan
    assert isinstance(plan, LeakagePlan | RunPlan)
    suite = SuiteFields(plan.suite.dataset, context.root, step.check)
    if suite.suite.digest != plan.suite.digest:
        refuse_changed([plan.suite.dataset.path])
    inputs = {item.path: item.digest for item in plan.inputs if item.kind == "file"}
    digests = {name: inputs[name] for name in step.check.training}
    scan = Scan(suite, context.root, lambda done: context.options.progress(step.id, done, len(digests)))
    context.outcomes[step.id] = scan.run(digests, step.declared)
    refuse_changed([name for name, digest in digests.items() if digest_path(context.root / name) != digest])


def run(step: LeakageStep, context: Context) -> None:
    if not step.record:
        return
    check, store = context.outcomes[step.id], context.store
    # Run after run finds the same, and one record says it.
    for heading in store.headings(LeakageCheck.folder)[-1:]:
        latest = store.load(LeakageCheck, heading.id).record
        if latest.model_copy(update={"created_at": ""}).plain() == check.plain():
            context.result = Stored(heading.id, latest)
            return
    context.result = store.add(check)
