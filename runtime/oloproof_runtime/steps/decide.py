"""Decides the policy's rules, and stores the run."""

import os
from time import time

from oloproof_runtime.calls.messages import FileStamps, merge_stamps
from oloproof_runtime.context import Context
from oloproof_runtime.deciding.summaries import confusions, error_groups
from oloproof_runtime.deciding.verdict import Void, reach_verdict
from oloproof_runtime.identity import CHANGED_MIDWAY, digests_of, identify
from oloproof_runtime.steps.call import job_of
from oloproof_schema.canonical import encode
from oloproof_schema.errors import listed
from oloproof_schema.evidence.run import Run, SystemIdentity
from oloproof_schema.plans.run import CallStep, DecideStep, RunPlan, ScoreStep


def run(step: DecideStep, context: Context) -> None:
    plan, store, table = context.plan, context.store, context.table.table()
    assert isinstance(plan, RunPlan) and context.resumption
    system = _system_identity(plan, context)
    evaluator_stamps = [context.outcomes.get(score.id, {}) for score in plan.steps_of(ScoreStep)]
    evaluator_files = _files_read(plan, context, evaluator_stamps, [score.id for score in plan.steps_of(ScoreStep)])
    changed = [name for name, digest in (system.files | evaluator_files).items() if digest == CHANGED_MIDWAY]
    void = Void("stale_evidence", [f"{listed(changed)} {CHANGED_MIDWAY}."]) if changed else None
    context.result = store.add(
        Run(
            project=plan.project,
            description=plan.description,
            plan=store.put(encode(plan.plain())),
            plan_digest=plan.digest,
            fingerprints=plan.fingerprints,
            system=system,
            evaluator_files=evaluator_files,
            checkpoint=context.options.checkpoint,
            usage=context.usage,
            table=table,
            metrics=plan.metrics,
            errors=error_groups(store, table),
            confusions=confusions(store, table, plan),
            verdict=reach_verdict(plan, table, store, context.root, void),
            seconds=round(time() - context.started, 3),
        )
    )
    context.resumption.finish()


def _system_identity(plan: RunPlan, context: Context) -> SystemIdentity:
    if plan.system.recorded:
        return identify(plan, {}, {})
    calls = plan.steps_of(CallStep)
    caller = context.caller(job_of(calls[0], context))
    files = _files_read(plan, context, [caller.files], [call.id for call in calls])
    reused = context.outcomes["reused"].system.files if "reused" in context.outcomes else {}
    return identify(plan, caller.declared, reused | files)


def _files_read(plan: RunPlan, context: Context, stamps: list[FileStamps], steps: list[str]) -> dict[str, str]:
    """In this attempt or an interrupted one. The files that cases name belong to the suite instead."""
    assert context.resumption
    merged: FileStamps = {}
    for news in (*(context.resumption.files[step] for step in steps), *stamps):
        merge_stamps(merged, news)
    starts = (context.root, (context.root / plan.suite.dataset.path).parent)
    for chunk in context.table.values("files") if merged else ():
        for name in {name for files in filter(None, chunk) for name in files}:
            for start in starts:
                merged.pop(os.path.relpath(os.path.join(start, name), context.root), None)
    digests = digests_of(context.root, merged)
    # One that was first written during the run, and again after it was read, is a subprocess's scratch file.
    scratch = {name for name, stamp in merged.items() if stamp and stamp[0] / 1e9 > context.started}
    return {name: digest for name, digest in digests.items() if digest != CHANGED_MIDWAY or name not in scratch}
