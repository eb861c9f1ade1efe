"""This module shows two runs, paired case by case."""

from collections.abc import Sequence

from msgspec.structs import replace

from oloproof_reports import sentences
from oloproof_reports.labels.trust import trust_blocks
from oloproof_reports.leakage.summary import leakage_blocks
from oloproof_reports.release.verdict import rule_blocks, rule_tests, verdict_banner, worst_first
from oloproof_reports.view import blocks as view
from oloproof_reports.view.charts import Scale
from oloproof_reports.view.pieces import case_name, code, folded, interval_name, section, short, some_ids
from oloproof_reports.view.records import path_of, record_table, run_link, stamp_of, verdict_badge
from oloproof_reports.view.selections import NO_LIST, Selections, tag
from oloproof_reports.view.tables import Room, listings, table, with_listings
from oloproof_schema.canonical import decode
from oloproof_schema.comparison.record import Comparison, ComparisonResult
from oloproof_schema.record import Evidence, Stored
from oloproof_schema.release.verdict import Measurement
from oloproof_schema.scoring.plan import UNBOUNDED, Metric

_TITLES = {"ALLOW": "Candidate accepted", "WARN": "Candidate accepted, with warnings", "BLOCK": "Candidate blocked"}
_MOVES = {
    "broken": view.Badge("bad", "Broken"),
    "missing": view.Badge("unsure", "Missing"),
    "fixed": view.Badge("good", "Fixed"),
}


def comparison_summary(result: ComparisonResult) -> view.Summary:
    comparison, verdict = result.stored.record, result.stored.record.verdict
    metrics = [change.metric for change in comparison.changes]
    moved: list[view.Inline] = [
        (code(metric), f", {len(ids):,} {move}: ", some_ids(ids[:10], len(ids)))
        for metric, moves in result.case_ids.items()
        for move, ids in moves.items()
        if ids
    ]
    return view.Summary(
        f"Run {short(comparison.candidate)} against the baseline {short(comparison.baseline)}",
        [],
        comparison_banner(result.stored),
        [
            *rule_blocks(verdict, metrics),
            *difference_table(comparison),
            *folded("Cases that changed, which --json lists in full", [view.Bullets(moved)] if moved else []),
            *folded("Transforms and judges", trust_blocks(verdict.standings)),
            *(leakage_blocks(verdict.leakage, linked=False) if verdict.leakage.left_out else []),
        ],
        suite="compare",
        tests=rule_tests(verdict.decisions, metrics, verdict.confidence_level),
        record=stamp_of(result.stored),
    )


def comparison_sides(comparison: Comparison) -> view.Inline:
    return "Run ", run_link(comparison.candidate), " against the baseline ", run_link(comparison.baseline)


def comparison_banner(stored: Stored[Comparison]) -> view.Banner:
    comparison = stored.record
    ruled = [decision.metric for decision in worst_first(comparison.verdict.decisions)]
    broken = [change.metric.name for change in comparison.changes if change.broken]
    only = next((f"metric={tag('pair', metric, 'broken')}" for metric in (*ruled, *broken) if metric in broken), "")
    advice = ("Read ", view.Link(f"the {'broken' if only else 'changed'} cases", path_of(stored), only), ".")
    banner = verdict_banner(comparison.verdict, [change.metric for change in comparison.changes], advice, _TITLES)
    return banner if comparison.verdict.decisions else replace(banner, title="Compared, but not decided")


def _around_zero(differences: Sequence[Measurement]) -> Scale:
    ends = (abs(end) for each in differences for end in (each.interval.lower, each.interval.upper))
    reach = max((end for end in ends if end < UNBOUNDED / 100), default=1) or 1
    return Scale(-reach, reach, [])


def _range(metric: Metric) -> float:
    return metric.high - metric.low


