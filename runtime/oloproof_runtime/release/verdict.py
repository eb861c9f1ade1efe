"""This module applies a policy to a run's scores, and weighs the decisions into a verdict."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

from oloproof_runtime.engine.context import Context
from oloproof_runtime.labels.trust import trust_in
from oloproof_runtime.leakage.status import among, rows_not_left_out, status_now
from oloproof_runtime.release.compared import compared_rules, comparisons_of
from oloproof_runtime.release.rules import abstaining, blocks, decide_rule, decided, distrusted
from oloproof_runtime.runs.stored import Measured, StoredRun
from oloproof_runtime.scoring.built_in import NEVER_MATCH
from oloproof_runtime.scoring.samples import sample_of
from oloproof_schema.canonical import encode
from oloproof_schema.cells import rows_by_value
from oloproof_schema.comparison.record import Comparison
from oloproof_schema.fields import pluck
from oloproof_schema.privacy import Private, publicly
from oloproof_schema.reasons import VOIDING, exit_code_of
from oloproof_schema.record import Stored
from oloproof_schema.release.spec import CountRule, GapRule, PolicySpec
from oloproof_schema.release.verdict import Decision, LeakageStatus, Trust, Verdict
from oloproof_schema.runs.plan import RunPlan
from oloproof_schema.runs.record import Run
from oloproof_schema.scoring.plan import ScoreStep
from oloproof_schema.scoring.spec import ComparingEvaluator
from oloproof_schema.slices import MOST_SLICES, slices_of
from oloproof_stats.estimators import estimator_for

Voids = dict[str, list[str]]
"""Reasons why the evidence decides nothing, whatever it shows, each with sentences that name things."""


def reach_verdict(
    measured: Measured,
    current: RunPlan,
    policy: PolicySpec,
    context: Context,
    voids: Voids,
    same_system: Run | None,
    remarks: list[str],
) -> Verdict:
    """The rules are those of `current`. The numbers are the run's own, even if it is stale.

    `same_system` is a stored run of this system, which may be the one that is decided.
    """
    step, is_stale, root = current.decide, "stale_evidence" in voids, context.root
    groups, copies = measured.groups() if measured.plan.suite.groups else None, measured.copies(current)
    required, share = policy.leakage == "required", policy.max_leaked_share
    suite = current.suite.digest
    leakage = status_now(measured.store, current.owner, suite, root, same_system, required, current.leakage, share)
    unleaked = None if is_stale else rows_not_left_out(leakage, measured)
    counting = partial(among, set(unleaked or ()))
    members = [rows_by_value(measured.each_case(partial(slices_of, slicing))) for slicing in step.slices]
    members = [{scope: counting(rows) for scope, rows in of_field.items()} for of_field in members]
    slices = {
        scope: rows
        for of_field in members
        for scope, rows in sorted(of_field.items(), key=lambda item: (-len(item[1]), item[0]))[:MOST_SLICES]
        if len(rows) >= step.min_slice_support
    }
    trust = [] if voids else trust_in(Measured(measured.store, measured.table, current), policy, root)
    comparisons = comparisons_of(measured.store, measured.stored) if isinstance(measured, StoredRun) else []
    decisions = {decision.rule_id: decision for decision in compared_rules(current, policy, comparisons)}
    as_measured = {metric.name: metric for metric in measured.plan.metrics if is_stale}
    overall, with_leaked, by_slice = [], [], []
    for metric in (as_measured.get(metric.name, metric) for metric in current.metrics):
        sample = replace(sample_of(measured, metric, None if is_stale else context), groups=groups)
        estimator = estimator_for(metric, policy.confidence_level)
        overall.append(estimator.measure(sample.rows(unleaked) if unleaked else sample))
        with_leaked += [estimator.measure(sample)] if unleaked else []
        by_slice += [estimator.measure(sample.rows(rows), scope) for scope, rows in slices.items()]
        for rule in (rule for rule in policy.gate_rules if rule.metric == metric.name):
            by = measured.each_case(partial(slices_of, rule.by)) if isinstance(rule, GapRule) else None
            cases = replace(sample, copies=copies, slices=by)
            # A failure counts though its case has leaked.
            is_whole = not unleaked or isinstance(rule, CountRule)
            if rule.scope or not is_whole:
                rows = measured.scope_rows(rule.conditions) if rule.scope else range(measured.table.cases)
                cases = cases.rows(rows if is_whole else counting(rows))
            known = None if rule.scope or by else with_leaked[-1] if unleaked and is_whole else overall[-1]
            decisions[rule.id] = decide_rule(rule, metric, cases, policy, step.min_slice_support, trust, known)
    unlike = [_unlike_labels(measured, each.metric) for each in overall if "labels_never_match" in each.missing_causes]
    return conclude(
        [decisions[rule.id] for rule in policy.rules],
        policy,
        voids,
        leakage,
        trust,
        [*unlike, *remarks],
        policy_file=step.policy_file,
        metrics=overall,
        with_leaked=with_leaked,
        slices=by_slice,
        slices_left_out=len({scope for of_field in members for scope in of_field}) - len(slices),
    )


def _unlike_labels(measured: Measured, metric: str) -> str:
    spec = next(step.evaluator for step in measured.plan.steps_of(ScoreStep) if step.metric.name == metric)
    assert isinstance(spec, ComparingEvaluator)
    row = list(measured.scores(metric)).index(NEVER_MATCH)
    output, expected = (
        encode(pluck(measured.store.column(measured.table, name)[row], path)).decode()
        for name, path in (("output", spec.output_path), ("expected", spec.expected_path))
    )
    return Private(
        f"For `{metric}`, a prediction is `{output[:80]}` where the expected value is `{expected[:80]}`.",
        f"For `{metric}`, `oloproof inspect --failures` shows the predictions beside the expected values.",
    )


def conclude(
    decisions: list[Decision],
    policy: PolicySpec,
    voids: Voids,
    leakage: LeakageStatus,
    trust: list[Trust],
    details: list[str],
    **measurements: Any,
) -> Verdict:
    """Withdraws the decisions that the evidence cannot carry, and weighs the rest."""
    if leakage.required and leakage.status in ("leaked", "unchecked"):
        voids = voids | {"leakage_found" if leakage.status == "leaked" else "leakage_not_checked": []}
    distrust = {each.metric: each.reason for each in trust if each.reason}
    decisions = [distrusted(d, distrust[d.metric], policy) if d.metric in distrust else d for d in decisions]
    decisions = [abstaining(decision, list(voids)) for decision in decisions] if voids else decisions
    unpassed = [decision for decision in decisions if decision.state != "PASS"]
    is_blind = not any(decision.cases.observed or decision.cases.excluded for decision in decisions)
    blocking = [decision for decision in unpassed if is_blind or blocks(decision.reasons[0], decision, policy)]
    details = [*chain(*voids.values()), *leakage.details, *details]
    exit_code = exit_code_of([*voids, *(reason for decision in blocking for reason in decision.reasons)])
    reasons = [*voids, *(reason for decision in unpassed for reason in decision.reasons)]
    reasons += ["leakage_found"] if leakage.status == "leaked" else []
    return Verdict(
        release_action="BLOCK" if exit_code else "WARN" if reasons else "ALLOW",
        exit_code=exit_code,
        reasons=list(dict.fromkeys(reasons)),
        details=details,
        public_details={str(detail): publicly(detail) for detail in details if publicly(detail) != detail},
        confidence_level=policy.confidence_level,
        decisions=decisions,
        standings=trust,
        leakage=leakage,
        **measurements,
    )


def concluded_again(
    verdict: Verdict, plan: RunPlan, voids: Voids, leakage: LeakageStatus, comparisons: Sequence[Stored[Comparison]]
) -> Verdict:
    """From the verdict's own numbers, under the plan that it was reached by, with other news."""
    policy = plan.decide.policy if verdict.what_if else plan.decide.written_policy or plan.decide.policy
    metrics = {metric.name: metric for metric in plan.metrics}
    decisions = {decision.rule_id: decision for decision in verdict.decisions if not decision.compares}
    for name, decision in decisions.items() if verdict.voids else ():
        estimator = estimator_for(metrics[decision.metric], verdict.confidence_level)
        decisions[name] = decided(decision, {}, estimator, policy, plan.decide.min_slice_support)
    decisions |= {decision.rule_id: decision for decision in compared_rules(plan, policy, comparisons)}
    kept: Voids = {reason: [] for reason in verdict.voids if reason in VOIDING and not reason.startswith("leakage_")}
    details: list[str] = [
        Private(d, verdict.public_details.get(d, d)) for d in verdict.details if d not in verdict.leakage.details
    ]
    numbers = {
        key: getattr(verdict, key)
        for key in ("policy_file", "metrics", "with_leaked", "slices", "slices_left_out", "what_if")
    }
    in_order = [decisions[rule.id] for rule in policy.rules]
    return conclude(in_order, policy, voids | kept, leakage, verdict.standings, details, **numbers)
