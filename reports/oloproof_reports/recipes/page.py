"""This module shows a recipe across its seeds: each checkpoint beside the recipe's interval, and every case under every
checkpoint.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cache, partial

from oloproof_reports import sentences
from oloproof_reports.labels.trust import trust_blocks
from oloproof_reports.leakage.summary import leakage_blocks
from oloproof_reports.release.verdict import WHAT_IF, estimate_cells, estimate_columns, rule_tests, rules
from oloproof_reports.runs.cases import CaseRows, went_wrong
from oloproof_reports.sentences import when
from oloproof_reports.view import blocks as view
from oloproof_reports.view import charts
from oloproof_reports.view.pieces import clip, code, described, explained, folded, muted, prose, section, some_ids
from oloproof_reports.view.records import TONES, path_of, record_table, run_link, stamp_of, state_badge
from oloproof_reports.view.selections import NO_LIST, Selections, tag
from oloproof_reports.view.tables import Room, listings, table, with_listings
from oloproof_schema.errors import counted
from oloproof_schema.recipes.record import RECIPE_HEADLINES, Recipe, RecipeResult, unstable_rows
from oloproof_schema.record import Evidence, Stored
from oloproof_schema.scoring.plan import Metric
from oloproof_schema.table import Score, is_excluded, is_missing, score_column

_GROUPS = {
    "differs": "Differs between seeds",
    "never": "Fails, and passes under no seed",
    "missing": "Missing, and never scored",
    "passes": "Never fails",
    "excluded": "Excluded under every seed",
}


def recipe_title(recipe: Recipe) -> str:
    return f"Recipe {clip(recipe.recipe)}"


def recipe_subtitle(recipe: Recipe) -> list[view.Inline]:
    return [counted(len(recipe.checkpoints), "seed"), counted(recipe.table.cases, "case"), when(recipe.created_at)]


def recipe_summary(result: RecipeResult) -> view.Summary:
    recipe, unstable = result.stored.record, result.unstable
    examples = (" ", some_ids(unstable[:10], len(unstable))) if unstable else ""
    return view.Summary(
        recipe_title(recipe),
        [("rule ", code(recipe.decision.rule_id)), *recipe_subtitle(recipe)],
        recipe_banner(result.stored),
        [
            *checkpoint_table(recipe),
            *[view.Paragraph((unstable_note(recipe).text, examples))] * recipe.metric.of_cases.passes_or_fails,
            *leakage_blocks(recipe.leakage, linked=False),
            *folded("Transforms and judges", trust_blocks(recipe.standings)),
            view.Fold("What this cannot tell you", [view.Bullets(recipe_limits(recipe))]),
        ],
        suite=f"{recipe.recipe}.seeds",
        tests=rule_tests([recipe.decision], [recipe.metric], recipe.confidence_level),
        record=stamp_of(result.stored),
    )


def recipe_banner(stored: Stored[Recipe]) -> view.Banner:
    recipe, decision = stored.record, stored.record.decision
    reasons: list[view.Inline] = [] if decision.state == "PASS" else [prose(sentences.why(decision.reasons))]
    if recipe.leakage.status == "leaked":
        reasons.append(f"Leakage: {clip(sentences.leakage(recipe.leakage), 500)} The recipe is not gated on it.")
    reasons += [prose(WHAT_IF)] * recipe.what_if
    advice = None if decision.state == "PASS" else sentences.what_would_settle(decision)
    steps = [prose(advice)] if advice else []
    if decision.state == "FAIL":
        steps = [
            ("Change the recipe, not the choice of seed. Read ", view.Link("its checkpoints", path_of(stored)), ".")
        ]
    steps += explained(decision.reasons if recipe.exit_code else ())
    lead = f"Over seeds, {sentences.finding(decision, recipe.metric, recipe.confidence_level)}"
    return view.Banner(
        TONES[decision.state], RECIPE_HEADLINES[decision.state], lead, reasons, steps, decision.state, recipe.exit_code
    )


def checkpoint_table(recipe: Recipe, cases: Selections = NO_LIST) -> list[view.Block]:
    decision, metric = recipe.decision, recipe.metric
    bar = decision.min if decision.min is not None else decision.max
    scale = charts.scale_for([decision, *(checkpoint.measurement for checkpoint in recipe.checkpoints)], metric, [bar])
    rows: list[tuple[view.Inline, ...]] = [
        (view.Span("strong", "The recipe"), *estimate_cells(decision, metric), scale.bar(decision, bar), "", "")
    ]
    rows += [
        (
            clip(checkpoint.name),
            *estimate_cells(checkpoint.measurement, metric),
            scale.bar(checkpoint.measurement, bar),
            cases.number(checkpoint.measurement.cases.missing, tag("seed", checkpoint.name, "missing")),
            run_link(checkpoint.run_id) if checkpoint.run_id else view.Badge("bad", "Training failed"),
        )
        for checkpoint in recipe.checkpoints
    ]
    against = view.Column(f"The line marks {sentences.threshold(bar or 0, metric)}", "chart")
    columns = [view.Column("Checkpoint", "name"), *estimate_columns(recipe.confidence_level), against]
    return table("Checkpoints", [*columns, view.Column("Missing", "number"), view.Column("Run", "short")], rows)


def recipe_limits(recipe: Recipe) -> list[view.Inline]:
    failures = sentences.training_failures(len(recipe.checkpoints), recipe.training_failure_bound)
    return [
        ("Whether training always works. ", muted(failures)),
        ("Exact coverage. ", muted("The interval over both cases and seeds is approximate.")),
        ("Whether every seed is here. ", muted("Seeds that were tried and dropped would flatter the recipe.")),
    ]


def unstable_note(recipe: Recipe, cases: Selections = NO_LIST) -> view.Paragraph:
    count, total = cases.number(recipe.unstable, "differs"), counted(recipe.table.cases, "case")
    return view.Paragraph(("The verdict differs between seeds for ", count, f" of {total}."))


def recipe_pages(evidence: Evidence, stored: Stored[Recipe], room: Room) -> list[view.Page]:
    recipe = stored.record
    grid = _case_grid(evidence, stored, room) if recipe.metric.of_cases.passes_or_fails else []
    cases = Selections(grid)
    blocks = [
        recipe_banner(stored),
        *described(recipe.description),
        *section("Rule", rules([recipe.decision], [recipe.metric], recipe.confidence_level, explained=False)),
        *section("Checkpoints", checkpoint_table(recipe, cases)),
        *section("Transforms and judges", trust_blocks(recipe.standings)),
        *section("Leakage", leakage_blocks(recipe.leakage)),
        *section("What this evidence cannot tell you", [view.Bullets(recipe_limits(recipe))]),
        *section("Cases", [unstable_note(recipe, cases)] if grid else []),
    ]
    page = view.Page(path_of(stored), recipe_title(recipe), recipe_subtitle(recipe), blocks)
    return with_listings(page, grid)


def _choose(evidence: Evidence, recipe: Recipe, most: int) -> tuple[dict[int, str], Counter[str]]:
    """The rows to show, in order and each with its group, and the size of each group."""
    chosen: dict[str, list[int]] = {group: [] for group in _GROUPS}
    totals, start = Counter[str](), 0
    group_of = cache(partial(_group, recipe.metric))
    for columns in zip(*(evidence.chunks(recipe.table, score_column(c.name)) for c in recipe.checkpoints), strict=True):
        groups = list(map(group_of, *columns))
        for row in unstable_rows(list(columns)):
            groups[row] = "differs"
        totals.update(groups)
        for group, rows in chosen.items():
            rows += [start + row for row, own in enumerate(groups) if own == group] if len(rows) < most else []
        start += len(groups)
    return dict([(row, group) for group, rows in chosen.items() for row in rows][:most]), totals


def _group(metric: Metric, *scores: Score) -> str:
    """For a case whose verdict does not differ between seeds."""
    observed = [score for score in scores if not isinstance(score, str)]
    if not observed:
        return "excluded" if all(map(is_excluded, scores)) else "missing"
    return "never" if all(went_wrong(score, metric) for score in observed) else "passes"


def _mark(score: Score, metric: Metric) -> view.Mark:
    if isinstance(score, str):
        return view.Mark("unsure" if went_wrong(score, metric) else "neutral", score.partition(":")[0])
    return view.Mark("bad" if went_wrong(score, metric) else "good", sentences.score(score, metric))


def _case_grid(evidence: Evidence, stored: Stored[Recipe], room: Room) -> list[view.Listing]:
    recipe = stored.record
    groups, totals = _choose(evidence, recipe, room.rows)
    cases, names = CaseRows(evidence, recipe.table, groups), [checkpoint.name for checkpoint in recipe.checkpoints]

    @cache
    def marks(*scores: Score) -> tuple[tuple[view.Inline, ...], list[str]]:
        cells, counting = [_mark(score, recipe.metric) for score in scores], sum(not is_excluded(s) for s in scores)
        passes = f"{sum(cell.tone == 'good' for cell in cells)} of {counting}" if counting else muted("excluded")
        return (*cells, passes), [
            tag("seed", n, "missing") for n, s in zip(names, scores, strict=True) if is_missing(s)
        ]

    marked = map(marks, *(cases.cells(score_column(name)).values for name in names))
    rows = {
        row: view.Row((case_id, *cells), " ".join([groups[row], *tags]))
        for row, case_id, (cells, tags) in zip(cases.rows, cases.public_ids(), marked, strict=True)
    }
    columns = [
        view.Column("Case", "name"),
        *(view.Column(c.name, "mark") for c in recipe.checkpoints),
        view.Column("Passes", "number"),
    ]
    whole = view.Table("Cases under every checkpoint", columns, [rows[row] for row in groups])
    options = [(group, f"{label} ({totals[group]:,})") for group, label in _GROUPS.items() if totals[group]]
    gaps = [(tag("seed", c.name, "missing"), clip(c.name)) for c in recipe.checkpoints if c.measurement.cases.missing]
    filters = [view.Filter("Show", options), *([view.Filter("Missing under", gaps)] if gaps else [])]
    rest = "`oloproof seeds --json` lists every case that differs."
    return listings(path_of(stored), whole, recipe.table.cases, room, filters, rest)


def recipe_table(recipes: Sequence[Stored[Recipe]]) -> view.Table:
    def cells(stored: Stored[Recipe]) -> tuple[view.Inline, ...]:
        recipe = stored.record
        name = view.Link(clip(recipe.recipe), path_of(stored))
        return name, str(len(recipe.checkpoints)), *estimate_cells(recipe.decision, recipe.metric)

    columns = [
        view.Column("Recipe", "name"),
        *(view.Column(label, "number") for label in ("Seeds", "Estimate", "Interval")),
    ]
    return record_table("Recipes", columns, [(s, state_badge(s.record.decision.state), cells(s)) for s in recipes])
