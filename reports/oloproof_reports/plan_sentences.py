"""What the terminal and Markdown both say of a plan and of its changes."""

from oloproof_reports import sentences
from oloproof_schema.plans.base import Plan
from oloproof_schema.plans.diff import Change, PlanDiff
from oloproof_schema.plans.run import RunPlan
from oloproof_schema.wording import counted


def plan_title(plan: Plan) -> str:
    return f"Plan {plan.digest[:12]}: {plan.kind} for {plan.project}"


def step_rows(plan: Plan) -> list[list[str]]:
    return [
        [f"{index}.", step.id, step.summary + (f" (after {_needs(step.needs)})" if step.needs else "")]
        for index, step in enumerate(plan.steps, 1)
    ]


def _needs(needs: list[str]) -> str:
    return ", ".join(needs) if len(needs) <= 3 else f"{needs[0]} and {len(needs) - 1} more"


def fact_rows(plan: Plan) -> list[list[str]]:
    return [
        ["Calls", f"{plan.calls.system:,} to the system, {plan.calls.judge:,} to judges"],
        ["Hosts", ", ".join(plan.hosts) or "none"],
        ["Secrets", ", ".join(plan.secrets) or "none"],
    ]


def rule_rows(plan: RunPlan) -> list[tuple[str, str, str]]:
    """Each rule's id, its terms, and what it can decide."""
    metrics = {metric.name: metric for metric in plan.metrics}
    outlooks = {outlook.rule_id: outlook for outlook in plan.decide.outlooks}
    rows = []
    for rule in plan.decide.policy.rules:
        metric, outlook = metrics[rule.metric], outlooks.get(rule.id)
        rows.append(
            (rule.id, sentences.rule_terms(rule, metric), sentences.outlook(outlook, metric) if outlook else "")
        )
    if plan.decide.policy.leakage == "required":
        rows.append(("leakage", f"a clean check of these {counted(plan.suite.cases, 'case')} is required", ""))
    return rows


def diff_title(diff: PlanDiff) -> str:
    return f"Compared with {diff.ref} ({diff.commit[:12]})"


def diff_headline(diff: PlanDiff) -> str:
    if not diff.changes:
        return "No change in meaning"
    count = len(diff.weakenings)
    verdict = f"{counted(count, 'change')} weaken{'s' if count == 1 else ''}" if count else "No change weakens"
    access = ", and there is a new host or secret" if any(change.new_access for change in diff.changes) else ""
    return f"{verdict} the gate{access}"


def diff_sections(diff: PlanDiff) -> list[tuple[str, str, list[Change]]]:
    """Those that are not empty, each with a sign and a title."""
    titles = {"!": "Weakens the gate", "?": "New hosts and secrets", "+": "Tightens the gate", "~": "Other changes"}
    signs = {"weakens": "!", "tightens": "+", "neutral": "~"}
    return [
        (sign, title, changes)
        for sign, title in titles.items()
        if (changes := [c for c in diff.changes if ("?" if c.new_access else signs[c.effect]) == sign])
    ]


def change_place(change: Change) -> str:
    return ":".join(str(part) for part in (change.file, change.line) if part)
