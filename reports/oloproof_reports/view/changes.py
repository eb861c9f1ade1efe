"""What differs between a run and the one before it. It describes; `compare` is what decides."""

from oloproof_reports import sentences
from oloproof_reports.sentences import when
from oloproof_reports.view.blocks import Block, Bullets, Column, Inline, Link, Paragraph, Span
from oloproof_reports.view.catalogue import RunEntry
from oloproof_reports.view.tables import table
from oloproof_reports.view.words import code, link_to, metric_named, muted, path_of, short, some_ids, state_badge
from oloproof_schema.canonical import decode_lines
from oloproof_schema.evidence.record import Evidence
from oloproof_schema.evidence.run import Run
from oloproof_schema.evidence.table import score_column
from oloproof_schema.plans.run import Metric


def change_blocks(evidence: Evidence, entry: RunEntry) -> list[Block]:
    earlier = entry.previous
    if earlier is None:
        return []
    compared = [c for c in entry.comparisons if c.record.baseline == earlier.stored.id]
    test: Inline = ("Run ", code(f"oloproof compare {short(entry.stored.id)} {short(earlier.stored.id)}"))
    if compared:
        test = ("See ", Link(f"comparison {short(compared[-1].id)}", path_of(compared[-1])))
    notes = [*_what_changed(entry, earlier), *_rule_changes(entry, earlier)]
    lead = ("Against run ", link_to(earlier.stored), f" of {when(earlier.run.created_at)}")
    return [
        Paragraph((*lead, ":" if notes else ", the suite, system, evaluators and rules are unchanged.")),
        *([Bullets(notes)] if notes else []),
        *_metric_changes(evidence, entry, earlier),
        Paragraph(("A difference may be chance. ", test, " for its interval."), muted=True),
    ]


def _what_changed(entry: RunEntry, earlier: RunEntry) -> list[Inline]:
    now, then = entry.run, earlier.run
    notes: list[Inline] = []
    if now.system.digest != then.system.digest:
        renamed = f", from {earlier.system} to {entry.system}" if earlier.system != entry.system else ""
        files = sorted({name for name, _ in now.system.files.items() ^ then.system.files.items()})
        notes.append((f"The system changed{renamed}", (": ", some_ids(files[:5], len(files))) if files else "", "."))
    if now.fingerprints.suite != then.fingerprints.suite:
        sizes = f", from {then.table.cases:,} to {now.table.cases:,} cases" * (now.table.cases != then.table.cases)
        notes.append(f"The suite changed{sizes}.")
    if (now.fingerprints.evaluators, now.evaluator_files) != (then.fingerprints.evaluators, then.evaluator_files):
        notes.append("The evaluators changed.")
    if entry.verdict.confidence_level != earlier.verdict.confidence_level:
        levels = (f"{side.verdict.confidence_level * 100:g}%" for side in (earlier, entry))
        notes.append(f"The confidence level went from {' to '.join(levels)}.")
    return notes


def _rule_changes(entry: RunEntry, earlier: RunEntry) -> list[Inline]:
    before = {decision.rule_id: decision for decision in earlier.verdict.decisions}
    notes: list[Inline] = []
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


def _metric_changes(evidence: Evidence, entry: RunEntry, earlier: RunEntry) -> list[Block]:
    before = {measured.metric: measured.estimate for measured in earlier.verdict.metrics}
    estimates = {measured.metric: measured.estimate for measured in entry.verdict.metrics}
    paired = entry.run.table.columns["id"] == earlier.run.table.columns["id"]
    rows: list[tuple[Inline, ...]] = []
    for metric in entry.run.metrics:
        if metric_named(metric.name, earlier.run.metrics).evaluator != metric.evaluator:
            continue
        then, now = before.get(metric.name), estimates.get(metric.name)
        change: Inline = muted("none")
        if then is not None and now is not None and then != now:
            change = Span("strong", sentences.number(now - then, metric, difference=True))
        cells = (code(metric.name), sentences.number(then, metric), sentences.number(now, metric), change)
        rows.append((*cells, *(_turned(evidence, entry.run, earlier.run, metric) if paired else ())))
    labels = ["Before", "Now", "Change", *(["Cases fixed", "Cases broken"] if paired else [])]
    return table("Changes", [Column("Metric", "name"), *(Column(label, "number") for label in labels)], rows)


def _turned(evidence: Evidence, now: Run, then: Run, metric: Metric) -> tuple[str, str]:
    """How many cases were fixed and how many broken, in two runs with the same ids in the same order."""
    if metric.kind != "rate":
        return "", ""
    column = score_column(metric.name)
    rose = fell = 0
    for old, new in zip(then.table.columns[column], now.table.columns[column], strict=True):
        if old != new:
            pairs = list(zip(decode_lines(evidence.read(old)), decode_lines(evidence.read(new)), strict=True))
            rose, fell = rose + pairs.count((0, 1)), fell + pairs.count((1, 0))
    return (f"{fell:,}", f"{rose:,}") if metric.lower_is_better else (f"{rose:,}", f"{fell:,}")
