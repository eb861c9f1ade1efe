"""The summary of one run."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from oloproof_reports import sentences
from oloproof_reports.sentences import when
from oloproof_reports.view import charts
from oloproof_reports.view.blocks import (
    Banner,
    Block,
    Bullets,
    Column,
    Fold,
    Heading,
    Inline,
    Link,
    Paragraph,
    Row,
    Shade,
    Span,
    Table,
)
from oloproof_reports.view.catalogue import RunEntry
from oloproof_reports.view.changes import change_blocks
from oloproof_reports.view.tables import table
from oloproof_reports.view.verdict import (
    estimate_cells,
    estimate_columns,
    metric_table,
    rule_blocks,
    standing_table,
    verdict_banner,
)
from oloproof_reports.view.words import (
    clip,
    code,
    described,
    leakage_badge,
    metric_named,
    muted,
    path_of,
    prose,
    section,
    short,
    some_ids,
)
from oloproof_schema.evidence.record import Evidence
from oloproof_schema.evidence.run import Confusion
from oloproof_schema.evidence.verdict import LeakageStatus, Measurement
from oloproof_schema.plans.run import Metric
from oloproof_schema.wording import counted

_MOST_SLICED_METRICS = 8
_MOST_MATRICES = 4


def run_title(entry: RunEntry) -> str:
    return f"Run {short(entry.stored.id)}"


def run_subtitle(entry: RunEntry) -> list[Inline]:
    run = entry.run
    later = [f"decided again {when(entry.decided_at)}"] if entry.gating else []
    return [entry.system, counted(run.table.cases, "case"), when(run.created_at), *later]


def run_banner(entry: RunEntry) -> Banner:
    cases = Link("the failing cases", path_of(entry.stored, "cases"))
    command = code(f"oloproof inspect {short(entry.stored.id)} --failures")
    banner = verdict_banner(entry.verdict, entry.run.metrics, ("Read ", cases, ", or run ", command, "."))
    later = entry.later_leakage
    if later and later.status == "leaked" and entry.verdict.leakage.status != "leaked":
        return replace(
            banner,
            tone="bad",
            title=f"{banner.title}, but a later check found leakage",
            reasons=[f"Leakage: {clip(sentences.leakage(later), 500)} This voids the evidence.", *banner.reasons],
            steps=[prose(f"{sentences.next_steps(['leakage_found'])} Then run `oloproof gate`."), *banner.steps],
        )
    if later and later.status == "clean" and "leakage_not_checked" in entry.verdict.reasons:
        return replace(banner, steps=[prose("A clean leakage check has since been recorded. Run `oloproof gate`.")])
    return banner


def summary_blocks(evidence: Evidence, entry: RunEntry) -> list[Block]:
    run, verdict = entry.run, entry.verdict
    return [
        *_checkpoint_note(entry),
        run_banner(entry),
        *described(run.description),
        *section("Rules", rule_blocks(verdict, run.metrics)),
        *section("Metrics", [*metric_table(verdict, run.metrics), *_metric_descriptions(run.metrics)]),
        *section("Since the run before", change_blocks(evidence, entry)),
        *section("Slices", slice_blocks(entry)),
        *section("Confusion", _confusion_blocks(run.confusions)),
        *section("Errors and missing cases", error_blocks(entry)),
        *section("Judges", standing_table([s for s in verdict.standings if s.subject == "evaluator"])),
        *section("Leakage", leakage_blocks(verdict.leakage, entry.later_leakage)),
        *section("What this evidence cannot tell you", [Bullets(_limits(entry))]),
    ]


def _checkpoint_note(entry: RunEntry) -> list[Block]:
    if entry.run.checkpoint is None:
        return []
    recipe: Inline = Link(clip(entry.recipe.record.recipe), path_of(entry.recipe)) if entry.recipe else "a recipe"
    return [Paragraph(("This run measures checkpoint ", code(entry.run.checkpoint), " of ", recipe, "."))]


def _metric_descriptions(metrics: Sequence[Metric]) -> list[Block]:
    blocks = [
        block
        for metric in [metric for metric in metrics if metric.description][:20]
        for block in (Heading(metric.name, 3), *described(metric.description, 1000))
    ]
    return [Fold("What the metrics mean", blocks)] if blocks else []


def slice_blocks(entry: RunEntry, most: int = 40) -> list[Block]:
    """A table for each metric. The one whose slices differ most comes first, and the rest are folded."""
    verdict, metrics = entry.verdict, entry.run.metrics
    by_metric: defaultdict[str, list[Measurement]] = defaultdict(list)
    for measured in verdict.slices:
        by_metric[measured.metric].append(measured)
    ruled = {decision.metric for decision in verdict.decisions}

    def interest(name: str) -> tuple[bool, float]:
        metric = metric_named(name, metrics)
        estimates = [m.estimate for m in by_metric[name] if m.estimate is not None] or [0]
        spread = (max(estimates) - min(estimates)) / (metric.high - metric.low)
        return not (spread and name in ruled and not metric.copies), -spread

    blocks: list[Block] = []
    for name in sorted(by_metric, key=interest)[:_MOST_SLICED_METRICS]:
        rows = _slice_table(entry, metric_named(name, metrics), by_metric[name], most)
        lead = Paragraph((code(name), ", worst first."))
        blocks += [Fold(f"{name} by slice", rows)] if blocks else [lead, *rows]
    if len(by_metric) > _MOST_SLICED_METRICS:
        rest = counted(len(by_metric) - _MOST_SLICED_METRICS, "more metric")
        blocks.append(Paragraph(prose(f"`oloproof inspect --json` has the slices of {rest}."), muted=True))
    if verdict.slices_left_out:
        left_out = counted(verdict.slices_left_out, "slice")
        blocks.append(Paragraph(f"Not measured: {left_out} with too few cases, or beyond a field's largest 100.", True))
    return blocks


def _slice_table(entry: RunEntry, metric: Metric, slices: list[Measurement], most: int) -> list[Block]:
    overall = next((m.estimate for m in entry.verdict.metrics if m.metric == metric.name), None)
    scale = charts.scale_for(slices, metric, [overall])
    sign = -1 if metric.lower_is_better else 1
    rows = [
        (code(m.scope or ""), *estimate_cells(m, metric), scale.bar(m, overall), f"{m.cases.observed:,}")
        for m in sorted(slices, key=lambda m: (m.estimate is None, sign * (m.estimate or 0)))
    ]
    against = Column(f"Against the whole suite, {sentences.number(overall, metric)}", "chart")
    columns = [Column("Slice", "name"), *estimate_columns(entry.verdict.confidence_level), against]
    return table(f"{metric.name} by slice", [*columns, Column("Observed", "number")], rows, most)


def _confusion_blocks(confusions: Sequence[Confusion]) -> list[Block]:
    blocks: list[Block] = []
    for confusion in confusions[:_MOST_MATRICES]:
        others = any(counts[-1] for counts in confusion.counts)
        predicted = [*confusion.labels, *(["(other)"] if others else [])]
        rows = []
        for row, (label, counts) in enumerate(zip(confusion.labels, confusion.counts, strict=True)):
            cells = [Shade(f"{n:,}", round(n / max(sum(counts), 1), 2), at == row) for at, n in enumerate(counts)]
            rows.append(Row((Span("strong", label), *cells[: len(predicted)])))
        columns = [Column("Expected ↓ Predicted →", "short"), *(Column(label, "mark") for label in predicted)]
        blocks += [
            Paragraph((code(confusion.metric), ". The diagonal holds the right answers.")),
            Table(f"Confusion matrix of {confusion.metric}", columns, rows, compact=True),
        ]
    if len(confusions) > _MOST_MATRICES:
        blocks.append(Paragraph(f"These are the first {_MOST_MATRICES} of {len(confusions)} matrices.", muted=True))
    return blocks


def error_blocks(entry: RunEntry) -> list[Block]:
    """Failed calls by cause, then the cases that are missing though their call worked."""
    errors = entry.run.errors
    rows: list[tuple[Inline, ...]] = [
        (prose(sentences.cause(g.kind)), code(g.type), f"{g.count:,}", some_ids(g.examples, g.count)) for g in errors
    ]
    columns = [Column("Cause"), Column("Type", "name"), Column("Calls", "number"), Column("Cases")]
    kinds = {group.kind for group in errors}
    unscored = Counter(
        {
            (m.metric, cause): n
            for m in entry.verdict.metrics
            for cause, n in m.missing_causes.items()
            if cause not in kinds
        }
    )
    others = [(prose(sentences.cause(cause)), code(name), f"{n:,}") for (name, cause), n in unscored.most_common()]
    return [
        *table("Failed calls", columns, rows),
        *table("Unscored cases", [Column("Cause"), Column("Metric", "name"), Column("Cases", "number")], others),
    ]


def leakage_blocks(status: LeakageStatus, later: LeakageStatus | None = None, linked: bool = True) -> list[Block]:
    def line(leakage: LeakageStatus, lead: str) -> Paragraph:
        links = [
            (" ", Link(f"Check {short(check)}", f"leakage/{short(check)}/index"))
            for check in leakage.checks[:5]
            if linked
        ]
        return Paragraph((leakage_badge(leakage), f" {lead}{clip(sentences.leakage(leakage), 500)}", *links))

    if later:
        return [line(status, "At the verdict: "), line(later, "Since then: ")]
    return [line(status, "" if linked else "Leakage: ")]


def _limits(entry: RunEntry) -> list[Inline]:
    run, verdict = entry.run, entry.verdict
    standings = {(standing.subject, standing.state) for standing in verdict.standings}
    missing = max((measured.cases.missing for measured in verdict.metrics), default=0)
    perturbed = any(metric.copies for metric in run.metrics)
    limits = {
        "How the system does on other kinds of input.": "The intervals hold for cases drawn as this suite's were.",
        "Whether rare failures exist.": f"A fault too rare to appear in {counted(run.table.cases, 'case')} is unseen.",
        "Whether the model has seen these cases.": (
            "No leakage check is recorded for this suite."
            if (entry.later_leakage or verdict.leakage).status == "unchecked"
            else "The leakage check covers only the training files that it was given."
        ),
        "What the missing cases would have scored.": missing
        and f"Up to {missing:,} per metric are missing. Each widens the interval as if it could go either way.",
        "How it behaves when inputs shift.": (
            "Only the listed transforms were tried, at the listed sizes." if perturbed else "No transform was tried."
        ),
        "Whether a flip is a fault.": ("transform", "declared") in standings
        and "A declared perturbation may change the right answer too.",
        "Whether the judge is right.": bool(standings & {("evaluator", "unchecked"), ("evaluator", "refuted")})
        and "Labels have not shown that it agrees with them.",
        "Exact coverage.": any(measured.approximate for measured in verdict.metrics)
        and "The cases come in groups, so the intervals are approximate.",
        "Whether a weak slice is real.": len(verdict.slices) > 1 and "Among many slices, one may look bad by chance.",
        "Whether training again would do as well.": "A run measures one model, not the recipe that made it.",
    }
    return [(limit, " ", muted(grounds)) for limit, grounds in limits.items() if isinstance(grounds, str)]
