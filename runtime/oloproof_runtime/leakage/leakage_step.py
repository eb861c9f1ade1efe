"""The leakage step looks for the cases in training data, and records what it finds."""

from dataclasses import replace
from functools import partial

from oloproof_files.paths import digest_path
from oloproof_runtime.engine.context import Context, Needs, refuse_changed
from oloproof_runtime.leakage.cases import SuiteFields
from oloproof_runtime.leakage.scan import Scan
from oloproof_runtime.leakage.scanner import Scanner
from oloproof_runtime.leakage.spreading import on_cluster, on_cores
from oloproof_runtime.leakage.status import status_now
from oloproof_runtime.runs.stored import load_run, runs_of
from oloproof_schema.leakage.plan import LeakagePlan, LeakageStep
from oloproof_schema.leakage.record import LeakageCheck, LeakageResult
from oloproof_schema.privacy import public_id
from oloproof_schema.runs.plan import RunPlan


def run(step: LeakageStep, context: Context, needs: Needs) -> LeakageResult:
    plan, store = context.plan, context.store
    assert isinstance(plan, LeakagePlan | RunPlan)
    suite = SuiteFields(plan.suite.dataset, context.root, step.check)
    if suite.suite.digest != plan.suite.digest:
        refuse_changed([plan.suite.dataset.path])
    digests = {name: plan.digests[name] for name in step.check.training}
    scanner = Scanner(suite, context.root)
    scan = Scan(scanner, partial(context.options.progress, f"{step.id} (MB)"))
    # A cluster that calls a run's system need not hold its training data.
    is_remote = context.options.scheduler and isinstance(plan, LeakagePlan)
    spread = partial(on_cluster, context, scanner) if is_remote else partial(on_cores, scanner)
    check = scan.run(digests, step.declared, spread).model_copy(update=plan.owner._asdict())
    refuse_changed([name for name, digest in digests.items() if digest_path(context.root / name) != digest])
    leaks = {*check.leaked, *check.near}
    public_ids = {i: public_id(i, row) for row, i in enumerate(suite.ids) if i in leaks}
    found = LeakageResult(check, public_ids=public_ids, words=scan.words)
    if not step.record:
        return found
    earlier = [stored for stored in store.records(LeakageCheck) if plan.owner.owns(stored.record)]
    paths = {file.path for stored in earlier for file in stored.record.files if step.declared}
    check = check.model_copy(update={"replaced": sorted(p for p in paths if not (context.root / p).exists())})
    found = replace(found, check=check)
    if isinstance(plan, LeakagePlan):
        stored, runs = context.add(found.public.check), runs_of(store, plan.owner)
        newest = load_run(store, runs[-1].id).record if runs else None
        return replace(
            found, record_id=stored.id, with_earlier=status_now(store, plan.owner, check.suite, context.root, newest)
        )
    # Run after run finds the same, and one record says it.
    latest = earlier[-1:]
    if not (latest and latest[0].record.model_copy(update={"created_at": ""}).plain() == found.public.check.plain()):
        latest = [context.add(found.public.check)]
    return replace(found, record_id=latest[0].id)
