"""A recipe across its seeds: each checkpoint beside the recipe's interval, and every case under every checkpoint."""

from collections import Counter
from functools import cache

from oloproof_reports import sentences
from oloproof_reports.cases import read_rows, went_wrong
from oloproof_reports.sentences import when
from oloproof_reports.view import charts
from oloproof_reports.view.blocks import (
    Badge,
    Banner,
    Block,
    Bullets,
    Column,
    Filter,
    Heading,
    Inline,
    Link,
    Listing,
    Mark,
    Paragraph,
    Row,
    Span,
    Table,
)
from oloproof_reports.view.run import leakage_blocks
from oloproof_reports.view.tables import Room, listings, table
from oloproof_reports.view.verdict import estimate_cells, estimate_columns, rules, standing_table
from oloproof_reports.view.words import TONES, clip, described, muted, path_of, prose, run_link, section
from oloproof_schema.evidence.record import Evidence, Stored
from oloproof_schema.evidence.seeds import Recipe, unstable_rows
from oloproof_schema.evidence.table import Score, score_column
from oloproof_schema.plans.run import Metric
from oloproof_schema.wording import counted

_TITLES = {
    "PASS": "The recipe passes",
    "FAIL": "The recipe fails",
    "INSUFFICIENT_EVIDENCE": "The recipe is undecided",
    "MANUAL_REVIEW": "The recipe needs review",
}
_GROUPS = {"differs": "Differs between seeds", "never": "Passes under no seed", "passes": "Never fails"}


def recipe_title(recipe: Recipe) -> str:
    return f"Recipe {clip(recipe.recipe)}"


def recipe_subtitle(recipe: Recipe) -> list[Inline]:
    return [counted(len(recipe.checkpoints), "seed"), counted(recipe.table.cases, "case"), when(recipe.created_at)]


def recipe_banner(stored: Stored[Recipe]) -> Banner:
    recipe, decision = stored.record, stored.record.decision
    reasons: list[Inline] = [] if decision.state == "PASS" else [prose(sentences.why(decision.reasons))]
    if recipe.leakage.status == "leaked":
        reasons.append(f"Leakage: {clip(sentences.leakage(recipe.leakage), 500)} The recipe is not gated on it.")
    advice = None if decision.state == "PASS" else sentences.what_would_settle(decision)
    steps = [prose(advice)] if advice else []
    if decision.state == "FAIL":
        steps = [("Change the recipe, not the choice of seed. Read ", Link("its checkpoints", path_of(stored)), ".")]
    lead = f"Over seeds, {sentences.finding(decision, recipe.metric, recipe.confidence_level)}"
    code = f"{decision.state}, exit {recipe.exit_code}"
    return Banner(TONES[decision.state], _TITLES[decision.state], lead, reasons, steps, code)


def checkpoint_table(recipe: Recipe) -> list[Block]:
    decision, metric = recipe.decision, recipe.metric
    bar = decision.min if decision.min is not None else decision.max
    scale = charts.scale_for([decision, *(checkpoint.measurement for checkpoint in recipe.checkpoints)], metric, [bar])
    rows: list[tuple[Inline, ...]] = [
        (Span("strong", "The recipe"), *estimate_cells(decision, metric), scale.bar(decision, bar), "", "")
    ]
    rows += [
        (
            clip(checkpoint.name),
            *estimate_cells(checkpoint.measurement, metric),
            scale.bar(checkpoint.measurement, bar),
            f"{checkpoint.measurement.cases.missing:,}",
            run_link(checkpoint.run_id) if checkpoint.run_id else Badge("bad", "Training failed"),
        )
        for checkpoint in recipe.checkpoints
    ]
    against = Column(f"The line marks {sentences.threshold(bar or 0, metric)}", "chart")
    columns = [Column("Checkpoint", "name"), *estimate_columns(recipe.confidence_level), against]
    return table("Checkpoints", [*columns, Column("Missing", "number"), Column("Run", "short")], rows)


def recipe_limits(recipe: Recipe) -> list[Inline]:
    failures = sentences.training_failures(len(recipe.checkpoints), recipe.training_failure_bound)
    return [
        ("Whether training always works. ", muted(failures)),
        ("Exact coverage. ", muted("The interval over both cases and seeds is approximate.")),
        ("Whether every seed is here. ", muted("Seeds that were tried and dropped would flatter the recipe.")),
    ]


def unstable_note(recipe: Recipe) -> Paragraph:
    return Paragraph(
        f"The verdict differs between seeds for {recipe.unstable:,} of {counted(recipe.table.cases, 'case')}."
    )


def recipe_blocks(stored: Stored[Recipe]) -> list[Block]:
    """The grid of cases follows these."""
    recipe = stored.record
    return [
        recipe_banner(stored),
        *described(recipe.description),
        *section("Rule", rules([recipe.decision], [recipe.metric], recipe.confidence_level, explained=False)),
        *section("Checkpoints", checkpoint_table(recipe)),
        *section("Standing", standing_table(recipe.standings)),
        *section("Leakage", leakage_blocks(recipe.leakage)),
        *section("What this evidence cannot tell you", [Bullets(recipe_limits(recipe))]),
        Heading("Cases"),
        unstable_note(recipe),
    ]


def _choose(evidence: Evidence, recipe: Recipe, most: int) -> tuple[dict[int, str], Counter[str]]:
    """The rows to show, in order and each with its group, and the size of each group."""
    chosen: dict[str, list[int]] = {group: [] for group in _GROUPS}
    totals, start = Counter[str](), 0
    good = int(not recipe.metric.lower_is_better)
    for columns in zip(*(evidence.chunks(recipe.table, score_column(c.name)) for c in recipe.checkpoints), strict=True):
        groups = ["passes" if good in scores else "never" for scores in zip(*columns, strict=True)]
        for row in unstable_rows(list(columns)):
            groups[row] = "differs"
        totals.update(groups)
        for group, rows in chosen.items():
            rows += [start + row for row, own in enumerate(groups) if own == group] if len(rows) < most else []
        start += len(groups)
    return dict([(row, group) for group, rows in chosen.items() for row in rows][:most]), totals


def _mark(score: Score, metric: Metric) -> Mark:
    if isinstance(score, str):
        return Mark("unsure" if went_wrong(score, metric) else "neutral", score.partition(":")[0])
    return Mark("bad" if went_wrong(score, metric) else "good", sentences.score(score, metric))


def case_grid(evidence: Evidence, stored: Stored[Recipe], room: Room) -> list[Listing]:
    recipe = stored.record
    groups, totals = _choose(evidence, recipe, room.rows)
    names = [score_column(checkpoint.name) for checkpoint in recipe.checkpoints]

    @cache
    def marks(scores: tuple[Score, ...]) -> tuple[Inline, ...]:
        cells = [_mark(score, recipe.metric) for score in scores]
        return *cells, f"{sum(cell.tone == 'good' for cell in cells)} of {len(cells)}"

    rows = {
        case["row"]: Row((clip(case["id"]), *marks(tuple([case[name] for name in names]))), groups[case["row"]])
        for case in read_rows(evidence, recipe.table, groups, ["id", *names])
    }
    columns = [
        Column("Case", "name"),
        *(Column(c.name, "mark") for c in recipe.checkpoints),
        Column("Passes", "number"),
    ]
    whole = Table("Cases under every checkpoint", columns, [rows[row] for row in groups])
    filters = [Filter("Show", [(group, f"{label} ({totals[group]:,})") for group, label in _GROUPS.items()])]
    rest = "`oloproof seeds --json` lists every case that differs."
    return listings(path_of(stored), whole, recipe.table.cases, room, filters, rest)
