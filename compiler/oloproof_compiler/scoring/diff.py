"""This module finds changes to how outputs are scored."""

from dataclasses import dataclass
from typing import Any

from oloproof_compiler.diff import stricter
from oloproof_compiler.diff.changes import UNKNOWN, Changes, meaning, named, pair_off
from oloproof_compiler.diff.stricter import INERT, Direction, harmless
from oloproof_compiler.labels.diff import diff_labels
from oloproof_compiler.project import Compilation
from oloproof_compiler.release.diff import demanding
from oloproof_compiler.scoring.code import code_behind
from oloproof_schema.recipes.plan import RecipeStep
from oloproof_schema.scoring.plan import Metric, ScoreStep
from oloproof_schema.scoring.spec import (
    ComparingEvaluator,
    MetamorphicRelation,
    PredictiveEvaluator,
    PythonEvaluator,
    PythonMetric,
)

JSON_SCHEMA: dict[str, Direction] = {
    "schema.required": stricter.with_more,
    "schema.title": harmless,
    "schema.description": harmless,
}
_DIRECTIONS: dict[str, Direction] = {
    **INERT,
    **JSON_SCHEMA,
    "criterion": harmless,
    "on_execution_error": stricter.at("fail"),
    "direction": lambda before, after: "neutral" if (before, after) == (None, "higher") else "weakens",
    "strip": stricter.at(False),
    "tolerance": stricter.when_lower,
}
_TRUST: dict[str, Direction] = {"deterministic": stricter.at(False), "label_tolerance": stricter.when_lower}


@dataclass
class _Evaluator:
    name: str
    steps: list[ScoreStep]
    """A relation has one for each size of its transform."""
    settings: dict[str, Any]

    @property
    def essence(self) -> str:
        """Whatever it is called."""
        return meaning([self.steps[0].essence() | {"criterion": None}, self.steps[0].rubric])


def diff_evaluators(changes: Changes, base: Compilation, head: Compilation) -> dict[str, str]:
    """Gives the new name of each metric that was renamed."""
    old, new = _evaluators(base), _evaluators(head)
    pairs = pair_off(old, new, lambda each: each.name) + pair_off(old, new, lambda each: each.essence)
    for was, evaluator in pairs:
        _diff_evaluator(_weighed(changes.at(evaluator.name), base, was), base, was, head, evaluator)
    for was in old:
        _weighed(changes.at(was.name), base, was).add("weakens", was.settings, None, "dropped")
    for evaluator in new:
        changes.at(evaluator.name).add("neutral", None, evaluator.settings, f"added ({evaluator.settings['type']})")
    return {
        step.metric.name: evaluator.name + step.metric.name.removeprefix(was.name)
        for was, evaluator in pairs
        for step in was.steps
        if was.name != evaluator.name
    }


def _evaluators(side: Compilation) -> list[_Evaluator]:
    evaluators: dict[str, _Evaluator] = {}
    for step in side.run.steps_of(ScoreStep):
        spec, name = step.evaluator, step.metric.curve or step.metric.name
        settings = spec.plain() | {"criterion": name}
        if isinstance(spec, PredictiveEvaluator):
            settings["type"] = spec.measures
        if isinstance(spec, ComparingEvaluator) and spec.expected_path == spec.field:
            settings["expected_field"] = None
        if step.rubric is not None:
            settings |= {"rubric_file": None, "rubric_text": step.rubric.strip()}
        evaluators.setdefault(name, _Evaluator(name, [], settings)).steps.append(step)
    return list(evaluators.values())


def _weighed(changes: Changes, base: Compilation, evaluator: _Evaluator) -> Changes:
    """What a stricter or looser evaluator does to the gate depends on the rules that use it."""
    metrics = {step.metric.name: step.metric for step in evaluator.steps}
    rules = [rule.plain() for rule in base.run.decide.policy.rules]
    for plan in base.plans.values():
        rules += [s.rule.plain() | {"metric": s.rule.criterion} for s in plan.steps if isinstance(s, RecipeStep)]
    rules = [rule for rule in rules if rule["metric"] in metrics]
    # A relation is a check in itself: its rate is reported even where no rule may rest on it.
    if not rules and not isinstance(evaluator.steps[0].evaluator, MetamorphicRelation):
        return changes.overruling("weakens", "neutral", "no rule used it").overruling(
            "tightens", "neutral", "no rule used it"
        )
    if contrary := [rule["id"] for rule in rules if not _wants_passes(rule, metrics[rule["metric"]])]:
        return changes.overruling("tightens", "weakens", f"scoring more strictly may help {named(contrary)} to pass")
    return changes


def _wants_passes(rule: dict[str, Any], metric: Metric) -> bool:
    if "by" in rule:
        return False
    return "max_failures" in rule or rule.get("max" if metric.lower_is_better else "min") is not None


def _diff_evaluator(changes: Changes, base: Compilation, old: _Evaluator, head: Compilation, new: _Evaluator) -> None:
    before, after = dict(old.settings), dict(new.settings)
    if before["type"] != after["type"]:
        changes.at("type").compare(before["type"], after["type"], {})
        return
    trusted_before, trusted_after = ({key: side.pop(key, None) for key in _TRUST} for side in (before, after))
    demanding(changes, head.run.decide.policy).compare(trusted_before, trusted_after, _TRUST)
    directions = _DIRECTIONS | {"casefold": stricter.at(after.get("pass_if") == "no_match")}
    changes.compare(before, after, directions | ({"positive": harmless} if after["type"] == "accuracy" else {}))
    was, step = old.steps[0], new.steps[0]
    if isinstance(was.evaluator, PythonEvaluator | PythonMetric) and isinstance(
        step.evaluator, PythonEvaluator | PythonMetric
    ):
        old_code, code = code_behind(base.root, was.evaluator.callable), code_behind(head.root, step.evaluator.callable)
        edited = sorted(name for name in {*old_code, *code} if old_code.get(name) != code.get(name))
        if edited and was.evaluator.callable == step.evaluator.callable:
            summary = f"the code that it runs, or data that it reads, changed in {named(edited)}, {UNKNOWN}"
            changes.at("callable").add("weakens", meaning(old_code), meaning(code), summary)
    if step.labels:
        diff_labels(changes, (base.root, was.labels), (head.root, step.labels))