def difference_table(comparison: Comparison, cases: Selections = NO_LIST) -> list[view.Block]:
    """Metrics with one range share a scale."""
    pairs = list(zip(comparison.changes, comparison.verdict.metrics, strict=True))
    rows: list[tuple[view.Inline, ...]] = [
        (
            code(change.metric.name),
            sentences.number(change.baseline, change.metric),
            sentences.number(change.candidate, change.metric),
            view.Span("strong", sentences.number(difference.estimate, change.metric, difference=True)),
            sentences.interval(difference, change.metric, difference=True),
            _around_zero(
                [d for c, d in pairs if c is change or _range(c.metric) == _range(change.metric) < UNBOUNDED]
            ).bar(difference, 0),
            *(
                cases.number(count, tag("pair", change.metric.name, move)) if change.metric.moves_cases else ""
                for move, count in (("fixed", change.fixed), ("broken", change.broken))
            ),
            cases.number(difference.cases.missing, tag("pair", change.metric.name, "missing")),
        )
        for change, difference in pairs
    ]
    interval = interval_name(comparison.verdict.confidence_level)
    labels = ("Baseline", "Candidate", "Difference", interval, "Fixed", "Broken", "Missing")
    numbers = [view.Column(label, "number") for label in labels]
    return table(
        "Differences",
        [view.Column("Metric", "name"), *numbers[:4], view.Column("Against 0", "chart"), *numbers[4:]],
        rows,
    )


def comparison_pages(evidence: Evidence, stored: Stored[Comparison], room: Room) -> list[view.Page]:
    comparison, moved = stored.record, _moved_cases(evidence, stored, room)
    ruled, cases = {decision.metric for decision in comparison.verdict.decisions}, Selections(moved)
    blocks = [
        comparison_banner(stored),
        *section("Rules", rule_blocks(comparison.verdict, [change.metric for change in comparison.changes], cases)),
        *section("Differences", difference_table(comparison, cases)),
        *section("Transforms and judges", trust_blocks([s for s in comparison.verdict.standings if s.metric in ruled])),
        *(view.Heading(part.table.title) for part in moved[:1]),
    ]
    subtitle = [comparison_sides(comparison), sentences.when(comparison.created_at)]
    return with_listings(view.Page(path_of(stored), f"Comparison {short(stored.id)}", subtitle, blocks), moved)


def _moved_cases(evidence: Evidence, stored: Stored[Comparison], room: Room) -> list[view.Listing]:
    """The broken cases, those that are missing on either side, and then the fixed."""
    moved: dict[str, dict[str, list[str]]] = decode(evidence.read(stored.record.case_ids))
    groups = [(move, metric, ids[move]) for move in _MOVES for metric, ids in moved.items() if ids.get(move)]
    rows: list[view.Row] = []
    for move, metric, ids in groups:
        rows += [
            view.Row((case_name(case), _MOVES[move], code(metric)), f"{move} {tag('pair', metric, move)}")
            for case in ids[: room.rows - len(rows)]
        ]
    if not rows:
        return []
    filters = [view.Filter("Change", [(move, badge.word) for move, badge in _MOVES.items()])]
    filters += [view.Filter("Metric", [(tag("pair", name, move), f"{name}: {move}") for move, name, _ in groups])]
    whole = view.Table(
        "Cases that changed", [view.Column("Case", "name"), view.Column("Change", "short"), view.Column("Metric")], rows
    )
    total = sum(len(ids) for *_, ids in groups)
    return listings(path_of(stored), whole, total, room, filters, "`oloproof compare --json` lists them all.")


def comparison_table(comparisons: Sequence[Stored[Comparison]]) -> view.Table:
    def cells(comparison: Comparison) -> tuple[view.Inline, ...]:
        metric, difference = comparison.changes[0].metric, comparison.verdict.metrics[0]
        change = sentences.number(difference.estimate, metric, difference=True)
        return comparison_sides(comparison), (code(metric.name), f" {change}")

    entries = [(stored, verdict_badge(stored.record.verdict), cells(stored.record)) for stored in comparisons]
    return record_table("Comparisons", [view.Column("Runs"), view.Column("Difference", "short")], entries)
