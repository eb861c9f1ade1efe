"""This module makes the ways to narrow a run's list of cases.

There is one for each kind of number that counts cases.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from oloproof_reports import sentences
from oloproof_reports.runs.cases import CaseRows
from oloproof_reports.view.blocks import Filter
from oloproof_reports.view.pieces import clip
from oloproof_reports.view.selections import UNLEAKED, score_tag, tag
from oloproof_schema.canonical import join_lines
from oloproof_schema.cells import Lines
from oloproof_schema.comparison.record import SinceBefore
from oloproof_schema.leakage.record import LeakageCheck
from oloproof_schema.record import Stored
from oloproof_schema.release.spec import GapRule
from oloproof_schema.release.verdict import LeakageStatus, Verdict
from oloproof_schema.runs.plan import RunPlan
from oloproof_schema.runs.record import Confusion, Run
from oloproof_schema.scoring.plan import Metric, ScoreStep
from oloproof_schema.scoring.spec import ComparingEvaluator
from oloproof_schema.slices import in_scope, slice_value, slices_of
from oloproof_schema.table import Score, is_cause_column, is_missing, repeat_column, score_column

MOST_MATRICES = 4
OTHER_LABEL = "(other)"
SINCE_BEFORE = {"broken": "broken", "missing": "newly missing", "fixed": "fixed"}
_MOST_OPTIONS = 500


class Facet(NamedTuple):
    """A filter, and columns of the tags that it chooses by. A tag is empty where none applies."""

    filter: Filter
    tags: list[Sequence[str]]


def _facet(label: str, options: Iterable[tuple[str, str]], tags: list[Sequence[str]]) -> Facet:
    return Facet(Filter(label, [(each, clip(words, 80)) for each, words in options][:_MOST_OPTIONS]), tags)


def public_facets(cases: CaseRows, run: Run, since: SinceBefore | None) -> list[Facet]:
    return [_scores(cases, run.metrics), *([_changes(cases, since)] if since else []), _errors(cases, run)]


def leakage_facets(cases: CaseRows, status: LeakageStatus, checks: Sequence[Stored[LeakageCheck]]) -> list[Facet]:
    if status.status != "left_out":
        return []
    leaked = {case for s in checks if s.id in status.checks for case in (*s.record.leaked, *s.record.near)}
    tags = ["leaked" if case in leaked else UNLEAKED for case in cases.public_ids()]
    return [_facet("Leakage", [("leaked", "Leaked, and left out"), (UNLEAKED, "Not leaked")], [tags])]


def content_facets(cases: CaseRows, run: Run, verdict: Verdict, plan: RunPlan, ruling: RunPlan) -> list[Facet]:
    """A case's slice and its cell of a matrix are its content. `ruling` is the plan that reached the verdict."""
    return [_slices(cases, verdict, ruling), _scopes(cases, ruling), _confusions(cases, run.confusions, plan)]


def _scores(cases: CaseRows, metrics: Sequence[Metric]) -> Facet:
    options: dict[str, str] = {}
    columns: list[Sequence[str]] = []
    for metric in metrics:
        scores = cases.cells(score_column(metric.name)).values
        paths = {score: list(_score_options(score, metric)) for score in set(scores)}
        options |= sorted({option for path in paths.values() for option in path})
        columns.append([paths[score][-1][0] for score in scores])
    return _facet("Score", options.items(), columns)


def _score_options(score: Score, metric: Metric) -> Iterator[tuple[str, str]]:
    """The widest first."""
    name = metric.name
    state, _, cause = score.partition(":") if isinstance(score, str) else ("observed", "", "")
    yield score_tag(name, state), f"{name}: {state}"
    if is_missing(score):
        yield score_tag(name, state, cause), f"{name}: {state}, as {sentences.cause(cause)}"
    elif state == "observed" and metric.of_cases.passes_or_fails:
        word = sentences.outcomes(metric)[metric.of_cases.failed(score)]
        yield score_tag(name, word), f"{name}: {word}"


