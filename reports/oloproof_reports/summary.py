"""A record as a block of Markdown for a pull request or a job's summary. It holds no case content."""

from collections.abc import Sequence

from oloproof_reports.markdown_text import within_limit
from oloproof_reports.render.markdown import MarkdownWriter
from oloproof_reports.view import comparison, drift, run, seeds
from oloproof_reports.view.blocks import Block, Bullets, Fold, Inline, Paragraph
from oloproof_reports.view.catalogue import RunEntry
from oloproof_reports.view.verdict import metric_table, rule_blocks, standing_table
from oloproof_reports.view.words import clip, code, joined, short
from oloproof_schema.evidence.comparison import Comparison
from oloproof_schema.evidence.drift import DriftCheck
from oloproof_schema.evidence.record import Record, Stored
from oloproof_schema.evidence.run import Run
from oloproof_schema.evidence.seeds import Recipe
from oloproof_schema.evidence.verdict import Verdict


def summary_markdown(stored: Stored[Record], verdict: Verdict | None) -> str:
    """`verdict` replaces a run's own. The answer comes first, so that it survives any cut."""
    match record := stored.record:
        case Run():
            blocks = _run(RunEntry(Stored(stored.id, record), verdict or record.verdict))
        case Comparison():
            blocks = _comparison(Stored(stored.id, record))
        case Recipe():
            blocks = _recipe(Stored(stored.id, record))
        case DriftCheck():
            blocks = _drift(Stored(stored.id, record))
        case _:
            raise TypeError(f"a {type(record).__name__} has no summary")
    return within_limit(MarkdownWriter(deeper=1).blocks(blocks) + "\n")


def _folded(summary: str, blocks: list[Block]) -> list[Block]:
    return [Fold(summary, blocks)] if blocks else []


def _footer(parts: Sequence[Inline]) -> Paragraph:
    return Paragraph(joined(parts, " · "), muted=True)


def _run(entry: RunEntry) -> list[Block]:
    verdict, metrics = entry.verdict, entry.run.metrics
    checked = verdict.leakage.required or verdict.leakage.training
    return [
        run.run_banner(entry),
        *rule_blocks(verdict, metrics),
        *(run.leakage_blocks(verdict.leakage, linked=False) if checked else []),
        *_folded("Metrics", metric_table(verdict, metrics)),
        *_folded("Errors and missing cases", run.error_blocks(entry)),
        *_folded("Transforms and judges", standing_table(verdict.standings)),
        *_folded("Weakest slices", run.slice_blocks(entry, most=5)),
        _footer([clip(entry.run.project), ("run ", code(short(entry.stored.id))), *run.run_subtitle(entry)]),
    ]


def _comparison(stored: Stored[Comparison]) -> list[Block]:
    record = stored.record
    return [
        comparison.comparison_banner(stored),
        *rule_blocks(record.verdict, [change.metric for change in record.changes]),
        *comparison.difference_table(record),
        *_folded("Transforms and judges", standing_table(record.verdict.standings)),
        _footer([comparison.comparison_sides(record)]),
    ]


def _recipe(stored: Stored[Recipe]) -> list[Block]:
    recipe = stored.record
    return [
        seeds.recipe_banner(stored),
        *seeds.checkpoint_table(recipe),
        seeds.unstable_note(recipe),
        *run.leakage_blocks(recipe.leakage, linked=False),
        *_folded("Transforms and judges", standing_table(recipe.standings)),
        Fold("What this cannot tell you", [Bullets(seeds.recipe_limits(recipe))]),
        _footer([seeds.recipe_title(recipe), ("rule ", code(recipe.decision.rule_id)), *seeds.recipe_subtitle(recipe)]),
    ]


def _drift(stored: Stored[DriftCheck]) -> list[Block]:
    check = stored.record
    return [
        drift.drift_banner(stored),
        *drift.probe_blocks(check),
        _footer([clip(check.project), *drift.drift_subtitle(check)]),
    ]
