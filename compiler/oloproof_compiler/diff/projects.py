"""This module compares every plan of two projects."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress

from oloproof_compiler.diff.changes import UNKNOWN, Changes, describe
from oloproof_compiler.diff.stricter import harmless
from oloproof_compiler.drift.diff import diff_drift
from oloproof_compiler.project import KINDS, Compilation, Kind
from oloproof_compiler.recipes.diff import diff_seeds
from oloproof_compiler.release.diff import diff_policy
from oloproof_compiler.runs.case_diff import diff_cases
from oloproof_compiler.runs.diff import diff_run, new_run
from oloproof_compiler.survey import dataset_of
from oloproof_schema.errors import InputError
from oloproof_schema.plan_diff import Change
from oloproof_schema.recipes.plan import CheckpointStep
from oloproof_schema.release.spec import PolicySpec
from oloproof_schema.runs.plan import CallStep, RunPlan
from oloproof_schema.runs.suite import DatasetSpec
from oloproof_schema.scoring.plan import ScoreStep
from oloproof_schema.scoring.spec import RubricJudge


def diff_projects(base: Compilation, head: Compilation, is_touched: Callable[[str], bool]) -> list[Change]:
    """`is_touched` says whether anything that counts in a folder differs between the two."""
    changes = Changes(head.documents)
    renamed: dict[str, str] = {}
    for kind in KINDS:
        spec = changes.in_file(head.name(head.sources.spec_path(kind)))
        earlier = base if kind in base.plans else None
        if kind not in head.plans:
            if earlier or kind in base.invalid:
                name = base.name(base.sources.spec_path(kind))
                changes.in_file(name, kind).add("weakens", name, None, f"{name} was deleted, with all that it checked")
        elif kind in base.invalid:
            _diff_invalid(spec, kind, base, head)
        elif kind == "seeds":
            diff_seeds(spec, earlier, head, renamed)
        elif kind == "drift":
            diff_drift(spec, earlier, head)
        elif earlier:
            renamed = diff_run(changes, earlier, head)
        else:
            new_run(changes, head)
    _diff_files(changes, base, head, is_touched)
    _diff_reach(changes, base, head)
    # The plans of `run` and `seeds` may share a policy.
    unique = {(change.file, change.path, change.summary): change for change in changes.found}.values()
    return sorted(
        unique, key=lambda change: (change.effect != "weakens", not change.new_access, change.effect == "neutral")
    )


def _diff_invalid(changes: Changes, kind: Kind, base: Compilation, head: Compilation) -> None:
    summary = f"the base's {kind} plan does not compile, so no change to it can be shown to be harmless"
    changes.at("base", kind).add("weakens", "invalid", "valid", summary)
    if kind != "run":
        return
    # The rules and the cases can often be read on their own.
    release, config = (base.documents.get(base.name(path)) for path in (base.sources.policy_path, base.sources.config))
    if release and (policy := release.salvage(PolicySpec)):
        diff_policy(changes.in_file(head.name(head.sources.policy_path)), policy, head.run.decide.policy, {})
    if config and (dataset := config.salvage(DatasetSpec | str, "dataset")):
        dataset = dataset_of(config, dataset)
        with suppress(InputError):
            diff_cases(changes, (dataset, base.root), (head.run.suite.dataset, head.root), None)


def _diff_files(changes: Changes, base: Compilation, head: Compilation, is_touched: Callable[[str], bool]) -> None:
    """The files that both sides read by their bytes. One that comes or goes shows as a change to its spec."""
    of_systems = {name for plan in _run_plans(head) for name in plan.steps_of(CallStep)[0].files}
    of_systems |= {item.path for plan in _run_plans(head) for item in plan.inputs if item.kind == "named"}
    elsewhere = _compared_elsewhere(head) - of_systems
    for name in sorted({i.path for plan in head.plans.values() for i in plan.inputs if i.kind in ("file", "named")}):
        before, after = base.digests.get(name), head.digests[name]
        if before in (None, after) or name in elsewhere or ((head.root / name).is_dir() and not is_touched(name)):
            continue
        if name in of_systems:
            changes.in_file(name, "system", "files").add("neutral", before, after, f"{name} changed")
        else:
            changes.in_file(name, "files").add("weakens", before, after, f"{name} changed, {UNKNOWN}")


def _run_plans(side: Compilation) -> Iterator[RunPlan]:
    """With those of the checkpoints."""
    for plan in side.plans.values():
        if isinstance(plan, RunPlan):
            yield plan
        yield from (step.plan for step in plan.steps if isinstance(step, CheckpointStep) and step.plan)


def _compared_elsewhere(side: Compilation) -> set[str]:
    names: list[str | None] = []
    if "run" in side.plans:
        names += check.training if (check := side.run.leakage) else []
        names += [step.labels for step in side.run.transforms.values()]
        for step in side.run.steps_of(ScoreStep):
            names += [step.labels, *step.files]
            if isinstance(step.evaluator, RubricJudge):
                names.append(step.evaluator.rubric_file)
    return {os.path.normpath(name) for name in names if name}


def _diff_reach(changes: Changes, base: Compilation, head: Compilation) -> None:
    """What the plans contact, read and cost."""
    old, new = base.plans, head.plans
    for key, verb in (("hosts", "contacts"), ("secrets", "reads")):
        before, after = ({name for plan in plans.values() for name in getattr(plan, key)} for plans in (old, new))
        for name in sorted(after - before):
            changes.at(key).add("neutral", None, name, f"now {verb} {name}", new_access=True)
        for name in sorted(before - after):
            changes.at(key).add("neutral", name, None, f"no longer {verb} {name}")
    for kind in (kind for kind in new if kind in old):
        here = changes if kind == "run" else changes.at(kind)
        was, now = ([step.id for step in plans[kind].steps] for plans in (old, new))
        if set(was) != set(now):
            here.at("steps").add("neutral", was, now, describe(was, now))
        here.at("calls").compare(old[kind].calls.plain(), new[kind].calls.plain(), {"": harmless})
