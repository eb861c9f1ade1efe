"""Two runs, paired case by case."""

from collections.abc import Sequence

from msgspec.structs import replace

from oloproof_reports import sentences
from oloproof_reports.view.blocks import Badge, Banner, Block, Column, Filter, Inline, Link, Listing, Row, Span, Table
from oloproof_reports.view.charts import Scale
from oloproof_reports.view.tables import Room, listings, table
from oloproof_reports.view.verdict import rule_blocks, standing_table, verdict_banner
from oloproof_reports.view.words import clip, code, interval_name, path_of, run_link, section
from oloproof_schema.canonical import decode
from oloproof_schema.evidence.comparison import Comparison
from oloproof_schema.evidence.record import Evidence, Stored
from oloproof_schema.evidence.verdict import Measurement

_TITLES = {"ALLOW": "Candidate accepted", "WARN": "Candidate accepted, with warnings", "BLOCK": "Candidate blocked"}
_MOVES = {"broken": Badge("bad", "Broken"), "fixed": Badge("good", "Fixed")}


def comparison_sides(comparison: Comparison) -> Inline:
    return "Run ", run_link(comparison.candidate), " against the baseline ", run_link(comparison.baseline)


def comparison_banner(stored: Stored[Comparison]) -> Banner:
    comparison = stored.record
    advice = ("Read ", Link("the broken cases", path_of(stored)), ".")
    banner = verdict_banner(comparison.verdict, [change.metric for change in comparison.changes], advice)
    if comparison.verdict.reasons == ["no_comparison_rule"]:
        return replace(banner, title="Compared, but not decided")
    return replace(banner, title=_TITLES[comparison.verdict.release_action])


def _around_zero(differences: Sequence[Measurement]) -> Scale:
    reach = max(max(-difference.interval.lower, difference.interval.upper) for difference in differences) or 1
    return Scale(-reach, reach, [])


def difference_table(comparison: Comparison) -> list[Block]:
    """The rates share one scale."""
    pairs = list(zip(comparison.changes, comparison.verdict.metrics, strict=True))
    rates = [difference for change, difference in pairs if change.metric.kind == "rate"]
    rows: list[tuple[Inline, ...]] = [
        (
            code(change.metric.name),
            sentences.number(change.baseline, change.metric),
            sentences.number(change.candidate, change.metric),
            Span("strong", sentences.number(difference.estimate, change.metric, difference=True)),
            sentences.interval(difference, change.metric, difference=True),
            _around_zero(rates if change.metric.kind == "rate" else [difference]).bar(difference, 0),
            *(f"{count:,}" for count in (change.fixed, change.broken, difference.cases.missing)),
        )
        for change, difference in pairs
    ]
    interval = interval_name(comparison.verdict.confidence_level)
    labels = ("Baseline", "Candidate", "Difference", interval, "Fixed", "Broken", "Missing")
    numbers = [Column(label, "number") for label in labels]
    return table(
        "Differences", [Column("Metric", "name"), *numbers[:4], Column("Against 0", "chart"), *numbers[4:]], rows
    )


def comparison_blocks(stored: Stored[Comparison]) -> list[Block]:
    comparison = stored.record
    ruled = {decision.metric for decision in comparison.verdict.decisions}
    return [
        comparison_banner(stored),
        *section("Rules", rule_blocks(comparison.verdict, [change.metric for change in comparison.changes])),
        *section("Differences", difference_table(comparison)),
        *section("Standing", standing_table([s for s in comparison.verdict.standings if s.metric in ruled])),
    ]


def moved_cases(evidence: Evidence, stored: Stored[Comparison], room: Room) -> list[Listing]:
    """The broken cases, and then the fixed."""
    moved: dict[str, dict[str, list[str]]] = decode(evidence.read(stored.record.case_ids))
    groups = [(move, at, metric, ids[move]) for move in _MOVES for at, (metric, ids) in enumerate(moved.items())]
    rows: list[Row] = []
    for move, at, metric, ids in groups:
        rows += [
            Row((clip(case), _MOVES[move], code(metric)), f"{move} m{at}") for case in ids[: room.rows - len(rows)]
        ]
    if not rows:
        return []
    filters = [Filter("Change", [(move, badge.word) for move, badge in _MOVES.items()])]
    filters += [Filter("Metric", [(f"m{at}", name) for at, name in enumerate(moved)])] if len(moved) > 1 else []
    whole = Table("Cases that changed", [Column("Case", "name"), Column("Change", "short"), Column("Metric")], rows)
    total = sum(len(ids) for *_, ids in groups)
    return listings(path_of(stored), whole, total, room, filters, "`oloproof compare --json` lists them all.")
