"""This module shows a verdict: its banner, its rules and its metrics."""

from collections.abc import Container, Mapping, Sequence

from oloproof_reports import sentences
from oloproof_reports.release.case_links import count_cell, failure_notes, linked_tally
from oloproof_reports.view import charts
from oloproof_reports.view.blocks import Banner, Block, Column, Inline, Paragraph, Rule, Rules, Span, Test
from oloproof_reports.view.pieces import clip, code, explained, interval_name, metric_named, muted, prose
from oloproof_reports.view.records import state_badge, verdict_badge
from oloproof_reports.view.selections import NO_LIST, Selections
from oloproof_reports.view.tables import table
from oloproof_schema.errors import counted
from oloproof_schema.release.verdict import Decision, Measurement, Verdict
from oloproof_schema.scoring.plan import Metric

WHAT_IF = (
    "This is a what-if, under another policy than the one on record. It is not kept, and `status` does not count it."
)
_SEVERITY = ("FAIL", "MANUAL_REVIEW", "INSUFFICIENT_EVIDENCE", "PASS")
_MOST_REASONS = 4
_MOST_RULES = 100
_MOST_GAP_SLICES = 8
COUNT_COLUMNS = [Column("Observed", "number"), Column("Missing", "number"), Column("Excluded", "number")]


def worst_first(decisions: Sequence[Decision]) -> list[Decision]:
    return sorted(decisions, key=lambda decision: _SEVERITY.index(decision.state))


def verdict_banner(
    verdict: Verdict, metrics: Sequence[Metric], on_failure: Inline, titles: Mapping[str, str]
) -> Banner:
    """`on_failure` is the next step when a rule failed, or has missing cases."""
    voids = verdict.voids
    unpassed = [] if voids else [decision for decision in worst_first(verdict.decisions) if decision.state != "PASS"]
    recap: list[Inline] = [
        (Span("strong", decision.rule_id), ": ", _why(decision, metrics, verdict.confidence_level))
        for decision in unpassed[:_MOST_REASONS]
    ]
    if len(unpassed) > _MOST_REASONS:
        recap.append(f"And {counted(len(unpassed) - _MOST_REASONS, 'more rule')}.")
    leaked = ["leakage_found"] if verdict.leakage.status == "leaked" else []
    reasons: list[Inline] = [clip(sentences.leakage(verdict.leakage), 500)] if leaked and not verdict.details else []
    steps = [on_failure] if any(d.state == "FAIL" or d.cases.missing for d in unpassed) else []
    if advice := sentences.next_steps(voids or leaked):
        steps.append(prose(advice))
    steps += [
        (Span("strong", decision.rule_id), ": ", prose(advice))
        for decision in unpassed[:_MOST_REASONS]
        if (advice := sentences.what_would_settle(decision))
    ]
    return Banner(
        verdict_badge(verdict).tone,
        "What-if: " * verdict.what_if + titles[verdict.release_action],
        prose(sentences.headline(verdict)),
        [*reasons, *map(prose, verdict.details[:10]), *[prose(WHAT_IF)] * verdict.what_if],
        [*steps, *explained(verdict.reasons if verdict.exit_code else ())],
        verdict.release_action,
        verdict.exit_code,
        recap,
    )


def _why(decision: Decision, metrics: Sequence[Metric], confidence: float) -> Inline:
    """The numbers, unless something else kept the rule from deciding."""
    if decision.state == "FAIL" or decision.reasons == ["interval_overlaps_threshold"]:
        return clip(sentences.finding(decision, metric_named(decision.metric, metrics), confidence), 500)
    return prose(sentences.why(decision.reasons))


def rule_blocks(verdict: Verdict, metrics: Sequence[Metric], cases: Selections = NO_LIST) -> list[Block]:
    # What voids every rule is said once, in the banner.
    explained = not verdict.voids
    return rules(verdict.decisions, metrics, verdict.confidence_level, explained, cases)


def rules(
    decisions: Sequence[Decision],
    metrics: Sequence[Metric],
    confidence: float,
    explained: bool,
    cases: Selections = NO_LIST,
) -> list[Block]:
    shown = [
        _rule(decision, metric_named(decision.metric, metrics), confidence, explained, at < _MOST_REASONS, cases)
        for at, decision in enumerate(worst_first(decisions)[:_MOST_RULES])
    ]
    blocks: list[Block] = [Rules(shown, interval_name(confidence))] if shown else []
    if len(shown) < len(decisions):
        blocks.append(Paragraph(f"These are the worst {len(shown)} of {len(decisions):,} rules.", muted=True))
    return blocks


