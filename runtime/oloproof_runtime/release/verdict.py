"""This module applies a policy to a run's scores, and weighs the decisions into a verdict."""

from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from oloproof_runtime.labels.trust import trust_in
from oloproof_runtime.leakage.status import status_now
from oloproof_runtime.release.rules import abstaining, decide_rule, decided
from oloproof_runtime.runs.stored import Measured
from oloproof_schema.errors import listed
from oloproof_schema.fields import split_scope
from oloproof_schema.reasons import exit_code_of
from oloproof_schema.release.spec import PolicySpec
from oloproof_schema.release.verdict import Decision, LeakageStatus, Trust, Verdict
from oloproof_schema.runs.plan import RunPlan
from oloproof_stats.estimators import estimator_for
from oloproof_stats.samples import Sample

Voids = dict[str, list[str]]
"""Reasons why the evidence decides nothing, whatever it shows, each with sentences that name things."""

_MOST_SLICES_PER_FIELD = 100


def reach_verdict(measured: Measured, current: RunPlan, policy: PolicySpec, root: Path, voids: Voids) -> Verdict:
    """The rules are those of `current`. The numbers are the run's own, even if it is stale."""
    step = current.decide
    groups = measured.groups() if measured.plan.suite.groups else None
    scopes = {rule.id: split_scope(rule.scope) for rule in policy.gate_rules if rule.scope}
    members = {path: measured.slice_rows(path) for path in {*step.slices, *(path for path, _ in scopes.values())}}
    slices = {
        f"{path}={value}": rows
        for path in step.slices
        for value, rows in sorted(members[path].items(), key=lambda item: -len(item[1]))[:_MOST_SLICES_PER_FIELD]
        if len(rows) >= step.min_slice_support
    }
    as_measured = {metric.name: metric for metric in measured.plan.metrics}
    overall, by_slice, decisions = [], [], {}
    for metric in (as_measured.get(metric.name, metric) for metric in current.metrics):
        sample, estimator = Sample(measured.scores(metric.name), groups), estimator_for(metric, policy.confidence_level)
        overall.append(estimator.measure(sample))
        by_slice += [estimator.measure(sample.rows(rows), scope) for scope, rows in slices.items()]
        for rule in (rule for rule in policy.gate_rules if rule.metric == metric.name):
            scoped = sample.rows(members[scopes[rule.id][0]].get(scopes[rule.id][1], ())) if rule.scope else sample
            decisions[rule.id] = decide_rule(rule, metric, scoped, policy, step.min_slice_support)
    required = policy.leakage == "required"
    left = listed(rule.id for rule in policy.comparison_rules)
    return conclude(
        [decisions[rule.id] for rule in policy.gate_rules],
        policy,
        voids if policy.gate_rules else voids | {"comparison_required": []},
        status_now(measured.store, current.owner, current.suite.digest, root, required, current.leakage),
        [] if voids else trust_in(replace(measured, plan=current), policy, root),
        [f"Left to `oloproof compare`: {left}."] if left else [],
        policy_file=step.policy_file,
        metrics=overall,
        slices=by_slice,
        slices_left_out=sum(len(members[path]) for path in set(step.slices)) - len(slices),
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
    if leakage.required and leakage.status != "clean":
        voids = voids | {"leakage_found" if leakage.status == "leaked" else "leakage_not_checked": []}
    distrust = {each.metric: [each.reason] for each in trust if each.reason}
    decisions = [
        abstaining(decision, reasons) if (reasons := list(voids) or distrust.get(decision.metric)) else decision
        for decision in decisions
    ]
    unpassed = [decision for decision in decisions if decision.state != "PASS"]
    # No policy can wave through a rule that saw nothing at all.
    blocking = [d for d in unpassed if d.state in policy.blocking_states or not (d.cases.observed or d.cases.excluded)]
    exit_code = exit_code_of([*voids, *(reason for decision in blocking for reason in decision.reasons)])
    reasons = [*voids, *(reason for decision in unpassed for reason in decision.reasons)]
    reasons += ["leakage_found"] if leakage.status == "leaked" else []
    return Verdict(
        release_action="BLOCK" if exit_code else "WARN" if reasons else "ALLOW",
        exit_code=exit_code,
        reasons=list(dict.fromkeys(reasons)),
        details=[*chain(*voids.values()), *leakage.details, *details],
        confidence_level=policy.confidence_level,
        decisions=decisions,
        standings=trust,
        leakage=leakage,
        **measurements,
    )


def concluded_again(verdict: Verdict, plan: RunPlan, voids: Voids, leakage: LeakageStatus) -> Verdict:
    """From the verdict's own numbers, under the plan that it was reached by, with other news of leakage."""
    policy, metrics = plan.decide.written_policy or plan.decide.policy, {m.name: m for m in plan.metrics}
    decisions = verdict.decisions
    if verdict.voids:
        estimators = [estimator_for(metrics[d.metric], verdict.confidence_level) for d in decisions]
        support = plan.decide.min_slice_support
        decisions = [decided(d, {}, each, policy, support) for d, each in zip(decisions, estimators, strict=True)]
    kept: Voids = {reason: [] for reason in verdict.voids if not reason.startswith("leakage_")}
    details = [detail for detail in verdict.details if kept and detail not in verdict.leakage.details]
    numbers = {key: getattr(verdict, key) for key in ("policy_file", "metrics", "slices", "slices_left_out")}
    return conclude(decisions, policy, voids | kept, leakage, verdict.standings, details, **numbers)
