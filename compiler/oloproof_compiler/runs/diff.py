"""This module finds changes to the plan of `run`."""

from typing import Any

from oloproof_compiler.diff import stricter
from oloproof_compiler.diff.changes import Changes
from oloproof_compiler.diff.stricter import Direction, harmless, harmless_in_any_order
from oloproof_compiler.leakage.diff import diff_leakage
from oloproof_compiler.metamorphic.diff import diff_transforms
from oloproof_compiler.project import Compilation
from oloproof_compiler.release.diff import add_rule, demanding, diff_policy
from oloproof_compiler.runs.case_diff import diff_cases
from oloproof_compiler.scoring.diff import diff_evaluators
from oloproof_schema.errors import counted
from oloproof_schema.release.decide import Outlook
from oloproof_schema.release.spec import GapRule
from oloproof_schema.runs.plan import BaselineStep, CallStep, RunPlan
from oloproof_schema.scoring.plan import ScoreStep
from oloproof_schema.scoring.spec import PythonEvaluator
from oloproof_schema.slices import split_slice

_KNOWN_STEPS = ("suite", "leakage", "transform", "call", "score", "relation", "baseline", "decide", "challenge")
_SETTINGS: dict[str, Direction] = {
    # What the dataset's keys do to the cases is compared case by case. The system is what the gate is there to judge.
    **dict.fromkeys(("project", "description", "dataset", "system", "concurrency"), harmless),
    "slices": harmless_in_any_order,
    "system.code_paths": harmless_in_any_order,
    "system.ignore": stricter.with_fewer,
    "system.repeats": lambda before, after: "weakens",
    "dataset.duplicates": stricter.at("once"),
}


def diff_run(changes: Changes, base: Compilation, head: Compilation) -> dict[str, str]:
    """Gives the new name of each metric that was renamed."""
    old, new = base.run, head.run
    config = changes.in_file(head.name(head.sources.config))
    release = changes.in_file(head.name(head.sources.policy_path))
    scoring = Changes(changes.documents, file=config.file, keys=("evaluators",))
    renamed = diff_evaluators(scoring, base, head)
    diff_policy(release, old.decide.policy, new.decide.policy, renamed)
    if old.suite.digest != new.suite.digest:
        diff_cases(changes, (old.suite.dataset, base.root), (new.suite.dataset, head.root), _deciding_metadata(old))
    changes.found.extend(scoring.found)
    diff_leakage(config.at("leakage"), base, head)
    diff_transforms(_where_transforms_are(config, head), base, head)
    _diff_baseline(config.at("baseline"), old.baseline, new.baseline)
    before, after = _settings(old), _settings(new)
    if new.system.recorded and not old.system.recorded:
        summary = f"the system is no longer called: its outputs are taken from {new.system.recorded}"
        config.at("system", "recorded").add("weakens", None, after["system"].pop("recorded"), summary)
        del before["system"]["recorded"]
    config.compare(before, after, _SETTINGS)
    has_scopes = any(rule.scope or rule.kind == "gap" for rule in new.decide.policy.rules)
    demanding(config.at("min_slice_support"), new.decide.policy).compare(
        old.decide.min_slice_support,
        new.decide.min_slice_support,
        {"": stricter.when_higher if has_scopes else harmless},
    )
    _diff_outlooks(release.at("rules"), old, new)
    return renamed


def _diff_baseline(changes: Changes, old: BaselineStep | None, new: BaselineStep | None) -> None:
    """An easier opponent is a lower bar. A change to its files shows under `files`."""
    before, after = (step and (step.reference or (step.plan and step.plan.system.essence())) for step in (old, new))
    if before is None:
        changes.compare(None, after, {"": stricter.when_present})
    else:
        changes.compare(before, after, {})


def new_run(changes: Changes, head: Compilation) -> None:
    """For a project that the base does not have."""
    plan, config = head.run, changes.in_file(head.name(head.sources.config))
    for rule in plan.decide.policy.rules:
        release = changes.in_file(head.name(head.sources.policy_path), "rules", rule.id)
        add_rule(release, rule.plain())
    if check := head.run.leakage:
        config.at("leakage").add("tightens", None, check.plain(), "added")
    for name, step in plan.transforms.items():
        here = _where_transforms_are(config, head).at(name)
        here.add("tightens", None, step.perturb.plain(), "added")
        here.at("asserted_by").compare(None, step.asserted_by, {})
    cases = changes.in_file(plan.suite.dataset.path, "cases", "added")
    cases.add("neutral", 0, plan.suite.cases, f"{counted(plan.suite.cases, 'case')} added")
    config.at("system").add("neutral", None, plan.system.plain(), f"added: {plan.steps_of(CallStep)[0].summary}")
    for score in plan.steps_of(ScoreStep):
        added = config.at("evaluators", score.metric.name)
        added.add("neutral", None, score.evaluator.plain(), f"added ({score.evaluator.type})")


def _settings(plan: RunPlan) -> dict[str, Any]:
    return {
        "project": plan.project,
        "description": plan.description,
        "dataset": plan.suite.dataset.plain(),
        "system": plan.system.plain(),
        "concurrency": {
            "system": plan.steps_of(CallStep)[0].concurrency,
            "judge": plan.steps_of(ScoreStep)[0].concurrency,
        },
        "slices": plan.decide.model_dump(mode="json")["slices"],
        # A kind of step that this package has yet to learn about still cannot change unseen.
        "steps": {
            step.id: step.model_dump(mode="json", exclude={"needs", "summary"})
            for step in plan.steps
            if step.kind not in _KNOWN_STEPS
        },
    }


def _where_transforms_are(config: Changes, head: Compilation) -> Changes:
    written = config.documents[config.file or ""].get("metamorphic")
    if isinstance(written, str):
        return config.in_file(head.name(head.root / written), "transforms")
    return config.at("metamorphic", "transforms")


def _deciding_metadata(plan: RunPlan) -> list[str | None] | None:
    if any(isinstance(step.evaluator, PythonEvaluator) for step in plan.steps_of(ScoreStep)):
        return None
    rules = plan.decide.policy.rules
    paths = [each.path for rule in rules for each in rule.conditions] + [
        str(r.by) for r in rules if isinstance(r, GapRule)
    ]
    return [path for column, path in map(split_slice, paths) if column == "metadata"]


def _diff_outlooks(changes: Changes, old: RunPlan, new: RunPlan) -> None:
    before = {outlook.rule_id: outlook for outlook in old.decide.outlooks}
    for outlook in new.decide.outlooks:
        if (was := before.get(outlook.rule_id)) and was != outlook:
            summary = f"{_outlook(outlook)}; before, {_outlook(was)}"
            changes.at(outlook.rule_id, "outlook").add("neutral", was.plain(), outlook.plain(), summary)


def _outlook(outlook: Outlook) -> str:
    passes, fails = (
        " to ".join(f"{end:,}" for end in dict.fromkeys(span)) if span else "no count"
        for span in (outlook.passes, outlook.fails)
    )
    return f"PASS at {passes} and FAIL at {fails} of {outlook.cases:,}"
