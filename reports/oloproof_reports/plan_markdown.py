"""A plan and its changes, as a comment on a pull request. What weakens the gate is first, so it is cut last."""

from collections.abc import Sequence

from oloproof_reports import plan_sentences as words
from oloproof_reports.markdown_text import code, escape, within_limit
from oloproof_schema.errors import Diagnostic
from oloproof_schema.plans.base import Plan
from oloproof_schema.plans.diff import Change, PlanDiff
from oloproof_schema.plans.run import RunPlan


def plan_markdown(plans: Sequence[Plan], diff: PlanDiff | None, warnings: Sequence[Diagnostic]) -> str:
    blocks = ["### Oloproof plan"]
    if diff:
        blocks = [f"### Oloproof plan: {words.diff_headline(diff).lower()}", f"{escape(words.diff_title(diff))}."]
        blocks += (f"> {_with_code(note)}" for note in diff.notes)
        for _, title, changes in words.diff_sections(diff):
            blocks += [f"#### {title}", "\n".join(map(_change, changes))]
    if warnings:
        blocks += ["#### Warnings", _diagnostics(warnings)]
    for plan in plans:
        body = _plan(plan)
        blocks += [f"<details><summary>The whole {plan.kind} plan</summary>", *body, "</details>"] if diff else body
    return within_limit("\n\n".join(blocks) + "\n")


def failure_markdown(diagnostics: Sequence[Diagnostic]) -> str:
    """So that a comment does not go on showing an earlier commit's plan."""
    return within_limit(f"### Oloproof could not make a plan\n\n{_diagnostics(diagnostics)}\n")


def _change(change: Change) -> str:
    place = f" ({code(words.change_place(change))})" if change.file else ""
    return f"- {code(change.path)}: {escape(change.summary)}{place}"


def _diagnostics(diagnostics: Sequence[Diagnostic]) -> str:
    return "\n".join(f"- {_with_code(str(diagnostic)[:2000])}" for diagnostic in diagnostics)


def _with_code(message: str) -> str:
    """Messages put names between backticks."""
    parts = message.split("`")
    if len(parts) % 2 == 0:
        return escape(message)
    return "".join(
        code(part) if index % 2 else " " * part.startswith(" ") + escape(part) for index, part in enumerate(parts)
    )


def _plan(plan: Plan) -> list[str]:
    blocks = [f"**{escape(words.plan_title(plan).strip())}**"]
    if isinstance(plan, RunPlan):
        rows = [f"| {code(name)} | {escape(terms)} | {escape(can)} |" for name, terms, can in words.rule_rows(plan)]
        blocks.append("\n".join(["| Rule | Needs | Can decide |", "|---|---|---|", *rows]))
    return [
        *blocks,
        "\n".join(f"{number} {code(name)}: {escape(summary)}" for number, name, summary in words.step_rows(plan)),
        "\n".join(f"- {name}: {escape(value)}" for name, value in words.fact_rows(plan)),
    ]
