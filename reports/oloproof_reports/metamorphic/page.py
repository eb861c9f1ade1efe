"""This module shows how predictions hold up under transforms: rates, curves, standing, and the pairs that flipped."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from typing import Any

from oloproof_reports import sentences
from oloproof_reports.labels.trust import trust_blocks
from oloproof_reports.release.verdict import (
    COUNT_COLUMNS,
    count_cells,
    estimate_cells,
    estimate_columns,
    rules,
    worst_first,
)
from oloproof_reports.runs.cases import CaseRows, read_rows
from oloproof_reports.view import charts
from oloproof_reports.view.blocks import (
    Block,
    Chart,
    Charts,
    Column,
    Heading,
    Inline,
    Lines,
    Pair,
    Pairs,
    Paragraph,
    Picture,
)
from oloproof_reports.view.content import (
    LONGEST_TEXT,
    content_note,
    field_lines,
    fields,
    may_show,
    shown_answer,
    shown_value,
    spelled,
)
from oloproof_reports.view.pieces import clip, code, described, muted, some_ids
from oloproof_reports.view.records import state_badge
from oloproof_reports.view.selections import Selections
from oloproof_reports.view.tables import table, weight
from oloproof_reports.view.word_diff import marked_sides
from oloproof_schema.errors import counted
from oloproof_schema.record import Evidence
from oloproof_schema.release.verdict import Decision, Measurement, Verdict
from oloproof_schema.runs.entry import RunEntry
from oloproof_schema.runs.plan import RunPlan
from oloproof_schema.runs.record import Run
from oloproof_schema.scoring.plan import Metric
from oloproof_schema.table import copy_column, score_column

_MOST_RELATIONS = 12
_MOST_RULES = 4
_MOST_IDS = 20
_LONGEST_LABEL = 40
_PAIRS_BYTES = 25_000


def robustness_blocks(
    evidence: Evidence, entry: RunEntry, plan: RunPlan, content: bool, most_pairs: int, cases: Selections
) -> list[Block]:
    """A table of every relation, and then a section for each."""
    run, verdict = entry.run, entry.verdict
    measured = {measurement.metric: measurement for measurement in verdict.metrics}
    metrics = [metric for metric in run.metrics if metric.copies and metric.name in measured]
    if not metrics:
        return []
    relations: defaultdict[str, list[Metric]] = defaultdict(list)
    for metric in metrics:
        relations[metric.curve or metric.name].append(metric)
    standings = {standing.metric: standing for standing in verdict.standings}
    decisions = worst_first(verdict.decisions)
    rows = [
        (
            code(metric.name),
            _rule_cell([decision for decision in decisions if decision.metric == metric.name]),
            *estimate_cells(measured[metric.name], metric),
            *count_cells(measured[metric.name], cases),
        )
        for metric in metrics
    ]
    columns = [Column("Metric", "name"), Column("Rule", "name"), *estimate_columns(verdict.confidence_level)]
    shown = may_show(evidence, run, content)
    blocks: list[Block] = [
        Paragraph(
            "The system answered each case and a perturbed copy of it. A copy that equals its original is excluded."
        ),
        *table("Relations", [*columns, *COUNT_COLUMNS], rows),
        *content_note(content, shown, "The pairs' inputs, outputs and images"),
    ]
    for name, sizes in islice(relations.items(), _MOST_RELATIONS):
        step = plan.transforms.get(sizes[0].copies.name) if sizes[0].copies else None
        blocks += [Heading(name), *described(step.description if step else None, 2000)]
        own = [decision for decision in decisions if decision.metric in {metric.name for metric in sizes}]
        blocks += rules(own[:_MOST_RULES], sizes, verdict.confidence_level, True, cases)
        if len(sizes) > 1:
            curve = _curve(verdict, sizes, measured)
            blocks.append(Charts([curve], charts.key_for([curve], verdict.confidence_level)))
        blocks += trust_blocks(standings[metric.name] for metric in sizes if metric.name in standings)
        for metric in _discussed(sizes, own, measured):
            size = f" at size {_size(metric):g}" * (len(sizes) > 1)
            blocks += _flips(evidence, run, metric, measured[metric.name], size, most_pairs if shown else 0, cases)
    if len(relations) > _MOST_RELATIONS:
        blocks.append(
            Paragraph(f"Only the first {_MOST_RELATIONS} of {len(relations)} relations have a section.", True)
        )
    return blocks


def _rule_cell(decisions: Sequence[Decision]) -> Inline:
    lines = tuple((state_badge(each.state), " ", clip(each.rule_id)) for each in decisions[:_MOST_RULES])
    return Lines(lines) if lines else muted("none")


def _size(metric: Metric) -> float:
    return (metric.copies.size if metric.copies else None) or 0


def _curve(verdict: Verdict, sizes: Sequence[Metric], measured: dict[str, Measurement]) -> Chart:
    ordered = sorted(sizes, key=_size)
    readings = [
        charts.reading(measured[metric.name], metric, f"{_size(metric):g}", f"Size {_size(metric):g}")
        for metric in ordered
    ]
    for reading, metric in zip(readings, ordered, strict=True):
        charts.apply_rule(reading, verdict, metric)
    title = "Flip rate by size" if sizes[0].lower_is_better else "Share that held, by size"
    return charts.chart(title, "", "", readings, sizes[0], [_size(metric) for metric in ordered])


def _discussed(
    sizes: Sequence[Metric], decisions: Sequence[Decision], measured: dict[str, Measurement]
) -> list[Metric]:
    """The size of the worst rule. If it has no flips, also the smallest size that has any."""
    ruled = [metric for decision in decisions[:1] for metric in sizes if metric.name == decision.metric]
    if ruled and measured[ruled[0].name].failures:
        return ruled
    flipped = sorted((metric for metric in sizes if measured[metric.name].failures), key=_size)
    return [*ruled, *flipped[:1]] or [max(sizes, key=_size)]


def _flips(
    evidence: Evidence, run: Run, metric: Metric, measured: Measurement, size: str, most_pairs: int, cases: Selections
) -> list[Block]:
    if not (total := measured.failures) or metric.copies is None:
        return [Paragraph(f"No pair {'flipped' if measured.cases.observed else 'was observed'}{size}.")]
    scores = (score for chunk in evidence.chunks(run.table, score_column(metric.name)) for score in chunk)
    flipped = (row for row, score in enumerate(scores) if metric.failed(score))
    rows = list(islice(flipped, most_pairs or _MOST_IDS))
    count = cases.counting(counted(total, "pair"), total, *cases.tags_of(measured, sentences.outcomes(metric)[1]))
    lead = count, f" flipped{size}"
    if not most_pairs:
        return [Paragraph((*lead, ": ", some_ids(CaseRows(evidence, run.table, rows).public_ids(), total), "."))]
    originals = ["input", "output", "error"]
    copies = [copy_column(name, metric.copies.name) for name in (*originals, "image")]
    columns = ["id", *originals, *(name for name in copies if name in run.table.columns)]
    pairs, used = [], 0
    for case in read_rows(evidence, run.table, rows, columns):
        if used < _PAIRS_BYTES:
            pairs.append(_pair(case, *(case.get(name) for name in copies)))
            used += weight(pairs[-1])
    rest = f" These are the first {len(pairs)}." if len(pairs) < total else ""
    return [Paragraph((*lead, f".{rest}")), Pairs(pairs)]


def _pair(case: dict[str, Any], copy: Any, output: Any, error: Any, image: dict[str, str] | None) -> Pair:
    inputs: Sequence[Inline] = _differences(case["input"], copy)
    if image:
        inputs = Picture(image["original"], "The original image"), Picture(image["copy"], "The perturbed image")
    answers: Sequence[Inline] = (
        shown_answer(case["output"], case["error"], output),
        shown_answer(output, error, case["output"]),
    )
    if not (error or case["error"]) and any(isinstance(v, str) and len(v) > _LONGEST_LABEL for _, v in fields(output)):
        answers = _differences(case["output"], output)
    sides = zip(("Original", "Perturbed"), inputs, answers, strict=True)
    return Pair(code(case["id"]), [(label, [given, answer]) for label, given, answer in sides])


def _differences(original: Any, copy: Any) -> Sequence[Inline]:
    """Only the fields that changed."""
    before = dict(fields(original))
    changed = [(path, before.get(path), value) for path, value in fields(copy) if before.get(path) != value]
    if not changed:
        return shown_value(original), muted("the same")
    texts = [(path, _sides(old, new)) for path, old, new in changed[:6]]
    return [field_lines([(path, sides[side]) for path, sides in texts], len(changed) - len(texts)) for side in (0, 1)]


def _sides(old: Any, new: Any) -> tuple[Inline, Inline]:
    if isinstance(old, str) and isinstance(new, str):
        return marked_sides(spelled(old, len(old) + 2), spelled(new, len(new) + 2), LONGEST_TEXT)
    if isinstance(new, float) and (rounded := float(f"{new:.5g}")) != old:
        # Noise has digits that tell a reader nothing.
        new = rounded
    return spelled(old), spelled(new)
