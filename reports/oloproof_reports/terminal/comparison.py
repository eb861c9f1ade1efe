"""Two runs side by side."""

from collections.abc import Mapping

from oloproof_reports import sentences
from oloproof_reports.terminal.text import Style, columns, inert, some_of
from oloproof_reports.terminal.verdict import conclusion, decision_sections, joined
from oloproof_schema.evidence.comparison import Comparison


def comparison_text(comparison: Comparison, case_ids: Mapping[str, Mapping[str, list[str]]], style: Style) -> str:
    verdict = comparison.verdict
    header = ["METRIC", "BASELINE", "CANDIDATE", "DIFFERENCE", f"{verdict.confidence_level * 100:g}% INTERVAL"]
    rows = [
        [
            change.metric.name,
            sentences.number(change.baseline, change.metric),
            sentences.number(change.candidate, change.metric),
            sentences.number(difference.estimate, change.metric, difference=True),
            sentences.interval(difference, change.metric, difference=True),
        ]
        for change, difference in zip(comparison.changes, verdict.metrics, strict=True)
    ]
    moved = [
        inert(f"{metric}, {len(ids):,} {direction}: {some_of(ids)}")
        for metric, directions in case_ids.items()
        for direction, ids in directions.items()
        if ids
    ]
    return joined(
        [
            [style(f"Run {comparison.candidate[:12]} against the baseline {comparison.baseline[:12]}", "bold")],
            columns([header, *rows], indent=""),
            moved,
            *decision_sections(verdict, {change.metric.name: change.metric for change in comparison.changes}, style),
            conclusion(verdict, style),
        ]
    )
