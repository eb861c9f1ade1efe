"""Applies a plan's policy to a table of scores."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from oloproof_runtime.deciding.leakage_status import leakage_status
from oloproof_runtime.deciding.measuring import Sample, groups_of, measure, slice_rows
from oloproof_runtime.deciding.rules import abstaining, decide_rule
from oloproof_runtime.deciding.trust import standings
from oloproof_runtime.store.store import Store
from oloproof_schema.errors import Exit, listed, most_severe
from oloproof_schema.evidence.table import Table, score_column
from oloproof_schema.evidence.verdict import Decision, LeakageStatus, Standing, Verdict
from oloproof_schema.plans.run import RunPlan
from oloproof_schema.slices import split_scope
from oloproof_schema.specs.policy import PolicySpec

_MOST_SLICES_PER_FIELD = 100


@dataclass
class Void:
    """A reason why the evidence decides nothing, whatever it shows."""

    reason: str
    details: list[str]


def reach_verdict(plan: RunPlan, table: Table, store: Store, root: Path, void: Void | None = None) -> Verdict:
    step, policy = plan.decide, plan.decide.policy
    confidence = policy.confidence_level
    groups = groups_of(store, table) if plan.suite.groups else None
    scopes = {rule.id: split_scope(rule.scope) for rule in policy.gate_rules if rule.scope}
    members = {path: slice_rows(store, table, path) for path in {*step.slices, *(p for p, _ in scopes.values())}}
    slices = {
        f"{path}={value}": rows
        for path in step.slices
        for value, rows in sorted(members[path].items(), key=lambda item: -len(item[1]))[:_MOST_SLICES_PER_FIELD]
        if len(rows) >= step.min_slice_support
    }
    overall, by_slice, decisions = [], [], {}
    for metric in plan.metrics:
        # A stale run may lack a metric that the project has since gained.
        column = score_column(metric.name)
        scores = store.column(table, column) if column in table.columns else ["missing:not_measured"] * table.cases
        sample = Sample(scores, groups)
        overall.append(measure(metric, sample, confidence))
        by_slice += [measure(metric, sample.rows(rows), confidence, scope) for scope, rows in slices.items()]
        for rule in (rule for rule in policy.gate_rules if rule.metric == metric.name):
            scoped = sample.rows(members[scopes[rule.id][0]].get(scopes[rule.id][1], ())) if rule.scope else sample
            decisions[rule.id] = decide_rule(rule, metric, scoped, policy, step.min_slice_support)
    voids = [void] if void else []
    if not policy.gate_rules:
        voids.append(Void("comparison_required", []))
    leakage, details = leakage_status(store, plan.fingerprints.suite, root, policy.leakage == "required", plan.leakage)
    if policy.comparison_rules:
        details.append(f"Left to `oloproof compare`: {listed(rule.id for rule in policy.comparison_rules)}.")
    return conclude(
        [decisions[rule.id] for rule in policy.gate_rules],
        policy,
        voids,
        leakage,
        [] if void else standings(plan, table, policy, store, root),
        details,
        metrics=overall,
        slices=by_slice,
        slices_left_out=sum(len(members[path]) for path in set(step.slices)) - len(slices),
    )


def conclude(
    decisions: list[Decision],
    policy: PolicySpec,
    voids: list[Void],
    leakage: LeakageStatus,
    trust: list[Standing],
    details: list[str],
    **measurements: Any,
) -> Verdict:
    """Withdraws the decisions that the evidence cannot carry, and weighs the rest."""
    if leakage.required and leakage.status != "clean":
        voids = [*voids, Void("leakage_found" if leakage.status == "leaked" else "leakage_not_checked", [])]
    void_reasons = [void.reason for void in voids]
    distrust = {standing.metric: [standing.reason] for standing in trust if standing.reason}
    decisions = [
        abstaining(decision, reasons) if (reasons := void_reasons or distrust.get(decision.metric)) else decision
        for decision in decisions
    ]
    unpassed = [decision for decision in decisions if decision.state != "PASS"]
    # No policy can wave through a rule that saw nothing at all.
    blocking = [d for d in unpassed if d.state in policy.blocking_states or not (d.cases.observed or d.cases.excluded)]
    codes = [Exit.UNFINISHED if reason == "run_not_finished" else Exit.INSUFFICIENT_EVIDENCE for reason in void_reasons]
    exit_code = most_severe([*codes, *(Exit[decision.state] for decision in blocking)])
    reasons = [*void_reasons, *(reason for decision in unpassed for reason in decision.reasons)]
    reasons += ["leakage_found"] if leakage.status == "leaked" else []
    return Verdict(
        release_action="BLOCK" if exit_code else "WARN" if reasons else "ALLOW",
        exit_code=int(exit_code),
        reasons=list(dict.fromkeys(reasons)),
        details=[*(detail for void in voids for detail in void.details), *details],
        confidence_level=policy.confidence_level,
        decisions=decisions,
        standings=trust,
        leakage=leakage,
        **measurements,
    )
