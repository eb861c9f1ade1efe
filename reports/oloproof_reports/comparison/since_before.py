"""What differs between a run and the one before it. It describes; `compare` is what decides."""

from oloproof_reports import sentences
from oloproof_reports.sentences import when
from oloproof_reports.view.blocks import Block, Bullets, Column, Inline, Link, Paragraph, Span
from oloproof_reports.view.pieces import code, metric_named, muted, prose, short
from oloproof_reports.view.records import link_to, path_of, state_badge
from oloproof_reports.view.tables import table
from oloproof_schema.comparison.record import SinceBefore
from oloproof_schema.standing.result import RunEntry


def change_blocks(entry: RunEntry, since: SinceBefore | None) -> list[Block]:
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
        *_metric_changes(since),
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


def _metric_changes(since: SinceBefore) -> list[Block]:
    paired = "suite" not in since.differences
    rows: list[tuple[Inline, ...]] = []
    for each in since.changes:
        metric, then, now = each.metric, each.baseline, each.candidate
        change: Inline = muted("none")
        if then is not None and now is not None and then != now:
            change = Span("strong", sentences.number(now - then, metric, difference=True))
        cells = (code(metric.name), sentences.number(then, metric), sentences.number(now, metric), change)
        rows.append((*cells, *(f"{count:,}" * metric.moves_cases for count in (each.fixed, each.broken) if paired)))
    labels = ["Before", "Now", "Change", *(["Cases fixed", "Cases broken"] if paired else [])]
    return table("Changes", [Column("Metric", "name"), *(Column(label, "number") for label in labels)], rows)
