"""This module gives the first page of a run."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from oloproof_reports.comparison.page import difference_table
from oloproof_reports.comparison.since_before import change_blocks
from oloproof_reports.labels.trust import trust_blocks
from oloproof_reports.leakage.summary import leakage_blocks, leaked_score_table
from oloproof_reports.release.verdict import metric_table, rule_blocks
from oloproof_reports.runs.case_list import CaseList
from oloproof_reports.runs.summary import error_blocks, run_banner
from oloproof_reports.scoring.page import confusion_blocks, curve_blocks, slice_blocks
from oloproof_reports.sentences import when
from oloproof_reports.view.blocks import Banner, Block, Bullets, Fold, Heading, Inline, Link, Paragraph
from oloproof_reports.view.pieces import clip, code, described, muted, prose, section, short
from oloproof_reports.view.records import path_of, run_link
from oloproof_reports.view.selections import NO_LIST, Selections
from oloproof_schema.comparison.record import SinceBefore
from oloproof_schema.errors import counted
from oloproof_schema.record import Evidence
from oloproof_schema.runs.entry import RunEntry
from oloproof_schema.runs.plan import BASELINE
from oloproof_schema.scoring.plan import Metric

_UNLINKED = "Which cases these are is case content. With `--include-content`, each count links to them."


def run_title(entry: RunEntry) -> str:
    return f"Run {short(entry.stored.id)}"


def run_subtitle(entry: RunEntry) -> list[Inline]:
    run = entry.run
    later = [f"decided again {when(entry.decided_at)}"] if entry.gating else []
    return [entry.run.system.label, counted(run.table.cases, "case"), when(run.created_at), *later]


def entry_banner(entry: RunEntry) -> Banner:
    banner = run_banner(entry.stored, entry.verdict)
    found = {"leaked": "found leakage", "clean": "found no leakage"}.get(entry.verdict.leakage.status)
    if not (entry.later_leakage and found):
        return banner
    return replace(banner, reasons=[*banner.reasons, f"Since the run was decided, a later check {found}."])


def run_blocks(
    evidence: Evidence, entry: RunEntry, since: SinceBefore | None, listed: CaseList, compared: Mapping[str, Selections]
) -> list[Block]:
    """`compared` has the list of each comparison, by its id."""
    run, verdict, cases = entry.run, entry.verdict, listed.selections
    slices, confusions = slice_blocks(entry, cases), confusion_blocks(run.confusions, cases)
    if confusions and verdict.leakage.left_out:
        confusions.append(Paragraph("These counts include the leaked cases.", muted=True))
    for blocks in () if listed.has_content else filter(None, (slices, confusions)):
        blocks.append(Paragraph(prose(_UNLINKED), muted=True))
    return [
        *_checkpoint_note(entry),
        entry_banner(entry),
        *described(run.description),
        *section("Rules", rule_blocks(verdict, run.metrics, cases)),
        *section("Metrics", [*metric_table(verdict, run.metrics, cases=cases), *_metric_descriptions(run.metrics)]),
        *section("Against the baseline", _baseline_blocks(entry, compared)),
        *section("Pictures", curve_blocks(run.curves)),
        *section("Since the run before", change_blocks(evidence, entry, since, cases)),
        *section("Slices", slices),
        *section("Confusion", confusions),
        *section("Errors and missing cases", error_blocks(run, verdict, cases)),
        *section("Judges", trust_blocks([s for s in verdict.standings if s.subject == "evaluator"])),
        *section("Leakage", [*leakage_blocks(verdict.leakage), *leaked_score_table(verdict, run.metrics)]),
        *section("What this evidence cannot tell you", [Bullets(_limits(entry))]),
    ]


def _baseline_blocks(entry: RunEntry, compared: Mapping[str, Selections]) -> list[Block]:
    opponents = {entry.run.baseline, *(decision.opponent for decision in entry.verdict.decisions)}
    for stored in [each for each in entry.comparisons if each.record.baseline in opponents][-1:]:
        cases = Link("the cases that changed", path_of(stored))
        return [
            *difference_table(stored.record, compared.get(stored.id, NO_LIST)),
            Paragraph(("See ", cases, ", and the baseline's run ", run_link(stored.record.baseline), ".")),
        ]
    return []


def _checkpoint_note(entry: RunEntry) -> list[Block]:
    if entry.run.checkpoint is None:
        return []
    if entry.run.checkpoint == BASELINE and not entry.recipe:
        return [Paragraph("This run measures a baseline. Its own verdict gates nothing.")]
    recipe: Inline = Link(clip(entry.recipe.record.recipe), path_of(entry.recipe)) if entry.recipe else "a recipe"
    return [Paragraph(("This run measures checkpoint ", code(entry.run.checkpoint), " of ", recipe, "."))]


def _metric_descriptions(metrics: Sequence[Metric]) -> list[Block]:
    blocks = [
        block
        for metric in [metric for metric in metrics if metric.description][:20]
        for block in (Heading(metric.name, 3), *described(metric.description, 1000))
    ]
    return [Fold("What the metrics mean", blocks)] if blocks else []


def _limits(entry: RunEntry) -> list[Inline]:
    run, verdict = entry.run, entry.verdict
    standings = {(standing.subject, standing.state) for standing in verdict.standings}
    missing = max((measured.cases.missing for measured in verdict.metrics), default=0)
    perturbed = any(metric.copies for metric in run.metrics)
    limits = {
        "How the system does on other kinds of input.": "The intervals hold for cases drawn as this suite's were.",
        "Whether rare failures exist.": f"A fault too rare to appear in {counted(run.table.cases, 'case')} is unseen.",
        "Whether the model has seen these cases.": (
            "No leakage check is recorded for this suite."
            if verdict.leakage.status == "unchecked"
            else "The leakage check covers only the training files that it was given."
        ),
        "What the missing cases would have scored.": missing
        and f"Up to {missing:,} per metric are missing. Each widens the interval as if it could go either way.",
        "How it behaves when inputs shift.": (
            "Only the listed transforms were tried, at the listed sizes." if perturbed else "No transform was tried."
        ),
        "Whether a flip is a fault.": ("transform", "declared") in standings
        and "A declared perturbation may change the right answer too.",
        "Whether an assertion is true.": ("transform", "asserted") in standings
        and "Someone vouched that a perturbation keeps the answer. Nothing here checked that.",
        "Whether the judge is right.": bool(standings & {("evaluator", "unchecked"), ("evaluator", "refuted")})
        and "Labels have not shown that it agrees with them.",
        "Exact coverage.": any(measured.approximate for measured in verdict.metrics)
        and "Intervals over groups, or from random weights, are approximate.",
        "Whether a weak slice is real.": len(verdict.slices) > 1 and "Among many slices, one may look bad by chance.",
        "Whether training again would do as well.": "A run measures one model, not the recipe that made it.",
    }
    return [(limit, " ", muted(grounds)) for limit, grounds in limits.items() if isinstance(grounds, str)]