def _rule(
    decision: Decision, metric: Metric, confidence: float, explained: bool, advised: bool, cases: Selections
) -> Rule:
    """`advised` says that the banner already has its next step."""
    difference = decision.is_difference
    result = sentences.number(decision.estimate, metric, difference), sentences.interval(decision, metric, difference)
    if decision.max_failures is not None:
        result = counted(decision.failures or 0, "failure"), ""
    notes = [
        sentences.why(decision.reasons) + " This rule only warns." * (decision.severity == "warn"),
        None if advised else sentences.what_would_settle(decision),
    ]
    return Rule(
        name=decision.rule_id,
        badge=state_badge(decision.state),
        description=decision.description and clip(decision.description, 600),
        finding=clip(sentences.finding(decision, metric, confidence), 500),
        tally=linked_tally(decision, metric, cases),
        notes=[
            *_gap_notes(decision, metric, cases),
            *(prose(note) for note in notes if note and explained and decision.state != "PASS"),
            *failure_notes(decision, metric, cases),
        ],
        gauge=charts.gauge(decision, metric),
        columns=(clip(sentences.subject(decision)), *result, sentences.requirement(decision, metric)),
    )


def _gap_notes(decision: Decision, metric: Metric, cases: Selections) -> list[Inline]:
    """The least supported slices, and the two between which the gap lies."""
    measured = sorted(
        (each for each in decision.slices if each.estimate is not None), key=lambda each: each.estimate or 0
    )
    shown = {each.scope: each for each in (*decision.slices[:_MOST_GAP_SLICES], *measured[:1], *measured[-1:])}

    def words(each: Measurement) -> Inline:
        if each.estimate is None:
            return "no case that the metric applies to"
        result = f"{sentences.number(each.estimate, metric)} ({sentences.interval(each, metric)})"
        count, tags = each.cases.observed, cases.tags_of(each, "observed", decision.scope)
        too_few = ", too few for `min_slice_support`, so they only widen the interval" * each.is_too_small
        return f"{result} on ", cases.counting(counted(count, "case"), count, *tags), prose(too_few)

    return [(code(scope or ""), ": ", words(each), ".") for scope, each in shown.items()]


def estimate_columns(confidence: float) -> list[Column]:
    return [Column("Estimate", "number"), Column(interval_name(confidence), "number")]


def estimate_cells(measured: Measurement, metric: Metric) -> tuple[Inline, Inline]:
    return Span("strong", sentences.number(measured.estimate, metric)), sentences.interval(measured, metric)


def count_cells(measured: Measurement, cases: Selections) -> tuple[Inline, ...]:
    words = ("observed", "missing", "excluded")
    return tuple(count_cell(measured, word, getattr(measured.cases, word), cases) for word in words)


def metric_table(
    verdict: Verdict, metrics: Sequence[Metric], without: Container[str] = (), cases: Selections = NO_LIST
) -> list[Block]:
    rows = []
    for measured in (measured for measured in verdict.metrics if measured.metric not in without):
        metric = metric_named(measured.metric, metrics)
        rows.append(
            (
                (code(metric.name), " ", muted(sentences.about(metric))),
                *estimate_cells(measured, metric),
                *count_cells(measured, cases),
            )
        )
    return table(
        "Metrics", [Column("Metric", "name"), *estimate_columns(verdict.confidence_level), *COUNT_COLUMNS], rows
    )


def rule_tests(decisions: Sequence[Decision], metrics: Sequence[Metric], confidence: float) -> list[Test]:
    tests = []
    for decision in decisions:
        metric, passed = metric_named(decision.metric, metrics), decision.state == "PASS"
        advice = [] if passed else [sentences.why(decision.reasons), sentences.what_would_settle(decision)]
        lines = [sentences.finding(decision, metric, confidence), sentences.tally(decision, metric), *advice]
        tests.append(Test(decision.rule_id, decision.state, "passed" if passed else "unpassed", lines))
    return tests
