"""This module shows runs over time: their list, and each metric's trend."""

from collections.abc import Sequence

from oloproof_reports import sentences
from oloproof_reports.sentences import when
from oloproof_reports.view import charts
from oloproof_reports.view.blocks import Block, Chart, Charts, Column, Inline, Paragraph, Table
from oloproof_reports.view.pieces import clip, metric_named, short
from oloproof_reports.view.records import path_of, record_table, verdict_badge
from oloproof_schema.runs.entry import RunEntry
from oloproof_schema.scoring.plan import Metric

_MOST_CHARTS = 12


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
        return *[clip(entry.run.project)] * several, entry.run.system.label, f"{entry.run.table.cases:,}", *numbers

    columns = [Column("Project", "name")] * several + [Column("System", "name")]
    columns += [Column(label, "number") for label in ("Cases", *names)]
    return record_table("Runs", columns, [(e.stored, verdict_badge(e.verdict), cells(e)) for e in entries])


def trend_blocks(history: Sequence[RunEntry]) -> list[Block]:
    entries, latest = history[-charts.MOST_POINTS :], history[-1]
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
    for (entry, measured), label in zip(series, charts.time_labels([e.run.created_at for e, _ in series]), strict=True):
        reading = charts.reading(measured, metric, label, f"Run {short(entry.stored.id)}, {when(entry.run.created_at)}")
        charts.apply_rule(reading, entry.verdict, metric)
        reading.after_break, suite = entry.run.fingerprints.suite != suite, entry.run.fingerprints.suite
        reading.path = path_of(entry.stored)
        readings.append(reading)
    last = series[-1][1]
    note = sentences.interval(last, metric) + (", lower is better" if metric.lower_is_better else "")
    return charts.chart(metric.name, sentences.number(last.estimate, metric), note, readings, metric)
