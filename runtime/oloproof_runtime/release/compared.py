"""This module decides the rules that compare two runs, from the comparisons that are stored."""

from collections.abc import Sequence
from functools import cache

from oloproof_runtime.engine.store import Store
from oloproof_runtime.release.rules import decided, distrusted, terms_of
from oloproof_schema.comparison.record import Comparison
from oloproof_schema.errors import Exit
from oloproof_schema.record import Owner, Stored
from oloproof_schema.release.spec import PolicySpec
from oloproof_schema.release.verdict import Decision
from oloproof_schema.runs.plan import RunPlan
from oloproof_schema.runs.record import Run
from oloproof_stats.estimators import estimator_for
from oloproof_stats.samples import Pairs, Sample


def open_comparisons(comparisons: list[Stored[Comparison]], own_runs: set[str]) -> list[Stored[Comparison]]:
    """Of one system's, those with a rule that no later one has answered. Matching itself answers no other rival."""
    standing: list[Stored[Comparison]] = []
    for stored in sorted(comparisons, key=lambda stored: stored.record.created_at):
        if (later := stored.record).verdict.decisions:
            rivals = [each for each in standing if later.baseline not in own_runs or each.record.baseline in own_runs]
            answered = {each.id for each in rivals if _answers(later, each.record)}
            standing = [each for each in standing if each.id not in answered] + [stored]
    return standing


def _answers(later: Comparison, earlier: Comparison) -> bool:
    """It must speak to the same rules, or to their file as edited. An undecided comparison answers no FAIL."""
    unpassed = {decision.rule_id for decision in earlier.verdict.decisions if decision.state != "PASS"}
    same_rules = later.policy_file == earlier.policy_file or unpassed <= {d.rule_id for d in later.verdict.decisions}
    return same_rules and (earlier.verdict.exit_code != Exit.FAIL or later.verdict.exit_code in (0, Exit.FAIL))


def are_alike(one: Run, other: Run) -> bool:
    """Whether two runs measure the same thing. An edit that changes no output makes no new system."""
    same_outputs = one.table.columns["output"] == other.table.columns["output"]
    return one.fingerprints.suite == other.fingerprints.suite and (
        one.system.digest == other.system.digest or same_outputs
    )


def comparisons_of(store: Store, run: Stored[Run]) -> list[Stored[Comparison]]:
    """Those that stand: its own, and those that a run like it did not pass. Running again answers none."""
    record, present = run.record, set(store.record_ids(Run.folder))
    comparisons = [each for each in store.records(Comparison) if Owner.of(record).owns(each.record)]
    own = [each for each in comparisons if each.record.candidate == run.id]

    @cache
    def is_alike(run_id: str) -> bool:
        other = store.load(Run, run_id).record if run_id in present else None
        return bool(other and other.checkpoint is None and are_alike(other, record))

    if any(each.record.verdict.exit_code and each.record.created_at < record.created_at for each in comparisons):
        own += [
            each
            for each in comparisons
            if each.record.created_at < record.created_at and is_alike(each.record.candidate)
        ]
    standing = open_comparisons(own, set(filter(is_alike, {each.record.baseline for each in own})))
    return [
        each
        for each in standing
        if (
            record.baseline in (None, each.record.baseline)
            if each.record.candidate == run.id
            else each.record.verdict.exit_code == Exit.FAIL
        )
    ]


def compared_rules(plan: RunPlan, policy: PolicySpec, comparisons: Sequence[Stored[Comparison]]) -> list[Decision]:
    """Where a rule was decided against several opponents, the worst outcome counts."""
    metrics, decisions = {metric.name: metric for metric in plan.metrics}, []
    for rule in policy.comparison_rules:
        terms, metric = terms_of(rule, metrics[rule.metric]), metrics[rule.metric]
        found = [
            (earlier, stored.record)
            for stored in reversed(comparisons)
            for earlier in stored.record.verdict.decisions
            if stored.record.verdict.confidence_level == policy.confidence_level
            and (earlier.rule_id, earlier.metric, earlier.scope) == (rule.id, rule.metric, rule.scope_name)
            and all(getattr(earlier, key) == terms.get(key) for key in ("kind", "min", "max"))
        ]
        estimator, again = estimator_for(metric, policy.confidence_level), []
        for earlier, comparison in found:
            terms["opponent"] = comparison.baseline
            decision = decided(earlier, terms, estimator, policy, plan.decide.min_slice_support)
            distrust = [each.reason for each in comparison.verdict.standings if each.metric == rule.metric]
            again.append(distrusted(decision, distrust[0], policy) if distrust and distrust[0] else decision)
        unmeasured = estimator.difference(Pairs(Sample([]), Sample([])), rule.scope_name)
        required = Decision(**dict(unmeasured), **terms, state="INSUFFICIENT_EVIDENCE", reasons=["comparison_required"])
        decisions.append(min(again, key=lambda each: (each.state != "FAIL", each.state == "PASS"), default=required))
    return decisions
