"""The leakage step looks for the cases in training data, and records what it finds."""

from oloproof_files.paths import digest_path
from oloproof_runtime.engine.context import Context, Needs, refuse_changed
from oloproof_runtime.leakage.cases import SuiteFields
from oloproof_runtime.leakage.scan import Scan
from oloproof_runtime.leakage.status import status_now
from oloproof_schema.leakage.plan import LeakagePlan, LeakageStep
from oloproof_schema.leakage.record import LeakageCheck, LeakageResult
from oloproof_schema.runs.plan import RunPlan


def run(step: LeakageStep, context: Context, needs: Needs) -> LeakageResult:
    plan, store = context.plan, context.store
    assert isinstance(plan, LeakagePlan | RunPlan)
    suite = SuiteFields(plan.suite.dataset, context.root, step.check)
    if suite.suite.digest != plan.suite.digest:
        refuse_changed([plan.suite.dataset.path])
    digests = {name: plan.digests[name] for name in step.check.training}
    scan = Scan(suite, context.root, lambda done: context.options.progress(step.id, done, len(digests)))
    check = scan.run(digests, step.declared).model_copy(update=plan.owner._asdict())
    refuse_changed([name for name, digest in digests.items() if digest_path(context.root / name) != digest])
    if not step.record:
        return LeakageResult(check)
    earlier = [stored for stored in store.records(LeakageCheck) if plan.owner.owns(stored.record)]
    paths = {file.path for stored in earlier for file in stored.record.files if step.declared}
    check = check.model_copy(update={"replaced": sorted(p for p in paths if not (context.root / p).exists())})
    if isinstance(plan, LeakagePlan):
        stored = context.add(check)
        return LeakageResult(check, stored.id, status_now(store, plan.owner, check.suite, context.root))
    # Run after run finds the same, and one record says it.
    latest = earlier[-1:]
    if not (latest and latest[0].record.model_copy(update={"created_at": ""}).plain() == check.plain()):
        latest = [context.add(check)]
    return LeakageResult(check, latest[0].id)
