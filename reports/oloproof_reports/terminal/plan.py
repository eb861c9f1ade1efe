"""A plan, and its difference from the base's, for review."""

from oloproof_reports import plan_sentences as words
from oloproof_reports.terminal.text import Style, columns, inert
from oloproof_reports.terminal.verdict import joined
from oloproof_schema.plans.base import Plan
from oloproof_schema.plans.diff import PlanDiff
from oloproof_schema.plans.run import RunPlan

_COLOURS = {"!": "red", "?": "yellow", "+": "green", "~": "blue"}


def plan_text(plan: Plan, style: Style) -> str:
    sections = [
        [style(inert(words.plan_title(plan)), "bold")],
        ["Steps", *columns(words.step_rows(plan))],
        ["Inputs", *columns([[item.path, item.digest[:12]] for item in plan.inputs])],
        columns(words.fact_rows(plan), indent=""),
    ]
    if isinstance(plan, RunPlan):
        rows = [row for name, *texts in words.rule_rows(plan) for row in zip((name, ""), texts, strict=True) if row[1]]
        sections.append(["Rules", *columns(rows)])
    return joined(sections)


def diff_text(diff: PlanDiff, style: Style) -> str:
    sections = [[style(inert(f"{words.diff_title(diff)}. {words.diff_headline(diff)}."), "bold")]]
    for sign, title, changes in words.diff_sections(diff):
        lines = [style(title, _COLOURS[sign])]
        for change in changes:
            place = style(f"  ({inert(words.change_place(change))})", "dim") if change.file else ""
            lines.append(f"  {style(sign, _COLOURS[sign])} {inert(change.path)}: {inert(change.summary)}{place}")
        sections.append(lines)
    return joined([*sections, list(map(inert, diff.notes))])
