"""This module describes plans and their changes for review. What weakens the gate is first, so it is cut last."""

from collections.abc import Iterator, Sequence

from oloproof_reports.render.markdown import comment_markdown
from oloproof_reports.render.plain_text import Style
from oloproof_reports.render.terminal import blocks_text
from oloproof_reports.sentences import threshold
from oloproof_reports.view import blocks as view
from oloproof_reports.view.pieces import code, metric_named, muted, prose, short
from oloproof_schema.errors import Diagnostic, Place, counted
from oloproof_schema.plan import Plan
from oloproof_schema.plan_diff import PlanDiff
from oloproof_schema.release.decide import Outlook
from oloproof_schema.release.spec import CountRule, GapRule, IntervalRule, RuleSpec
from oloproof_schema.runs.plan import RunPlan
from oloproof_schema.scoring.plan import Metric

_SECTIONS = {"!": "Weakens the gate", "?": "New hosts and secrets", "+": "Tightens the gate", "~": "Other changes"}
_SIGNS = {"weakens": "!", "tightens": "+", "neutral": "~"}


def plan_text(plans: Sequence[Plan], diff: PlanDiff | None, style: Style) -> str:
    if diff:
        return blocks_text([view.Heading(f"{_base(diff)} {diff_headline(diff)}."), *_changes(diff, False)], style)
    return blocks_text([block for plan in plans for block in _plan(plan)], style)


def plan_markdown(plans: Sequence[Plan], diff: PlanDiff | None, warnings: Sequence[Diagnostic]) -> str:
    blocks: list[view.Block] = [view.Heading("Oloproof plan")]
    if diff:
        blocks = [
            view.Heading(f"Oloproof plan: {diff_headline(diff).lower()}"),
            view.Paragraph(_base(diff)),
            *_changes(diff, True),
        ]
    blocks += [view.Heading("Warnings", 3), _listed(warnings)] if warnings else []
    for plan in plans:
        blocks += [view.Fold(f"The whole {plan.kind} plan", _plan(plan))] if diff else _plan(plan)
    return comment_markdown(blocks)


def failure_markdown(diagnostics: Sequence[Diagnostic]) -> str:
    """So that a comment does not go on showing an earlier commit's plan."""
    return comment_markdown([view.Heading("Oloproof could not make a plan"), _listed(diagnostics)])


def _listed(diagnostics: Sequence[Diagnostic]) -> view.Block:
    return view.Bullets([prose(str(diagnostic)) for diagnostic in diagnostics])


def _base(diff: PlanDiff) -> str:
    return f"Compared with {diff.ref} ({short(diff.commit)})."


def diff_headline(diff: PlanDiff) -> str:
    if not diff.changes:
        return "No change in meaning"
    count = len(diff.weakenings)
    verdict = f"{counted(count, 'change')} weaken{'s' if count == 1 else ''}" if count else "No change weakens"
    access = ", and there is a new host or secret" if any(change.new_access for change in diff.changes) else ""
    return f"{verdict} the gate{access}"


def _changes(diff: PlanDiff, is_public: bool) -> list[view.Block]:
    blocks: list[view.Block] = [view.Paragraph(prose(note)) for note in diff.notes]
    for sign, title in _SECTIONS.items():
        lines: list[view.Inline] = [
            (
                f"{sign} ",
                code(c.path),
                f": {c.public_summary if is_public else c.summary}",
                muted(f"  ({Place(c.file, c.line)})") if c.file else "",
            )
            for c in diff.changes
            if ("?" if c.new_access else _SIGNS[c.effect]) == sign
        ]
        blocks += [view.Heading(title, 3), view.Bullets(lines)] if lines else []
    return blocks


def _plan(plan: Plan) -> list[view.Block]:
    steps = [view.Row((code(step.id), step.summary + _after(step.needs))) for step in plan.steps]
    inputs = [(code(item.path), short(item.digest)) for item in plan.inputs]
    facts = [
        ("Calls", f"{plan.calls.system:,} to the system, {plan.calls.judge:,} to judges"),
        ("Hosts", ", ".join(plan.hosts) or "none"),
        ("Secrets", ", ".join(plan.secrets) or "none"),
    ]
    rules: list[view.Block] = (
        [view.Heading("Rules", 3), view.Facts(list(_rules(plan)))] if isinstance(plan, RunPlan) else []
    )
    return [
        view.Heading(f"Plan {short(plan.digest)}: {plan.kind} for {plan.project}", 3),
        view.Table("Steps", [view.Column("Step"), view.Column("What it does")], steps),
        view.Table("Inputs", [view.Column("Input"), view.Column("Digest")], list(map(view.Row, inputs))),
        view.Facts(facts),
        *rules,
    ]


def _after(needs: list[str]) -> str:
    named = ", ".join(needs) if len(needs) < 3 else f"{needs[0]} and {len(needs) - 1} more"
    return f" (after {named})" if needs else ""


def _rules(plan: RunPlan) -> Iterator[tuple[str, view.Inline]]:
    """Each rule's terms, and what it can decide."""
    outlooks = {outlook.rule_id: outlook for outlook in plan.decide.outlooks}
    for rule in plan.decide.policy.rules:
        metric = metric_named(rule.metric, plan.metrics)
        can = [_outlook(outlooks[rule.id], metric)] if rule.id in outlooks else []
        yield rule.id, view.Lines((prose(_terms(rule, metric)), *can))
    if plan.decide.policy.leakage == "required":
        yield "leakage", f"a clean check of these {counted(plan.suite.cases, 'case')} is required"


def _terms(rule: RuleSpec, metric: Metric) -> str:
    name = f"{rule.metric} where {rule.scope_name}" if rule.scope else rule.metric
    if isinstance(rule, CountRule):
        return f"{name} has at most {counted(rule.max_failures, 'failure')}"
    if isinstance(rule, IntervalRule):
        word, bar = ("at least", rule.min) if rule.min is not None else ("at most", rule.max or 0)
        return f"{name} is {word} {threshold(bar, metric)}"
    if isinstance(rule, GapRule):
        return (
            f"{name} differs by at most {threshold(rule.max, metric, True).lstrip('+')} between the slices of {rule.by}"
        )
    margin = threshold(rule.margin, metric, difference=True).lstrip("+")
    return f"{name}: {rule.kind.replace('_', '-')} with a margin of {margin}, against the baseline"


def _outlook(expected: Outlook, metric: Metric) -> str:
    spans = {"PASS": expected.passes, "undecided": expected.undecided, "FAIL": expected.fails}
    parts = [
        f"{state} at {span[0]:,}" + (f" to {span[1]:,}" if span[1] != span[0] else "") if span else f"never {state}"
        for state, span in spans.items()
    ]
    return f"{'flips' if metric.lower_is_better else 'passes'} out of {expected.cases:,}: {'; '.join(parts)}"
