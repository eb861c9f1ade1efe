"""The compare step decides the rules that set one stored run against another. It makes no calls."""

from collections.abc import Callable

from oloproof_runtime.comparison.pairing import Pairing, missing_rows, moved_rows, pair_rows, shared_metrics
from oloproof_runtime.engine.context import Context, Needs
from oloproof_runtime.labels.trust import least_trust
from oloproof_runtime.leakage.status import among, rows_not_left_out, status_now
from oloproof_runtime.release.rules import decide_rule
from oloproof_runtime.release.verdict import Voids, conclude
from oloproof_runtime.runs.stored import StoredRun
from oloproof_schema.canonical import digest_bytes, encode
from oloproof_schema.comparison.plan import CompareStep
from oloproof_schema.comparison.record import Changes, Comparison, ComparisonResult
from oloproof_schema.errors import InputError, counted, listed
from oloproof_schema.privacy import public_id
from oloproof_schema.record import Owner, Stored
from oloproof_schema.release.verdict import Decision, LeakageStatus, Measurement, Trust, Verdict
from oloproof_stats.estimators import estimator_for


def run(step: CompareStep, context: Context, needs: Needs) -> ComparisonResult:
    return compare(step, context, *needs.all(StoredRun).values())


def compare(step: CompareStep, context: Context, candidate: StoredRun, baseline: StoredRun) -> ComparisonResult:
    policy = step.policy
    if candidate.id == baseline.id:
        raise InputError("the candidate and the baseline are the same run", "for example: `compare latest latest~1`")
    metrics = {m.name: m.pointing(step.directions.get(m.name)) for m in shared_metrics(candidate, baseline)}
    unlike = sorted({rule.metric for rule in policy.comparison_rules} - metrics.keys())
    if unlike or not metrics:
        names = listed(unlike) or "any metric"
        raise InputError(f"the two runs did not score {names} in the same way", "run the baseline again")
    pairing = Pairing(candidate, baseline, pair_rows(candidate, baseline))
    groups, ids = pairing.groups(), pairing.ids()
    trust = least_trust([baseline, candidate], list(metrics), policy, context.root)
    copies, support = pairing.copies(), candidate.plan.decide.min_slice_support
    owner, suite, required = Owner.of(candidate.run), candidate.plan.suite.digest, policy.leakage == "required"
    # Cases that the candidate's own policy left out must not come back in under another.
    share = policy.max_leaked_share or candidate.plan.decide.policy.max_leaked_share
    leakage = status_now(
        context.store,
        owner,
        suite,
        context.root,
        candidate.run,
        required,
        candidate.plan.leakage,
        share,
    )
    # The candidate's cases come first among the pairs.
    unleaked = rows_not_left_out(leakage, candidate)
    unleaked = unleaked and [*unleaked, *range(candidate.table.cases, len(pairing.rows or ()))]
    kept = set(unleaked or ())
    measurements, changes, case_ids, shown_ids, decisions = [], [], {}, {}, {}
    for name, metric in metrics.items():
        pairs, estimator = pairing.pairs(metric, context), estimator_for(metric, policy.confidence_level)
        pairs.candidate.groups, pairs.baseline.groups, pairs.candidate.copies = groups, groups, copies
        counting = pairs.rows(unleaked) if unleaked else pairs
        measurements.append(estimator.difference(counting))
        moved, (new, old) = moved_rows(metric, pairs), estimator.sides(counting)
        moved["missing"] = missing_rows(pairs) if measurements[-1].cases.missing else []
        moved = {move: list(among(kept, rows)) for move, rows in moved.items()}
        counts = {move: len(moved[move]) for move in ("fixed", "broken")}
        changes.append(Changes(metric=metric, candidate=new, baseline=old, **counts))
        case_ids[name] = {move: [ids[row] for row in rows] for move, rows in moved.items()}
        shown_ids[name] = {move: [public_id(ids[row], row) for row in rows] for move, rows in moved.items()}
        for rule in (rule for rule in policy.comparison_rules if rule.metric == name):
            scoped = pairs.rows(among(kept, pairing.scope_rows(rule.conditions))) if rule.scope else counting
            decisions[rule.id] = decide_rule(
                rule, metric, scoped, policy, support, trust, None if rule.scope else measurements[-1]
            )
    verdict = _verdict(
        step, pairing, [decisions[rule.id] for rule in policy.comparison_rules], measurements, trust, leakage
    )

    def record(put: Callable[[bytes], str]) -> Comparison:
        sides = {"candidate": candidate.id, "baseline": baseline.id, **Owner.of(candidate.run)._asdict()}
        moved = put(encode(shown_ids))
        return Comparison(**sides, changes=changes, case_ids=moved, verdict=verdict, policy_file=step.policy_file)

    return ComparisonResult(
        Stored("", record(digest_bytes)) if step.what_if else context.try_adding(record), case_ids, shown_ids
    )


def _verdict(
    step: CompareStep,
    pairing: Pairing,
    decisions: list[Decision],
    metrics: list[Measurement],
    trust: list[Trust],
    leakage: LeakageStatus,
) -> Verdict:
    candidate, policy, suite = pairing.candidate, step.policy, pairing.candidate.plan.suite.digest
    voids: Voids = {} if decisions else {"no_comparison_rule": []}
    if step.suite not in (None, suite):
        voids["stale_evidence"] = ["The suite changed after the candidate's run."]
    elif capped := candidate.capped_errors():
        voids["stale_evidence"] = [capped]
    unpaired = sum(None in pair for pair in pairing.rows or ())
    details = [f"The suites differ: {counted(unpaired, 'case')} in only one of the runs count as missing."]
    verdict = conclude(decisions, policy, voids, leakage, trust, details if unpaired else [], metrics=metrics)
    return verdict.model_copy(update={"what_if": step.what_if})
