"""This module shows each probe's history, as a chart."""

from collections.abc import Container, Sequence
from itertools import takewhile

from oloproof_reports.drift import sentences as drift_sentences
from oloproof_reports.sentences import when
from oloproof_reports.view import blocks as view
from oloproof_reports.view import charts
from oloproof_reports.view.pieces import clip
from oloproof_reports.view.records import path_of
from oloproof_schema.drift.record import ALARMS, DriftCheck, Outcome, ProbeResult
from oloproof_schema.record import Stored
from oloproof_schema.scoring.plan import Metric

MOST_TIMELINES = 30
_SIMILARITY = Metric(name="similarity", evaluator="", kind="mean")
_MARKS: dict[Outcome, tuple[view.PointMark, str]] = {
    "stable": ("good", "stable"),
    "no_baseline": ("unsure", "no baseline"),
    "changed": ("review", "changed"),
    "drifted": ("bad", "drifted"),
    "broken": ("broken", "broken"),
    "unreachable": ("gap", "outage, which is not drift"),
}
_Series = Sequence[tuple[Stored[DriftCheck], ProbeResult]]


def timeline_blocks(history: Sequence[Stored[DriftCheck]], most: int) -> list[view.Block]:
    """One chart for each probe of the newest check, worst first."""
    results = [(stored, {probe.id: probe for probe in stored.record.probes}) for stored in history]
    probes = drift_sentences.most_moved(history[-1].record)
    drawn = [_timeline([(stored, own[p.id]) for stored, own in results if p.id in own]) for p in probes[:most]]
    used = {point.tone for chart in drawn for point in chart.points}
    key = [("threshold", "similarity floor"), *(entry for entry in _MARKS.values() if entry[0] in used)]
    limits = [f"the last {charts.MOST_POINTS} of {len(history):,} checks"] * (len(history) > charts.MOST_POINTS)
    limits += [f"the worst {most} of {len(probes):,} probes"] * (len(probes) > most)
    lead = ("Each probe's similarity to its baseline, up to ", view.Link("the newest check", path_of(history[-1])), ".")
    rest = [view.Paragraph(f"These are {' and '.join(limits)}.", muted=True)] if limits else []
    return [view.Paragraph(lead), view.Charts(drawn, key), *rest]


def _timeline(series: _Series) -> view.Chart:
    shown, last = series[-charts.MOST_POINTS :], series[-1][1]
    readings = [
        charts.Reading(
            label,
            f"{when(stored.record.created_at)}: {_word(probe)}, {drift_sentences.similarity(probe.similarity)}",
            None if probe.outcome == "unreachable" else probe.similarity,
            threshold=stored.record.similarity_floor,
            tone=_MARKS[probe.outcome][0],
            path=path_of(stored),
        )
        for (stored, probe), label in zip(
            shown, charts.time_labels([s.record.created_at for s, _ in shown]), strict=True
        )
    ]
    value = "" if readings[-1].value is None else drift_sentences.similarity(last.similarity)
    return charts.chart(clip(last.id), value, _since(series), readings, _SIMILARITY, whole_range=True)


def _word(probe: ProbeResult) -> str:
    return probe.outcome.replace("_", " ")


def _since(series: _Series) -> view.Inline:
    """When its outcome began, and any alarm that came before. An outage ends neither."""
    last = series[-1][1]
    answered = [each for each in series if each[1].outcome != "unreachable"]
    own = _start(series if last.outcome == "unreachable" else answered, [last.outcome])
    alarm = _start(answered, ALARMS)
    return _word(last), " since ", own or "", ("; in alarm since ", alarm) if alarm and alarm != own else ""


def _start(series: _Series, outcomes: Container[Outcome]) -> view.Link | None:
    """The first check of the stretch of these outcomes that the series ends with."""
    stretch = [stored for stored, _ in takewhile(lambda each: each[1].outcome in outcomes, reversed(series))]
    return view.Link(when(stretch[-1].record.created_at), path_of(stretch[-1])) if stretch else None
