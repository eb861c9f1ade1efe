"""This module shows what differs between a run and the one before it. It describes; `compare` is what decides."""

from oloproof_reports import sentences
from oloproof_reports.runs.case_filters import SINCE_BEFORE
from oloproof_reports.runs.cases import CaseRows
from oloproof_reports.sentences import when
from oloproof_reports.view.blocks import Block, Bullets, Column, Inline, Link, Paragraph, Span
from oloproof_reports.view.pieces import code, metric_named, muted, prose, short, some_ids
from oloproof_reports.view.records import link_to, path_of, state_badge
from oloproof_reports.view.selections import Selections, tag
from oloproof_reports.view.tables import table
from oloproof_schema.comparison.record import SinceBefore
from oloproof_schema.record import Evidence
from oloproof_schema.runs.entry import RunEntry

_MOST_NAMED = 5
_MOST_GROUPS = 8


def change_blocks(evidence: Evidence, entry: RunEntry, since: SinceBefore | None, cases: Selections) -> list[Block]:
    if not (since and (earlier := entry.previous)):
        return []
    compared = [c for c in entry.comparisons if c.record.baseline == earlier.stored.id]
    test: Inline = ("Run ", code(f"oloproof compare {short(entry.stored.id)} {short(earlier.stored.id)}"))
    if compared:
        test = ("See ", Link(f"comparison {short(compared[-1].id)}", path_of(compared[-1])))
    notes = [*map(prose, since.differences.values()), *_rule_changes(entry, earlier)]
    lead = ("Against run ", link_to(earlier.stored), f" of {when(earlier.run.created_at)}")
    return [
        Paragraph((*lead, ":" if notes else ", the suite, system, evaluators and rules are unchanged.")),
        *([Bullets(notes)] if notes else []),
        *_metric_changes(since, cases),
        *_named_cases(evidence, entry, since, cases),
        Paragraph(("A difference may be chance. ", test, " for its interval."), muted=True),
    ]


def _rule_changes(entry: RunEntry, earlier: RunEntry) -> list[Inline]:
    before = {decision.rule_id: decision for decision in earlier.verdict.decisions}
    notes: list[Inline] = []
    if entry.verdict.confidence_level != earlier.verdict.confidence_level:
        levels = (f"{side.verdict.confidence_level * 100:g}%" for side in (earlier, entry))
        notes.append(f"The confidence level went from {' to '.join(levels)}.")
    for now in entry.verdict.decisions:
        name, then = Span("strong", now.rule_id), before.pop(now.rule_id, None)
        if then is None:
            notes.append((name, " is a new rule."))
            continue
        terms = [
            f"{sentences.subject(d)[:200]} {sentences.requirement(d, metric_named(d.metric, side.run.metrics))}"
            for d, side in ((then, earlier), (now, entry))
        ]
        if terms[0] != terms[1]:
            notes.append((name, f" needed {terms[0]}, and now needs {terms[1]}."))
        if then.state != now.state:
            notes.append((name, " went from ", state_badge(then.state), " to ", state_badge(now.state)))
    notes += [(Span("strong", rule_id), " is no longer a rule.") for rule_id in before]
    return notes if len(notes) <= 30 else [*notes[:30], f"And {len(notes) - 30:,} more changes to the rules."]


def _metric_changes(since: SinceBefore, cases: Selections) -> list[Block]:
    moves = {"fixed": "Cases fixed", "broken": "Cases broken"} if "suite" not in since.differences else {}
    if any(moved["missing"] for moved in since.rows.values()):
        moves["missing"] = "Newly missing"
    rows: list[tuple[Inline, ...]] = []
    for each in since.changes:
        metric, then, now = each.metric, each.baseline, each.candidate
        change: Inline = muted("none")
        if then is not None and now is not None and then != now:
            change = Span("strong", sentences.number(now - then, metric, difference=True))
        counts = [
            cases.number(len(since.rows[metric.name][move]), tag("since", metric.name, move))
            if metric.moves_cases or move == "missing"
            else ""
            for move in moves
        ]
        rows.append((code(metric.name), sentences.number(then, metric), sentences.number(now, metric), change, *counts))
    labels = ["Before", "Now", "Change", *moves.values()]
    return table("Changes", [Column("Metric", "name"), *(Column(label, "number") for label in labels)], rows)


def _named_cases(evidence: Evidence, entry: RunEntry, since: SinceBefore, cases: Selections) -> list[Block]:
    """The first of those that got worse."""
    groups = [
        (n, move, moved[move]) for move in ("broken", "missing") for n, moved in since.rows.items() if moved[move]
    ]
    lines: list[Inline] = []
    for name, move, rows in groups[:_MOST_GROUPS]:
        count = cases.counting(f"{len(rows):,} {SINCE_BEFORE[move]}", len(rows), tag("since", name, move))
        ids = CaseRows(evidence, entry.run.table, rows[:_MOST_NAMED]).public_ids()
        lines.append((code(name), ", ", count, ": ", some_ids(ids, len(rows)), "."))
    return [Bullets(lines)] if lines else []
