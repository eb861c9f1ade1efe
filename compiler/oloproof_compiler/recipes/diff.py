"""This module finds changes to a recipe's seeds and its rule."""

from collections.abc import Mapping
from typing import Any

from oloproof_compiler.diff import stricter
from oloproof_compiler.diff.changes import Changes, describe, meaning, pair_off, same, shown
from oloproof_compiler.diff.stricter import harmless, ignored
from oloproof_compiler.project import Compilation
from oloproof_compiler.release.diff import diff_demands, diff_rule, rule_summary
from oloproof_schema.recipes.plan import RecipeStep
from oloproof_schema.recipes.spec import FAILED, RecipeSpec, SeedsSpec


def diff_seeds(
    changes: Changes, base: Compilation | None, head: Compilation, renamed_metrics: Mapping[str, str]
) -> None:
    new, changes = _recipe(head), changes.at("seeds")
    _diff_checkpoints(changes.at("checkpoints"), _recipe(base).checkpoints if base else {}, new.checkpoints)
    if base is None:
        changes.at("rule").add("tightens", None, new.rule.plain(), f"added: {rule_summary(new.rule.plain())}")
        return
    old = _recipe(base)
    criterion = renamed_metrics.get(old.rule.criterion, old.rule.criterion)
    diff_rule(changes.at("rule"), old.rule.plain() | {"criterion": criterion}, new.rule.plain())
    changes.compare(
        old.plain(), new.plain(), {"recipe": harmless, "description": harmless, "checkpoints": ignored, "rule": ignored}
    )
    before, after = (_last_step(side).policy for side in (base, head))
    diff_demands(changes.in_file(head.name(head.sources.recipe_policy_path)), before, after)


def _recipe(side: Compilation) -> RecipeSpec:
    """From the spec, because a checkpoint's plan also moves with the project's own system."""
    return SeedsSpec.model_validate(side.documents[side.name(side.sources.spec_path("seeds"))].get()).seeds


def _last_step(side: Compilation) -> RecipeStep:
    return next(step for step in side.plans["seeds"].steps if isinstance(step, RecipeStep))


def _diff_checkpoints(changes: Changes, before: dict[str, Any], after: dict[str, Any]) -> None:
    old, new = list(before.items()), list(after.items())
    pair_off(old, new, meaning)
    for (was, _), (name, _) in pair_off(old, new, lambda item: meaning(item[1])):
        changes.at(name).add("neutral", was, name, f"renamed from {was}")
    for (_, was), (name, now) in pair_off(old, new, lambda item: item[0]):
        changes.at(name).add(stricter.only_if(same(now, FAILED)), was, now, f"the seed was {describe(was, now)}")
    for name, was in old:
        changes.at(name).add("weakens", was, None, f"the seed was dropped (it was {shown(was)})")
    for name, now in new:
        changes.at(name).add("neutral", None, now, f"added: {shown(now)}")
