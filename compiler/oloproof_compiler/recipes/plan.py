"""Compiles `seeds.yaml`."""

import re
from dataclasses import replace

from oloproof_compiler.document import DataPath, Document
from oloproof_compiler.runs.outline import Outline
from oloproof_compiler.runs.plan import compile_run
from oloproof_compiler.session import Session
from oloproof_compiler.yaml_nodes import Node
from oloproof_schema.errors import counted, suggest
from oloproof_schema.plan import Calls
from oloproof_schema.recipes.plan import CheckpointStep, RecipeStep, SeedsPlan
from oloproof_schema.recipes.spec import FAILED, RecipeSpec, SeedsSpec
from oloproof_schema.release.spec import PolicySpec
from oloproof_schema.runs.plan import RunPlan

_REFERENCE = re.compile(r"latest(~[0-9]+)?|[0-9a-f]{1,64}")
_AT: DataPath = ("seeds", "checkpoints")


def compile_seeds(
    session: Session,
    document: Document,
    config: Document | None,
    release: Document | None,
    policy: Document | None,
    project: Outline,
) -> SeedsPlan | None:
    """Checkpoints given as overrides run under `release`. The recipe is decided under `policy`."""
    written = document.get(*_AT)
    for name in written if isinstance(written, dict) else ():
        document.keep_as_written(*_AT, name)
    spec = document.validate(SeedsSpec)
    recipe_policy = policy.validate(PolicySpec) if policy else None
    if spec is None:
        return None
    recipe = spec.seeds
    failed = CheckpointStep(
        id="", name="", summary="count it as a failed seed", criterion=recipe.rule.criterion, runs_of=[*project.owner]
    )
    steps = [_checkpoint(session, document, failed, name, config, release) for name in recipe.checkpoints]
    plans = [step.plan for step in steps if step.plan]
    _check_plans(document, recipe, steps)
    if len(steps) < 3:
        document.report(_AT, "fewer than three seeds decide nothing", "add checkpoints", severity="warning")
    if session.failed or not (policy and recipe_policy):
        return None
    for plan in plans:
        for item in plan.inputs:
            if item.kind != "spec":
                session.add_input(item.path, item.kind, item.digest)
    session.read_spec(document, spec)
    session.read_spec(policy, recipe_policy)
    decide = RecipeStep(
        id="recipe",
        needs=[step.id for step in steps],
        summary=f"decide {recipe.rule.id} over {counted(len(steps), 'seed')}",
        recipe=recipe.recipe,
        rule=recipe.rule,
        policy=recipe_policy,
        what_if=policy.written is not None,
        suite=None if plans else project.suite_digest(),
    )
    # Stored runs come first, as looking at them costs nothing.
    steps.sort(key=lambda step: step.plan is not None)
    steps = [step.model_copy(update={"needs": [each.id for each in steps[:at]]}) for at, step in enumerate(steps)]
    return SeedsPlan(
        project=recipe.recipe,
        spec_file=document.path.name,
        description=recipe.description,
        inputs=session.inputs,
        calls=Calls(system=sum(plan.calls.system for plan in plans), judge=sum(plan.calls.judge for plan in plans)),
        hosts=sorted({host for plan in plans for host in plan.hosts}),
        secrets=sorted({secret for plan in plans for secret in plan.secrets}),
        steps=[*steps, decide],
    )


def _checkpoint(
    session: Session,
    document: Document,
    failed: CheckpointStep,
    name: str,
    config: Document | None,
    release: Document | None,
) -> CheckpointStep:
    node = document.node((*_AT, name))
    assert node
    step = failed.model_copy(update={"id": f"checkpoint:{name}", "name": name})
    if isinstance(node.value, dict):
        plan = _plan_with(session, node, config, release) if config else None
        changes = ", ".join(f"{'.'.join(map(str, at))}={leaf.text or leaf.value}" for at, leaf in _leaves(node))
        return step.model_copy(update={"plan": plan, "summary": f"run with {changes or 'the system as it is'}"})
    if node.value == FAILED:
        return step
    if not _REFERENCE.fullmatch(node.value):
        hint = "write `latest`, `latest~N`, the start of a run id, `failed`, or a mapping of `system` keys"
        document.report((*_AT, name), f"`{node.value}` is not a checkpoint", hint)
    return step.model_copy(update={"reference": node.value, "summary": f"take the run {node.value}"})


def _leaves(node: Node, at: DataPath = ()) -> list[tuple[DataPath, Node]]:
    if not isinstance(node.value, dict):
        return [(at, node)]
    return [leaf for key, child in node.children.items() for leaf in _leaves(child, (*at, key))]


def _plan_with(session: Session, overrides: Node, config: Document, release: Document | None) -> RunPlan | None:
    """Mappings merge key by key, so `config: {checkpoint: b.npz}` keeps the rest of `config`."""
    changed = replace(config)
    for at, leaf in _leaves(overrides):
        changed.graft(("system", *at), leaf)
    return compile_run(session.for_another_plan(), changed, release)


def _check_plans(document: Document, recipe: RecipeSpec, steps: list[CheckpointStep]) -> None:
    first: dict[str, str] = {}
    for step in steps:
        identity = step.plan.fingerprints.system if step.plan else step.reference
        if identity and first.setdefault(identity, step.name) != step.name:
            message = f"`{step.name}` is the same system as `{first[identity]}`"
            document.report((*_AT, step.name), message, "each checkpoint needs its own seed", key=True)
    if plan := next((step.plan for step in steps if step.plan), None):
        rates = [metric.name for metric in plan.metrics if metric.passes_or_fails]
        if recipe.rule.criterion not in rates:
            message = f"no evaluator gives the pass rate `{recipe.rule.criterion}`"
            document.report(("seeds", "rule", "criterion"), message, suggest(recipe.rule.criterion, rates))
        if plan.suite.groups:
            document.report(_AT, "the interval over seeds does not allow for a suite with groups", "drop `group_id`")
