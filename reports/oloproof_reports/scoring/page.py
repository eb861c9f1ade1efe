"""This module breaks a run's scores down, by slice and by class."""

from collections import defaultdict
from collections.abc import Sequence

from oloproof_reports import sentences
from oloproof_reports.release.case_links import count_cell
from oloproof_reports.release.verdict import estimate_cells, estimate_columns
from oloproof_reports.runs.case_filters import MOST_MATRICES, OTHER_LABEL, cell_tag
from oloproof_reports.view import charts
from oloproof_reports.view.blocks import Block, Charts, Column, Fold, Paragraph, Row, Shade, Span, Table
from oloproof_reports.view.pieces import code, metric_named, prose
from oloproof_reports.view.selections import Selections
from oloproof_reports.view.tables import table
from oloproof_schema.errors import counted
from oloproof_schema.release.verdict import Measurement
from oloproof_schema.runs.entry import RunEntry
from oloproof_schema.runs.record import Confusion, Curve
from oloproof_schema.scoring.plan import Metric

_MOST_SLICED_METRICS = 8


def slice_blocks(entry: RunEntry, cases: Selections) -> list[Block]:
    """A table for each metric. The one whose slices differ most comes first, and the rest are folded."""
    verdict, metrics = entry.verdict.public, entry.run.metrics
    by_metric: defaultdict[str, list[Measurement]] = defaultdict(list)
    for measured in verdict.slices:
        by_metric[measured.metric].append(measured)
    ruled = {decision.metric for decision in verdict.decisions}

    def interest(name: str) -> tuple[bool, float]:
        metric = metric_named(name, metrics)
        estimates = [m.estimate for m in by_metric[name] if m.estimate is not None] or [0]
        spread = abs(metric.badness(max(estimates), min(estimates)) - metric.badness(min(estimates), min(estimates)))
        return not (spread and name in ruled and not metric.copies), -spread

    blocks: list[Block] = []
    for name in sorted(by_metric, key=interest)[:_MOST_SLICED_METRICS]:
        rows = _slice_table(entry, metric_named(name, metrics), by_metric[name], cases)
        lead = Paragraph(
            (code(name), ", worst first." if metric_named(name, metrics).has_direction else ", lowest first.")
        )
        blocks += [Fold(f"{name} by slice", rows)] if blocks else [lead, *rows]
    if len(by_metric) > _MOST_SLICED_METRICS:
        rest = counted(len(by_metric) - _MOST_SLICED_METRICS, "more metric")
        blocks.append(Paragraph(prose(f"`oloproof inspect --json` has the slices of {rest}."), muted=True))
    if verdict.slices_left_out:
        left_out = counted(verdict.slices_left_out, "slice")
        blocks.append(Paragraph(f"Not measured: {left_out} with too few cases, or beyond a field's largest 100.", True))
    return blocks


def _slice_table(entry: RunEntry, metric: Metric, slices: list[Measurement], cases: Selections) -> list[Block]:
    overall = next((m.estimate for m in entry.verdict.metrics if m.metric == metric.name), None)
    scale = charts.scale_for(slices, metric, [overall])
    sign = -1 if metric.lower_is_better else 1
    bad = [sentences.outcomes(metric)[1]] * any(m.failures is not None for m in slices)
    rows = [
        (
            code(m.scope or ""),
            *estimate_cells(m, metric),
            scale.bar(m, overall),
            count_cell(m, "observed", m.cases.observed, cases),
            *(count_cell(m, word, m.failures or 0, cases) for word in bad),
        )
        for m in sorted(slices, key=lambda m: (m.estimate is None, sign * (m.estimate or 0)))
    ]
    against = Column(f"Against the whole suite, {sentences.number(overall, metric)}", "chart")
    columns = [Column("Slice", "name"), *estimate_columns(entry.verdict.confidence_level), against]
    columns += [Column(word.capitalize(), "number") for word in ("observed", *bad)]
    return table(f"{metric.name} by slice", columns, rows, most=40)


def confusion_blocks(confusions: Sequence[Confusion], cases: Selections) -> list[Block]:
    blocks: list[Block] = []
    for confusion in (each.public for each in confusions[:MOST_MATRICES]):
        others = any(counts[-1] for counts in confusion.counts)
        predicted = [*confusion.labels, *([OTHER_LABEL] if others else [])]
        rows = []
        for row, (label, counts) in enumerate(zip(confusion.labels, confusion.counts, strict=True)):
            shades = [Shade(f"{n:,}", round(n / max(sum(counts), 1), 2), at == row) for at, n in enumerate(counts)]
            cells = [cases.counting(each, counts[at], cell_tag(confusion, row, at)) for at, each in enumerate(shades)]
            rows.append(Row((Span("strong", label), *cells[: len(predicted)])))
        columns = [Column("Expected ↓ Predicted →", "short"), *(Column(label, "mark") for label in predicted)]
        blocks += [
            Paragraph((code(confusion.metric), ". The diagonal holds the right answers.")),
            Table(f"Confusion matrix of {confusion.metric}", columns, rows, compact=True),
        ]
    if len(confusions) > MOST_MATRICES:
        blocks.append(Paragraph(f"These are the first {MOST_MATRICES} of {len(confusions)} matrices.", muted=True))
    return blocks


_PICTURES = {
    "roc": ("ROC", "True positive rate by false positive rate"),
    "precision_recall": ("Precision and recall", "Precision by recall"),
    "reliability": ("Reliability", "Share that are positive, by predicted probability"),
    "predicted_actual": ("Predicted against actual", "Mean actual value, and one standard deviation, by prediction"),
}


def curve_blocks(curves: Sequence[Curve]) -> list[Block]:
    drawn = [charts.curve(*_PICTURES[each.kind], each) for each in curves]
    return [Charts(drawn, [("threshold", "where the two axes are equal")])] if drawn else []
