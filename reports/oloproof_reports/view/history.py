"""Records over time: the lists of each kind, and each metric's trend."""

from collections.abc import Sequence

from oloproof_reports import sentences
from oloproof_reports.sentences import when
from oloproof_reports.view import charts
from oloproof_reports.view.blocks import Badge, Block, Chart, Charts, Column, Inline, Link, Paragraph, Row, Table
from oloproof_reports.view.catalogue import RunEntry
from oloproof_reports.view.comparison import comparison_sides
from oloproof_reports.view.leakage import check_status
from oloproof_reports.view.words import (
    clip,
    code,
    leakage_badge,
    link_to,
    metric_named,
    path_of,
    short,
    state_badge,
    verdict_badge,
)
from oloproof_schema.evidence.comparison import Comparison
from oloproof_schema.evidence.leakage import LeakageCheck
from oloproof_schema.evidence.record import Record, Stored
from oloproof_schema.evidence.seeds import Recipe
from oloproof_schema.plans.run import Metric

MOST_POINTS = 400
_MOST_CHARTS = 12


def record_table(
    title: str, columns: Sequence[Column], entries: Sequence[tuple[Stored[Record], Badge, tuple[Inline, ...]]]
) -> Table:
    """Newest first. Each row starts with a link, the result and the time, and its tag is the result."""
    rows = [
        Row((link_to(stored), badge, when(stored.record.created_at), *cells), badge.word.replace(" ", "-"))
        for stored, badge, cells in reversed(entries)
    ]
    return Table(title, [Column("Id", "short"), Column("Result", "short"), Column("Time", "short"), *columns], rows)


def _ruled_first(entry: RunEntry) -> list[Metric]:
    ruled = [decision.metric for decision in entry.verdict.decisions]
    return sorted(
        entry.run.metrics, key=lambda metric: ruled.index(metric.name) if metric.name in ruled else len(ruled)
    )


def run_table(entries: Sequence[RunEntry]) -> Table:
    """With a column for the newest run's first metrics."""
    several = len({entry.run.project for entry in entries}) > 1
    names = [metric.name for metric in _ruled_first(entries[-1])[: 1 if several else 2]]

    def cells(entry: RunEntry) -> tuple[Inline, ...]:
        found = {m.metric: m.estimate for m in entry.verdict.metrics}
        numbers = [sentences.number(found[n], metric_named(n, entry.run.metrics)) if n in found else "" for n in names]
        return *[clip(entry.run.project)] * several, entry.system, f"{entry.run.table.cases:,}", *numbers

    columns = [Column("Project", "name")] * several + [Column("System", "name")]
    columns += [Column(label, "number") for label in ("Cases", *names)]
    return record_table("Runs", columns, [(e.stored, verdict_badge(e.verdict), cells(e)) for e in entries])


def comparison_table(comparisons: Sequence[Stored[Comparison]]) -> Table:
    def cells(comparison: Comparison) -> tuple[Inline, ...]:
        metric, difference = comparison.changes[0].metric, comparison.verdict.metrics[0]
        change = sentences.number(difference.estimate, metric, difference=True)
        return comparison_sides(comparison), (code(metric.name), f" {change}")

    entries = [(stored, verdict_badge(stored.record.verdict), cells(stored.record)) for stored in comparisons]
    return record_table("Comparisons", [Column("Runs"), Column("Difference", "short")], entries)


def recipe_table(recipes: Sequence[Stored[Recipe]]) -> Table:
    def cells(stored: Stored[Recipe]) -> tuple[Inline, ...]:
        recipe = stored.record
        numbers = (
            sentences.number(recipe.decision.estimate, recipe.metric),
            sentences.interval(recipe.decision, recipe.metric),
        )
        return Link(clip(recipe.recipe), path_of(stored)), str(len(recipe.checkpoints)), *numbers

    columns = [Column("Recipe", "name"), *(Column(label, "number") for label in ("Seeds", "Estimate", "Interval"))]
    return record_table("Recipes", columns, [(s, state_badge(s.record.decision.state), cells(s)) for s in recipes])


def leakage_table(checks: Sequence[Stored[LeakageCheck]]) -> Table:
    statuses = [(stored, check_status(stored)) for stored in checks]
    entries = [
        (stored, leakage_badge(status), (code(short(stored.record.suite)), clip(sentences.leakage(status))))
        for stored, status in statuses
    ]
    return record_table("Leakage checks", [Column("Suite", "short"), Column("Finding")], entries)


def time_labels(times: Sequence[str]) -> list[str]:
    """Dates, or times of day when they all fall on one date."""
    first, last = times[0], times[-1]
    start, end = (0, 10) if first[:10] != last[:10] or first == last else (11, 16 if first[:16] != last[:16] else 19)
    return [time[start:end] for time in times]


def trend_blocks(history: Sequence[RunEntry]) -> list[Block]:
    entries, latest = history[-MOST_POINTS:], history[-1]
    metrics = _ruled_first(latest)
    drawn = [chart for metric in metrics[:_MOST_CHARTS] if (chart := _trend(entries, metric))]
    key = charts.key_for(drawn, latest.verdict.confidence_level)
    limits = [f"the last {len(entries)} of {len(history):,} runs"] * (len(entries) < len(history))
    limits += [f"the first {_MOST_CHARTS} of {len(metrics):,} metrics"] * (len(metrics) > _MOST_CHARTS)
    return [Charts(drawn, key), *([Paragraph(f"These are {' and '.join(limits)}.", muted=True)] if limits else [])]


def _trend(entries: Sequence[RunEntry], metric: Metric) -> Chart | None:
    # A metric that kept its name and changed its kind is on another scale.
    series = [
        (entry, measured)
        for entry in entries
        for measured in entry.verdict.metrics
        if measured.metric == metric.name and metric_named(metric.name, entry.run.metrics).kind == metric.kind
    ]
    if not series:
        return None
    readings, suite = [], series[0][0].run.fingerprints.suite
    for (entry, measured), label in zip(series, time_labels([e.run.created_at for e, _ in series]), strict=True):
        reading = charts.reading(measured, metric, label, f"Run {short(entry.stored.id)}, {when(entry.run.created_at)}")
        charts.apply_rule(reading, entry.verdict, metric)
        reading.after_break, suite = entry.run.fingerprints.suite != suite, entry.run.fingerprints.suite
        readings.append(reading)
    last = series[-1][1]
    note = sentences.interval(last, metric) + (", lower is better" if metric.lower_is_better else "")
    return charts.chart(metric.name, sentences.number(last.estimate, metric), note, readings, metric)