def _changes(cases: CaseRows, since: SinceBefore) -> Facet:
    options = []
    columns: list[Sequence[str]] = []
    for name, moved in since.rows.items():
        tags = {move: tag("since", name, move) for move in SINCE_BEFORE if moved[move]}
        options += [(each, f"{name}: {SINCE_BEFORE[move]}") for move, each in tags.items()]
        if by_row := {row: each for move, each in tags.items() for row in moved[move]}:
            columns.append([by_row.get(row, "") for row in cases.rows])
    return _facet("Change", options, columns)


def _errors(cases: CaseRows, run: Run) -> Facet:
    columns: list[Sequence[str]] = [
        [tag("error", *cause) if cause else "" for cause in cases.cells(name).values]
        for name in filter(is_cause_column, run.table.columns)
    ]
    options = [(tag("error", g.kind, g.type), f"{g.type}: {sentences.cause(g.kind)}") for g in run.errors if columns]
    return _facet("Error", options, columns)


def _slices(cases: CaseRows, verdict: Verdict, plan: RunPlan) -> Facet:
    measured = (*verdict.slices, *(each for decision in verdict.decisions for each in decision.slices))
    tags = {each.scope: tag("slice", each.scope) for each in measured if each.scope}
    slicings = [*plan.decide.slices, *(rule.by for rule in plan.decide.policy.rules if isinstance(rule, GapRule))]
    columns: list[Sequence[str]] = [
        [tags.get(name, "") for name in slices_of(slicing, cases.cells)]
        for at, slicing in enumerate(slicings)
        if slicing not in slicings[:at]
    ]
    return _facet("Slice", ((each, name) for name, each in tags.items()), columns)


def _scopes(cases: CaseRows, plan: RunPlan) -> Facet:
    scopes = {rule.scope_name: rule.conditions for rule in plan.decide.policy.gate_rules if rule.scope_name}
    columns: list[Sequence[str]] = [
        [tag("scope", name) if held else "" for held in in_scope(conditions, cases.cells)]
        for name, conditions in scopes.items()
    ]
    return _facet("Scope", ((tag("scope", name), name) for name in scopes), columns)


def cell_tag(confusion: Confusion, row: int, column: int) -> str:
    return tag("cell", confusion.metric, f"{row}-{column}")


def _confusions(cases: CaseRows, confusions: Sequence[Confusion], plan: RunPlan) -> Facet:
    steps, shown = {step.metric.name: step for step in plan.steps_of(ScoreStep)}, confusions[:MOST_MATRICES]
    options = [
        (cell_tag(each, row, column), f"{each.metric}: " * (len(shown) > 1) + f"{expected} taken for {predicted}")
        for each in shown
        for row, expected in enumerate(each.labels)
        for column, predicted in enumerate([*each.labels, OTHER_LABEL])
        if each.counts[row][column]
    ]
    return _facet("Confusion", options, [_cells_of(cases, each, steps[each.metric]) for each in shown])


def _cells_of(cases: CaseRows, confusion: Confusion, step: ScoreStep) -> list[str]:
    spec, column = step.evaluator, score_column(step.metric.name)
    places = {label: at for at, label in enumerate(confusion.labels)}
    assert isinstance(spec, ComparingEvaluator)

    @cache
    def cell(expected: str | None, predicted: str | None, score: Score) -> str:
        truth, guess = Confusion.cell_of(expected, predicted, bool(score))
        if isinstance(score, str) or truth not in places:
            return ""
        return cell_tag(confusion, places[truth], places.get(guess or "", len(places)))

    def labels(name: str, path: str | None) -> Iterator[str | None]:
        distinct = dict.fromkeys(cases.lines(name))
        found = map(slice_value, Lines(join_lines(distinct)).field(path))
        return map(dict(zip(distinct, found, strict=True)).__getitem__, cases.lines(name))

    scores = cases.cells(repeat_column(column, 1) if step.metric.repeats > 1 else column).values
    return list(map(cell, labels("expected", spec.expected_path), labels("output", spec.output_path), scores))
