"""This module shows a run's cases, failures first."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from math import inf
from typing import Any

from oloproof_reports import sentences
from oloproof_reports.runs.case_filters import Facet, content_facets, leakage_facets, public_facets
from oloproof_reports.runs.cases import CaseRows, went_wrong
from oloproof_reports.view import blocks as view
from oloproof_reports.view.content import content_note, field_lines, may_show, shown_answer, shown_line, spelled
from oloproof_reports.view.pieces import clip, code, joined, muted, prose, short
from oloproof_reports.view.records import path_of
from oloproof_reports.view.selections import Selections
from oloproof_reports.view.tables import Room, listings
from oloproof_schema.comparison.record import SinceBefore
from oloproof_schema.leakage.record import LeakageCheck
from oloproof_schema.record import Evidence, Stored
from oloproof_schema.runs.entry import RunEntry
from oloproof_schema.runs.plan import read_plan
from oloproof_schema.runs.record import Run
from oloproof_schema.scoring.plan import Metric
from oloproof_schema.table import Score, is_excluded, note_column, score_column

_BADGES = {
    "failed": view.Badge("bad", "Failed"),
    "missing": view.Badge("unsure", "Missing"),
    "flipped": view.Badge("review", "Flipped"),
    "passed": view.Badge("good", "Passed"),
    "scored": view.Badge("neutral", "Scored"),
    "excluded": view.Badge("neutral", "Excluded"),
}
_MOST_FINDINGS = 8


def _trouble(score: Score, metric: Metric) -> str | None:
    if not went_wrong(score, metric):
        return None
    return "missing" if isinstance(score, str) else "flipped" if metric.copies else "failed"


def _of_cases(run: Run) -> list[Metric]:
    return [metric.of_cases for metric in run.metrics]


def _choose(evidence: Evidence, run: Run, most: int) -> tuple[dict[int, str], Counter[str]]:
    """The first rows to show, in order and each with its state, and how many cases are in each state.

    Within a state, cases keep the suite's order, unless there is a mean to sort them by.
    """
    metrics = _of_cases(run)
    mean = next((at for at, m in enumerate(metrics) if not m.passes_or_fails and m.scores_cases_by != "nothing"), None)
    chosen: dict[str, list[tuple[float, int]]] = {state: [] for state in _BADGES}
    totals = Counter[str]()
    start = 0
    for columns in zip(*(evidence.chunks(run.table, score_column(m.name)) for m in run.metrics), strict=True):
        merits = [0.0] * len(columns[0]) if mean is None else _merits(columns[mean], metrics[mean])
        for state, rows in _rows_by_state(metrics, columns).items():
            totals[state] += len(rows)
            kept = rows if mean is not None else sorted(rows)[: max(most - len(chosen[state]), 0)]
            chosen[state] += [(merits[row], start + row) for row in kept]
            if len(chosen[state]) > 4 * most:
                chosen[state] = sorted(chosen[state])[:most]
        start += len(merits)
    ordered = [(row, state) for state, ranked in chosen.items() for _, row in sorted(ranked)]
    return dict(ordered[:most]), totals


def _merits(scores: list[Score], metric: Metric) -> list[float]:
    sign = -1 if metric.lower_is_better else 1
    return [inf if isinstance(score, str) else sign * score for score in scores]


def _rows_by_state(metrics: Sequence[Metric], columns: Sequence[list[Score]]) -> dict[str, set[int]]:
    """A row belongs to the first state that applies to it."""
    left = set(range(len(columns[0])))
    states: dict[str, set[int]] = {"failed": set(), "missing": set(), "flipped": set(), "excluded": left}
    for metric, scores in zip(metrics, columns, strict=True):
        kinds = set(scores) if metric.passes_or_fails else {score for score in scores if type(score) is str}
        for kind in kinds:
            if state := _trouble(kind, metric):
                states[state].update([row for row, score in enumerate(scores) if score == kind])
        excluding = set(filter(is_excluded, kinds))
        states["excluded"] = {row for row in states["excluded"] if scores[row] in excluding}
    for state, rows in states.items():
        states[state], left = rows & left, left - rows
    # A mean has no pass mark.
    return states | {"passed" if all(metric.passes_or_fails for metric in metrics) else "scored": left}


@dataclass(frozen=True)
class CaseList:
    lead: list[view.Block]
    parts: list[view.Listing]
    selections: Selections
    has_content: bool


def case_list(
    evidence: Evidence,
    entry: RunEntry,
    since: SinceBefore | None,
    checks: Sequence[Stored[LeakageCheck]],
    room: Room,
    content: bool,
) -> CaseList:
    run = entry.run
    states, totals = _choose(evidence, run, room.rows)
    cases, shown = CaseRows(evidence, run.table, states), may_show(evidence, run, content)
    in_order = [states[row] for row in cases.rows]
    results = view.Filter("Result", [(state, badge.word) for state, badge in _BADGES.items() if totals[state]])
    facets = [Facet(results, [in_order]), *public_facets(cases, run, since)]
    facets += leakage_facets(cases, entry.verdict.leakage, checks)
    findings = cache(partial(_findings, _of_cases(run)))
    found = map(findings, *(cases.cells(score_column(metric.name)).values for metric in run.metrics))
    columns = [view.Column("Case", "name"), view.Column("Result", "short"), view.Column("Findings")]
    if shown:
        plan = read_plan(evidence, run.plan)
        ruling = read_plan(evidence, entry.gating.record.plan or run.plan) if entry.gating else plan
        facets += content_facets(cases, run, entry.verdict.public, plan, ruling)
        columns[1:] = [view.Column("Result"), *(view.Column(n, "content") for n in ("Input", "Expected", "Output"))]
        cells = _content_cells(cases, run, in_order, found)
    else:
        cells = zip(cases.public_ids(), map(_BADGES.__getitem__, in_order), found, strict=True)
    tags = (" ".join(filter(None, own)) for own in zip(*(c for facet in facets for c in facet.tags), strict=True))
    rows = dict(zip(cases.rows, map(view.Row, cells, tags), strict=True))
    whole = view.Table("Cases", columns, [rows[row] for row in states])
    rest = f"`oloproof inspect {short(entry.stored.id)}` shows any case with `--case ID`, and more with `--failures`."
    filters = [facet.filter for facet in facets if facet.filter.options]
    parts = listings(path_of(entry.stored, "cases"), whole, run.table.cases, room, filters, rest)
    selections = Selections(parts)
    counts = (
        selections.counting(view.Badge(_BADGES[state].tone, f"{totals[state]:,} {state}"), totals[state], state)
        for state, _ in results.options
    )
    lead = [view.Paragraph(joined(counts, " ")), *content_note(content, shown)]
    if shown and _image_columns(run):
        note = "A run keeps the images only of its first cases, and of the first that flipped."
        lead.append(view.Paragraph(note, muted=True))
    return CaseList(lead, parts, selections, shown)


def _findings(metrics: Sequence[Metric], *scores: Score) -> view.Inline:
    """What went wrong, and then every score that is not simply a pass."""
    pairs = sorted(zip(scores, metrics, strict=True), key=lambda pair: not went_wrong(*pair))
    lines: list[view.Inline] = [
        (code(metric.name), " ", prose(sentences.score(score, metric)))
        for score, metric in pairs
        if isinstance(score, str)
        or went_wrong(score, metric)
        or not (metric.passes_or_fails or metric.scores_cases_by == "nothing")
    ]
    if len(lines) > 1 and len(set(scores)) == 1 and isinstance(scores[0], str):
        return prose(f"Every metric is {sentences.score(scores[0], metrics[0])}")
    if len(lines) > _MOST_FINDINGS:
        lines[_MOST_FINDINGS:] = [muted(f"and {len(lines) - _MOST_FINDINGS} more")]
    return view.Lines(tuple(lines)) if lines else ""


def _image_columns(run: Run) -> list[str]:
    return [name for name in run.table.columns if name.startswith("image@")]


def _content_cells(
    cases: CaseRows, run: Run, states: list[str], findings: Iterable[view.Inline]
) -> Iterator[tuple[view.Inline, ...]]:
    """Column by column, since most cases have no note, image or error."""
    names: list[view.Inline] = list(map(clip, cases.cells("id").values))
    results: list[view.Inline] = list(zip(map(_BADGES.__getitem__, states), findings, strict=True))
    inputs, expected, outputs = (list(map(shown_line, cases.lines(n))) for n in ("input", "expected", "output"))
    for at, line in enumerate(cases.lines("metadata")):
        if line not in (b"null", b"{}"):
            names[at] = names[at], shown_line(line)
    for metric in run.metrics[:_MOST_FINDINGS]:
        for at, note in _present(cases, note_column(metric.name)):
            text = spelled(note["message"] if isinstance(note, dict) else note, 300)
            results[at] = results[at], field_lines([(metric.name, text)])
    for at, image in {at: image for name in _image_columns(run) for at, image in _present(cases, name)}.items():
        inputs[at] = inputs[at], view.Picture(image["original"], "The case's image")
    for at, error in _present(cases, "error"):
        outputs[at] = shown_answer(None, error)
    return zip(names, results, inputs, expected, outputs, strict=True)


def _present(cases: CaseRows, column: str) -> list[tuple[int, Any]]:
    values = cases.cells(column).values if column in cases.table.columns else []
    return [(at, value) for at, value in enumerate(values) if value]
