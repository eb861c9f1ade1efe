"""A run's cases, failures first."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from math import inf
from typing import Any

from oloproof_reports import sentences
from oloproof_reports.runs.cases import read_rows, went_wrong
from oloproof_reports.view import blocks as view
from oloproof_reports.view.content import content_note, field_lines, may_show, shown_answer, shown_value, spelled
from oloproof_reports.view.pieces import clip, code, joined, muted, prose, short
from oloproof_reports.view.records import path_of
from oloproof_reports.view.tables import Room, listings
from oloproof_schema.record import Evidence
from oloproof_schema.runs.record import Run
from oloproof_schema.scoring.plan import Metric
from oloproof_schema.standing.result import RunEntry
from oloproof_schema.table import PUBLIC_ID, Score, is_excluded, note_column, score_column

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
            if mean is not None or len(chosen[state]) < most:
                chosen[state] += [(merits[row], start + row) for row in rows]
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


def case_blocks(
    evidence: Evidence, entry: RunEntry, room: Room, content: bool
) -> tuple[list[view.Block], list[view.Listing]]:
    run = entry.run
    states, totals = _choose(evidence, run, room.rows)
    shown = may_show(evidence, run, content)
    metrics = _of_cases(run)
    scores = [score_column(metric.name) for metric in metrics]
    extra = _content_columns(run) if shown else []

    @cache
    def result(state: str, values: tuple[Score, ...]) -> tuple[view.Inline, str]:
        wrong = [f"m{at}" for at, pair in enumerate(zip(values, metrics, strict=True)) if went_wrong(*pair)]
        return _findings(values, metrics), " ".join([state, *wrong])

    rows = {}
    for case in read_rows(evidence, run.table, states, ["id" if shown else PUBLIC_ID, *scores, *extra]):
        state = states[case["row"]]
        findings, tags = result(state, tuple([case[name] for name in scores]))
        cells = _content_cells(case, state, findings) if shown else (clip(case["id"]), _BADGES[state], findings)
        rows[case["row"]] = view.Row(cells, tags)
    columns = [view.Column("Case", "name"), view.Column("Result", "short"), view.Column("Findings")]
    if shown:
        columns[1:] = [
            view.Column("Result"),
            *(view.Column(label, "content") for label in ("Input", "Expected", "Output")),
        ]
    counts = [(state, f"{totals[state]:,} {state}") for state in _BADGES if totals[state]]
    filters = [view.Filter("Result", [(state, _BADGES[state].word) for state, _ in counts])]
    if len(run.metrics) > 1:
        filters.append(
            view.Filter("Went wrong on", [(f"m{at}", metric.name) for at, metric in enumerate(run.metrics[:200])])
        )
    whole = view.Table("Cases", columns, [rows[row] for row in states])
    rest = f"`oloproof inspect {short(entry.stored.id)}` shows any case with `--case ID`, and more with `--failures`."
    lead = view.Paragraph(joined((view.Badge(_BADGES[state].tone, words) for state, words in counts), " "))
    parts = listings(path_of(entry.stored, "cases"), whole, run.table.cases, room, filters, rest)
    notes = content_note(content, shown)
    if any(name.startswith("image@") for name in extra):
        notes.append(
            view.Paragraph("A run keeps the images only of its first cases, and of the first that flipped.", muted=True)
        )
    return [lead, *notes], parts


def _findings(scores: Sequence[Score], metrics: Sequence[Metric]) -> view.Inline:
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


def _content_columns(run: Run) -> list[str]:
    notes = [note_column(metric.name) for metric in run.metrics]
    images = [name for name in run.table.columns if name.startswith("image@")]
    names = ["input", "expected", "metadata", "output", "error", *notes[:_MOST_FINDINGS], *images]
    return [name for name in names if name in run.table.columns]


def _content_cells(case: dict[str, Any], state: str, findings: view.Inline) -> tuple[view.Inline, ...]:
    notes = [
        field_lines([(name.removeprefix("note:"), spelled(note["message"] if isinstance(note, dict) else note, 300))])
        for name, note in case.items()
        if note and name.startswith("note:")
    ]
    pictures = [
        view.Picture(image["original"], "The case's image")
        for name, image in case.items()
        if image and name[:6] == "image@"
    ]
    metadata = [shown_value(case["metadata"])] if case.get("metadata") else []
    return (
        (clip(case["id"]), *metadata),
        (_BADGES[state], findings, *notes),
        (shown_value(case["input"]), *pictures[:1]),
        shown_value(case["expected"]),
        shown_answer(case["output"], case["error"]),
    )
