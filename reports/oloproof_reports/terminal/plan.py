"""A plan, for review."""

from oloproof_reports import sentences
from oloproof_reports.terminal.text import Style, columns, inert
from oloproof_schema.plans.base import Plan
from oloproof_schema.plans.run import RunPlan
from oloproof_schema.wording import counted


def plan_text(plan: Plan, style: Style) -> str:
    steps = [
        [f"{index}.", step.id, step.summary + (f" (after {_needs(step.needs)})" if step.needs else "")]
        for index, step in enumerate(plan.steps, 1)
    ]
    facts = [
        ["Calls", f"{plan.calls.system:,} to the system, {plan.calls.judge:,} to judges"],
        ["Hosts", ", ".join(plan.hosts) or "none"],
        ["Secrets", ", ".join(plan.secrets) or "none"],
    ]
    sections = [
        [style(f"Plan {plan.digest[:12]}: {plan.kind} for {inert(plan.project)}", "bold")],
        ["Steps", *columns(steps)],
        ["Inputs", *columns([[item.path, item.digest[:12]] for item in plan.inputs])],
        columns(facts, indent=""),
    ]
    if isinstance(plan, RunPlan):
        sections.append(["Rules", *columns(rule_rows(plan))])
    return "\n\n".join("\n".join(section) for section in sections)


def _needs(needs: list[str]) -> str:
    return ", ".join(needs) if len(needs) <= 3 else f"{needs[0]} and {len(needs) - 1} more"


def rule_rows(plan: RunPlan) -> list[list[str]]:
    """Each rule's id and terms, then what it can decide."""
    metrics = {metric.name: metric for metric in plan.metrics}
    outlooks = {outlook.rule_id: outlook for outlook in plan.decide.outlooks}
    rows = []
    for rule in plan.decide.policy.rules:
        metric = metrics[rule.metric]
        rows.append([rule.id, sentences.rule_terms(rule, metric)])
        if outlook := outlooks.get(rule.id):
            rows.append(["", sentences.outlook(outlook, metric)])
    if plan.decide.policy.leakage == "required":
        rows.append(["leakage", f"a clean check of these {counted(plan.suite.cases, 'case')} is required"])
    return rows
