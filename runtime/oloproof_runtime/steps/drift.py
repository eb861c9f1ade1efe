"""Decides a drift check, records the probes that had no baseline, and stores the check."""

from collections import Counter
from collections.abc import Iterable
from statistics import median

from oloproof_runtime.calls.secrets import resolve
from oloproof_runtime.context import Context
from oloproof_runtime.drift.check import Check, Judging, judge
from oloproof_runtime.drift.recording import entry_of, load_baseline, update_baseline
from oloproof_runtime.drift.sampling import drift_plan, total_usage
from oloproof_runtime.executor import refuse_changed
from oloproof_runtime.store.store import Store
from oloproof_schema.canonical import encode
from oloproof_schema.errors import InputError
from oloproof_schema.evidence.drift import EXIT_CODES, DriftCheck, Outcome, ProbeResult
from oloproof_schema.plans.drift import DriftStep, SecondLookStep
from oloproof_schema.specs.drift import DriftSpec

_CHANGES: tuple[Outcome, ...] = ("broken", "drifted", "changed")


def prepare(step: DriftStep, context: Context) -> None:
    """Another command may have written the baseline since the plan was made. What it added has no test in this plan."""
    plan = drift_plan(context)
    entries = load_baseline(context.root / plan.spec.baseline).entries()
    tested = [probe for other in plan.steps if isinstance(other, SecondLookStep) for probe in other.samples]
    fewest_answers = dict.fromkeys(step.floor_alone, 1) | dict.fromkeys(tested, 2)
    if any(probe not in entries or len(entries[probe].answers) < fewest for probe, fewest in fewest_answers.items()):
        refuse_changed([plan.spec.baseline])
    context.outcomes["baseline"] = {probe: entries[probe] for probe in fewest_answers}


def run(step: DriftStep, context: Context) -> None:
    spec = drift_plan(context).spec
    check: Check = context.outcomes["check"]
    second = {probe: replies.texts for probe, replies in check.second.items() if replies.samples}
    finding = check.test.conclude(second) if check.test else None
    moved = finding.moved if finding else set()
    judging = Judging(spec.similarity.floor, set(step.floor_alone), moved, resolve(spec.endpoint.model))
    judged = {probe.id: judge(probe, check, judging) for probe in spec.probes}
    recorded = _record_new(context, check, {p for p, (result, _) in judged.items() if result.outcome == "no_baseline"})
    results = [result.model_copy(update={"recorded": result.id in recorded}) for result, _ in judged.values()]
    outcome = _outcome(results, bool(moved), spec.similarity.floor)
    samples = [sample for probe in judged for sample in check.replies(probe).samples]
    model, baseline_model = _models(check, results)
    seconds = [round(sample.seconds, 6) for sample in samples]
    embedding_usage = context.usage.pop("embed", None)
    record = DriftCheck(
        project=spec.project,
        description=spec.description,
        plan_digest=context.plan.digest,
        outcome=outcome,
        exit_code=int(EXIT_CODES[outcome]),
        p_value=finding.p_value if finding else None,
        alpha=spec.alpha,
        similarity_method=spec.similarity.method,
        similarity_floor=spec.similarity.floor,
        model=model,
        baseline_model=baseline_model,
        usage=total_usage(context),
        probes=results,
        texts=context.store.put(encode({probe: texts.plain() for probe, (_, texts) in judged.items()})),
        baseline_path=spec.baseline,
        system_fingerprints=sorted({s.system_fingerprint for s in samples if s.system_fingerprint}),
        sent=samples[-1].sent if samples else {},
        median_seconds=median(seconds) if seconds else None,
        slowest_seconds=max(seconds, default=None),
        embedding_usage=embedding_usage,
        began_at=_began_at(context.store, spec) if outcome in _CHANGES else None,
    )
    context.result = context.store.add(record)


def _outcome(results: list[ProbeResult], significant: bool, floor: float) -> Outcome:
    found = {result.outcome for result in results}
    if significant and any(result.similarity is not None and result.similarity < floor for result in results):
        found.add("drifted")
    return next(outcome for outcome in EXIT_CODES if outcome in found)


def _record_new(context: Context, check: Check, probes: set[str]) -> set[str]:
    spec = drift_plan(context).spec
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


def _began_at(store: Store, spec: DriftSpec) -> str | None:
    """An outage does not end a series of changes. Nor may a damaged old record cost this check."""
    began_at = None
    for heading in reversed(store.headings(DriftCheck.folder, skip_damaged=True)):
        try:
            earlier = store.load(DriftCheck, heading.id).record
        except InputError:
            continue
        if (earlier.project, earlier.baseline_path) == (spec.project, spec.baseline):
            if earlier.outcome in _CHANGES:
                began_at = earlier.created_at
            elif earlier.outcome != "unreachable":
                break
    return began_at
