"""This module describes the verdict on one run, as `run` and `gate` give it."""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from oloproof_reports import sentences
from oloproof_reports.comparison.page import difference_table
from oloproof_reports.labels.trust import trust_blocks
from oloproof_reports.leakage.summary import leakage_blocks, leaked_score_table
from oloproof_reports.release.verdict import (
    estimate_cells,
    estimate_columns,
    metric_table,
    rule_blocks,
    rule_tests,
    verdict_banner,
)
from oloproof_reports.view.blocks import Banner, Block, Bullets, Column, Inline, Link, Summary
from oloproof_reports.view.pieces import case_name, code, folded, metric_named, prose, short, some_ids
from oloproof_reports.view.records import path_of, stamp_of
from oloproof_reports.view.selections import NO_LIST, Selections, score_tag, tag
from oloproof_reports.view.tables import table
from oloproof_schema.errors import counted
from oloproof_schema.record import Stored
from oloproof_schema.release.verdict import Measurement, Verdict
from oloproof_schema.runs.record import ErrorGroup, Result, Run
from oloproof_schema.scoring.plan import Metric
from oloproof_schema.table import is_cause_column

_TITLES = {"ALLOW": "Release allowed", "WARN": "Release allowed, with warnings", "BLOCK": "Release blocked"}
_MOST_SLICES = 5


def run_summary(result: Result) -> Summary:
    run, verdict = result.run.record, result.verdict
    reused = sum(usage.reused for usage in run.usage.values())
    paid = [f"{step}: {sentences.usage(usage)}" for step, usage in run.usage.items() if usage.prompt_tokens]
    ruled = {decision.metric for decision in verdict.decisions if not decision.scope and not decision.is_difference}
    return Summary(
        f"Run {short(result.run_id)} of {run.system.label}",
        [
            f"{counted(run.table.cases, 'case')} in {run.seconds:.1f} s",
            *([f"{counted(reused, 'answer')} reused"] if reused else []),
        ],
        run_banner(result.run, verdict),
        [
            *rule_blocks(verdict, run.metrics),
            *folded("Other metrics", metric_table(verdict, run.metrics, without=ruled)),
            *folded("Against the baseline", difference_table(result.comparison.record) if result.comparison else []),
            *folded("Weakest slices", _weakest_slices(verdict, run.metrics)),
            *folded("Transforms and judges", trust_blocks(verdict.standings)),
            *folded("Errors and missing cases", error_blocks(run, verdict)),
            *folded("Usage", [Bullets(paid)] if paid else []),
            *(leakage_blocks(verdict.leakage, linked=False) if verdict.leakage.status in ("clean", "left_out") else []),
            *leaked_score_table(verdict, run.metrics),
        ],
        suite=run.project,
        tests=rule_tests(verdict.decisions, run.metrics, verdict.confidence_level),
        record=stamp_of(result.run),
        seconds=run.seconds,
    )


def short_summary(result: Result) -> Summary:
    """The rules and the answer alone."""
    return replace(run_summary(result), blocks=rule_blocks(result.verdict, result.run.record.metrics))


def run_banner(stored: Stored[Run], verdict: Verdict) -> Banner:
    cases = Link("the failing cases", path_of(stored, "cases"))
    advice = ("Read ", cases, " with ", code(f"oloproof inspect {short(stored.id)} --failures"), ".")
    run = stored.record
    if run.unpassed_attempts and not verdict.exit_code:
        attempt = f"This is attempt {run.attempts:,} with this plan and system; {run.unpassed_attempts:,} did not pass."
        verdict = verdict.model_copy(update={"details": [attempt, *verdict.details]})
    return verdict_banner(verdict, run.metrics, advice, _TITLES)


def _weakest_slices(verdict: Verdict, metrics: Sequence[Metric]) -> list[Block]:
    overall = {measured.metric: measured.estimate for measured in verdict.metrics}

    def distance_from_worst(measured: Measurement) -> float:
        metric = metric_named(measured.metric, metrics)
        return -metric.badness(measured.estimate or 0, overall.get(metric.name))

    directed = (m for m in verdict.slices if m.estimate is not None and metric_named(m.metric, metrics).has_direction)
    ranked = sorted(directed, key=distance_from_worst)
    # Each metric's worst comes before any metric's second.
    worst = {m.metric: m for m in reversed(ranked)}
    weakest = sorted(ranked, key=lambda m: m is not worst[m.metric])[:_MOST_SLICES]
    rows = [
        (
            code(m.metric),
            code(m.scope or ""),
            *estimate_cells(m, metric_named(m.metric, metrics)),
            f"{m.cases.observed:,}",
        )
        for m in weakest
    ]
    columns = [
        Column("Metric", "name"),
        Column("Slice", "name"),
        *estimate_columns(verdict.confidence_level),
        Column("Observed", "number"),
    ]
    return table("Weakest slices", columns, rows)


def error_blocks(run: Run, verdict: Verdict, cases: Selections = NO_LIST) -> list[Block]:
    """Failed calls by cause, then the cases that are missing though their call worked."""
    errors = run.errors
    has_one_call_a_case = sum(map(is_cause_column, run.table.columns)) == 1

    def named(group: ErrorGroup) -> Inline:
        ids, cause = list(map(case_name, group.examples)), tag("error", group.kind, group.type)
        if has_one_call_a_case or not (link := cases.link("all their cases", cause)):
            return some_ids(ids, group.count)
        # The calls for a case's copies and repeats each count, so their number is not one of cases.
        return some_ids(ids, 0), "; see ", link

    rows: list[tuple[Inline, ...]] = [
        (
            prose(sentences.cause(g.kind)),
            code(g.type),
            cases.number(g.count, tag("error", g.kind, g.type)) if has_one_call_a_case else f"{g.count:,}",
            named(g),
        )
        for g in errors
    ]
    columns = [Column("Cause"), Column("Type", "name"), Column("Calls", "number"), Column("Cases")]
    kinds = {group.kind for group in errors}
    unscored = Counter(
        {(m.metric, cause): n for m in verdict.metrics for cause, n in m.missing_causes.items() if cause not in kinds}
    )
    examples = {(group.type, group.kind): some_ids(group.examples, group.count) for group in run.unscored}
    others = [
        (
            prose(sentences.cause(cause)),
            code(name),
            cases.number(n, score_tag(name, "missing", cause)),
            examples.get((name, cause), ""),
        )
        for (name, cause), n in unscored.most_common()
    ]
    return [
        *table("Failed calls", columns, rows),
        *table(
            "Unscored cases",
            [Column("Cause"), Column("Metric", "name"), Column("Count", "number"), Column("Cases")],
            others,
        ),
    ]
