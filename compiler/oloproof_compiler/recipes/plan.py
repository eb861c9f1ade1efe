"""This module compiles `seeds.yaml`."""

from oloproof_compiler.document import DataPath, Document
from oloproof_compiler.release.checks import check_threshold
from oloproof_compiler.runs.outline import Outline
from oloproof_compiler.runs.plan import compile_run
from oloproof_compiler.session import Session
from oloproof_compiler.systems.variants import RUN_REFERENCE, described_changes, variant_of
from oloproof_schema.errors import counted, suggest
from oloproof_schema.fields import is_number
from oloproof_schema.plan import Calls
from oloproof_schema.recipes.plan import CheckpointStep, RecipeStep, SeedsPlan
from oloproof_schema.recipes.spec import FAILED, RecipeSpec, SeedsSpec
from oloproof_schema.release.spec import PolicySpec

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
        plan = (
            compile_run(session.for_another_plan(), variant_of(config, node), release, is_variant=True)
            if config
            else None
        )
        return step.model_copy(update={"plan": plan, "summary": f"run with {described_changes(node)}"})
    if node.value == FAILED:
        return step
    if not RUN_REFERENCE.fullmatch(node.value):
        hint = "write `latest`, `latest~N`, the start of a run id, `failed`, or a mapping of `system` keys"
        document.report((*_AT, name), f"`{node.value}` is not a checkpoint", hint)
    return step.model_copy(update={"reference": node.value, "summary": f"take the run {node.value}"})


def _check_plans(document: Document, recipe: RecipeSpec, steps: list[CheckpointStep]) -> None:
    first: dict[str, str] = {}
    for step in steps:
        identity = step.plan.fingerprints.system if step.plan else step.reference
        if identity and first.setdefault(identity, step.name) != step.name:
            message = f"`{step.name}` is the same system as `{first[identity]}`"
            document.report((*_AT, step.name), message, "each checkpoint needs its own seed", key=True)
    if plan := next((step.plan for step in steps if step.plan), None):
        metrics = {metric.name: metric for metric in plan.metrics}
        if recipe.rule.criterion not in metrics:
            message = f"no evaluator gives the metric `{recipe.rule.criterion}`"
            document.report(("seeds", "rule", "criterion"), message, suggest(recipe.rule.criterion, metrics))
        elif is_number(bar := document.get("seeds", "rule", key := "max" if recipe.rule.min is None else "min")):
            check_threshold(document, ("seeds", "rule", key), bar, metrics[recipe.rule.criterion])
        if plan.suite.groups:
            document.report(_AT, "the interval over seeds does not allow for a suite with groups", "drop `group_id`")
