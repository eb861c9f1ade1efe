"""A recipe and its checkpoints."""

from oloproof_reports import sentences
from oloproof_reports.terminal.text import Style, columns, inert, some_of
from oloproof_reports.terminal.verdict import decision_lines, joined
from oloproof_schema.evidence.seeds import Recipe
from oloproof_schema.wording import counted


def recipe_text(recipe: Recipe, unstable: list[str], style: Style) -> str:
    metric, seeds = recipe.metric, counted(len(recipe.checkpoints), "seed")
    rows = [
        [
            checkpoint.name,
            checkpoint.run_id[:12] if checkpoint.run_id else "failed",
            sentences.number(checkpoint.measurement.estimate, metric),
            sentences.interval(checkpoint.measurement, metric),
            sentences.case_counts(checkpoint.measurement.cases),
        ]
        for checkpoint in recipe.checkpoints
    ]
    notes = [
        f"Cases whose verdict differs between seeds: {len(unstable):,}"
        + (f" ({some_of(unstable)})" if unstable else ""),
        *(f"{trust.metric}: {sentences.standing(trust)}" for trust in recipe.standings),
        f"Leakage: {sentences.leakage(recipe.leakage)}",
        sentences.training_failures(len(recipe.checkpoints), recipe.training_failure_bound),
    ]
    return joined(
        [
            [style(f"Recipe {inert(recipe.recipe)}: {seeds}, {counted(recipe.table.cases, 'case')}", "bold")],
            columns(rows),
            decision_lines(recipe.decision, metric, recipe.confidence_level, style, explained=True),
            list(map(inert, notes)),
        ]
    )
