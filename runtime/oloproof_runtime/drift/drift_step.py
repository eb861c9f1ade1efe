"""This module decides a drift check, records the probes that had no baseline, and stores the check."""

from collections import Counter
from collections.abc import Iterable
from statistics import median

from oloproof_runtime.drift.check import Check, judge
from oloproof_runtime.drift.history import checks_of, onset
from oloproof_runtime.drift.recording import entry_of, update_baseline
from oloproof_runtime.drift.sampling import sample_of
from oloproof_runtime.engine.context import Context, Needs
from oloproof_schema.canonical import encode
from oloproof_schema.drift.plan import DriftPlan, DriftStep
from oloproof_schema.drift.record import ALARMS, OUTCOMES, DriftCheck, DriftResult, Outcome, ProbeResult
from oloproof_schema.drift.spec import DriftSpec
from oloproof_schema.reasons import exit_code_of


def run(step: DriftStep, context: Context, needs: Needs) -> DriftResult:
    plan, check = context.plan_as(DriftPlan), needs.first(Check)
    spec = plan.spec.of(step.target)
    context.begin_writing()
    decision = check.test.conclude(sample_of(check.second)) if check.test else None
    floor_alone = set(step.floor_alone)
    judged = {probe.id: judge(probe, check, spec, decision, probe.id in floor_alone) for probe in spec.probes}
    recorded = _record_new(
        context, spec, check, {p for p, (result, _) in judged.items() if result.outcome == "no_baseline"}
    )
    results = [result.model_copy(update={"recorded": result.id in recorded}) for result, _ in judged.values()]
    outcome = _outcome(results, bool(decision and decision.moved_in_text), spec.similarity.floor)
    samples = [sample for probe in judged for sample in check.replies(probe).samples]
    model, baseline_model = _models(check, results)
    seconds = [round(sample.seconds, 6) for sample in samples]
    texts = {probe: texts for probe, (_, texts) in judged.items()}
    sent = samples[-1].sent if samples else {}
    earlier = checks_of(context.store, plan, step.target, skip_damaged=True) if outcome in ALARMS else ()
    since, began_at = onset(earlier, decision.since if decision else None, outcome)
    record = DriftCheck(
        spec=plan.owner_of(step.target).spec,
        description=spec.description,
        plan_digest=plan.digest,
        outcome=outcome,
        exit_code=exit_code_of([outcome]),
        p_value=decision.p_value if decision else None,
        alpha=spec.alpha,
        similarity_method=spec.similarity.method,
        similarity_floor=spec.similarity.floor,
        model=model,
        baseline_model=baseline_model,
        usage=check.usage,
        probes=results,
        texts=context.store.put(encode({probe: texts[probe].plain() for probe in texts})),
        baseline_path=spec.baseline,
        system_fingerprints=sorted({s.system_fingerprint for s in samples if s.system_fingerprint}),
        sent=sent,
        median_seconds=median(seconds) if seconds else None,
        slowest_seconds=max(seconds, default=None),
        embedding_usage=check.embedding_usage,
        began_at=began_at,
        since=since,
        pooled_checks=check.test.pooled_checks if check.test else 0,
        stopped=check.stopped,
        watched=[plan.owner_of(target).spec for target in plan.spec.targets],
        traces=check.test.memory.traces if check.test else {},
    )
    return DriftResult(context.add(record), texts, sent)


def _outcome(results: list[ProbeResult], significant: bool, floor: float) -> Outcome:
    found = {result.outcome for result in results}
    if significant and any(result.similarity is not None and result.similarity < floor for result in results):
        found.add("drifted")
    return next(outcome for outcome in OUTCOMES if outcome in found)


def _record_new(context: Context, spec: DriftSpec, check: Check, probes: set[str]) -> set[str]:
    new = {probe.id: entry_of(probe, check.first[probe.id].samples) for probe in spec.probes if probe.id in probes}
    if not new:
        return set()
    return set(update_baseline(context.root / spec.baseline, lambda now: {p: new[p] for p in new if p not in now}))


def _models(check: Check, results: list[ProbeResult]) -> tuple[str | None, str | None]:
    """The echoed name and the baseline's. Where they differ for some probes, it is those that are named."""

    def commonest(names: Iterable[str | None]) -> list[str]:
        return [name for name, _ in Counter(filter(None, names)).most_common()]

    probes = [result.id for result in results if result.model_changed] or [result.id for result in results]
    before = commonest(c.model for probe in probes if probe in check.entries for c in check.entries[probe].captures)
    echoed = commonest(sample.model for probe in probes for sample in check.replies(probe).samples)
    return min(echoed, key=before.__contains__, default=None), next(iter(before), None)
