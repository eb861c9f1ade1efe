"""The decide step decides the policy's rules, and stores the run."""

from collections import Counter, defaultdict
from time import time

from oloproof_runtime.engine.context import Context, Needs
from oloproof_runtime.engine.store import Store
from oloproof_runtime.engine.workers.stamps import CHANGED_MIDWAY
from oloproof_runtime.release.verdict import reach_verdict
from oloproof_runtime.runs.cases import Called, Outputs, Scores, Worked, own_files
from oloproof_runtime.runs.identity import identify
from oloproof_runtime.runs.stored import Measured
from oloproof_schema.canonical import decode_lines, encode
from oloproof_schema.errors import listed
from oloproof_schema.release.decide import DecideStep
from oloproof_schema.runs.plan import RunPlan
from oloproof_schema.runs.record import ErrorGroup, Result, Run
from oloproof_schema.scoring.plan import ScoreStep
from oloproof_schema.table import Table


def run(step: DecideStep, context: Context, needs: Needs) -> Result:
    plan, store, worked = context.plan_as(RunPlan), context.store, Worked.from_needs(needs)
    outputs, scores = needs.first(Outputs), needs.all(Scores)
    measured = Measured(store, worked.columns.table(), plan)
    # Files are digested only now, so that a change at any time during the run is seen.
    read = {name: own_files(called.calls, worked.columns) for name, called in needs.all(Called).items()}
    files = {name: digest for call in needs.all(Outputs) for name, digest in read[call].items()}
    declared = context.caller(outputs.calls.job).declared if outputs.calls else {}
    system = identify(plan, declared, (outputs.reused.system.files if outputs.reused else {}) | files)
    evaluator_files = {name: digest for score in scores for name, digest in read[score].items()}
    changed = [name for name, digest in (system.files | evaluator_files).items() if digest == CHANGED_MIDWAY]
    voids = {"stale_evidence": [f"{listed(changed)} {CHANGED_MIDWAY}."]} if changed else {}
    verdict = kept = reach_verdict(measured, plan, step.policy, context.root, voids)
    if step.what_if:
        voids |= {} if step.written_policy else {"what_if_only": []}
        kept = reach_verdict(measured, plan, step.written_policy or step.policy, context.root, voids)
    record = Run(
        description=plan.description,
        plan=store.put(encode(plan.plain())),
        plan_digest=plan.digest,
        fingerprints=plan.fingerprints,
        system=system,
        evaluator_files=evaluator_files,
        evaluator_reads={each.metric.name: list(read[each.id]) for each in plan.steps_of(ScoreStep) if read[each.id]},
        checkpoint=context.options.checkpoint,
        usage={name: called.calls.usage for name, called in needs.all(Called).items() if called.calls},
        table=measured.table,
        metrics=plan.metrics,
        errors=_error_groups(store, measured.table),
        confusions=[score.confusion for score in scores.values() if score.confusion],
        verdict=kept,
        seconds=round(time() - context.started, 3),
    )
    stored = context.add(record)
    worked.resumption.finish()
    return Result(stored, verdict.model_copy(update={"what_if": step.what_if}))


def _error_groups(store: Store, table: Table) -> list[ErrorGroup]:
    """So that reports can show failed calls by cause without reading their content."""
    counts: Counter[tuple[str, str]] = Counter()
    examples: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for column in (name for name in table.columns if name.partition("@")[0] == "error"):
        for errors, id_chunk in zip(store.chunks(table, column), table.columns["id"], strict=True):
            for error, case_id in zip(errors, decode_lines(store.read(id_chunk)), strict=True) if any(errors) else ():
                if error:
                    cause = error["kind"], error["type"]
                    counts[cause] += 1
                    if counts[cause] <= 3 and case_id not in examples[cause]:
                        examples[cause].append(case_id)
    return [ErrorGroup(kind=k, type=t, count=n, examples=examples[k, t]) for (k, t), n in counts.most_common(50)]
