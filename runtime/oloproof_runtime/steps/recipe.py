"""Decides a recipe's rule over all its checkpoints, and stores the result."""

from itertools import accumulate, pairwise

from oloproof_runtime.context import Context
from oloproof_runtime.deciding.leakage_status import leakage_status
from oloproof_runtime.deciding.measuring import Sample, measure
from oloproof_runtime.deciding.recipes import decide_recipe, training_failure_bound
from oloproof_runtime.measured import Measured, same_criterion
from oloproof_schema.canonical import encode_lines
from oloproof_schema.errors import Exit, InputError, suggest
from oloproof_schema.evidence.seeds import Checkpoint, Recipe, unstable_rows
from oloproof_schema.evidence.table import MISSING, Score, is_excluded, score_column
from oloproof_schema.plans.run import RunPlan
from oloproof_schema.plans.seeds import CheckpointStep, RecipeStep


def _checkpoints(context: Context) -> list[CheckpointStep]:
    return [step for step in context.plan.steps if isinstance(step, CheckpointStep)]


def _runs(context: Context) -> dict[str, Measured]:
    return {step.name: context.outcomes[step.id] for step in _checkpoints(context) if step.id in context.outcomes}


def prepare(step: RecipeStep, context: Context) -> None:
    runs = _runs(context)
    plans = {name: run.plan for name, run in runs.items()} | {s.name: s.plan for s in _checkpoints(context) if s.plan}
    if not plans:
        raise InputError("every checkpoint is `failed`, so there is no suite to judge the recipe on")
    _refuse_unlike_plans(plans, step.rule.criterion)
    _refuse_repeats(runs)


def _refuse_unlike_plans(plans: dict[str, RunPlan], criterion: str) -> None:
    first_name, first = next(iter(plans.items()))
    for name, plan in plans.items():
        rates = [metric.name for metric in plan.metrics if metric.kind == "rate"]
        if criterion not in rates:
            raise InputError(f"`{name}` has no pass rate `{criterion}`", suggest(criterion, rates))
        if plan.suite.groups:
            raise InputError(f"`{name}` ran on a suite with groups, which the interval over seeds does not allow for")
        if plan.fingerprints.suite != first.fingerprints.suite:
            raise InputError(f"`{name}` and `{first_name}` ran on different suites", "run every seed on one suite")
        if not same_criterion(first, plan, criterion):
            message = f"`{name}` and `{first_name}` scored `{criterion}` in different ways"
            raise InputError(message, "run every seed with the same evaluators")


def _refuse_repeats(runs: dict[str, Measured]) -> None:
    first: dict[str, str] = {}
    for name, measured in runs.items():
        if (twin := first.setdefault(measured.run.system.digest, name)) != name:
            hint = "each checkpoint needs a model of its own: name its file in `config`, and read it from there"
            raise InputError(f"`{name}` and `{twin}` have the same system identity", hint)


def run(step: RecipeStep, context: Context) -> None:
    runs, policy, criterion = _runs(context), step.policy, step.rule.criterion
    _refuse_repeats(runs)
    first = next(iter(runs.values()))
    metric = next(metric for metric in first.run.metrics if metric.name == criterion)
    if unlike := [name for name, measured in runs.items() if not first.ran_same_evaluator_code(measured, metric)]:
        message = f"`{unlike[0]}` and `{next(iter(runs))}` scored `{criterion}` in different ways"
        raise InputError(message, "run every seed with the same evaluators")
    answered = {name: measured.scores(criterion) for name, measured in runs.items()}
    scores = {s.name: answered.get(s.name) or _failed_seed(list(answered.values())) for s in _checkpoints(context)}
    checkpoints = [
        Checkpoint(
            name=name,
            run_id=runs[name].id if name in runs else None,
            measurement=measure(metric, Sample(column), policy.confidence_level),
        )
        for name, column in scores.items()
    ]
    trust = [s for measured in runs.values() for s in measured.standings(policy, context.root) if s.metric == criterion]
    trust = [standing for standing in trust if standing.reason][:1] or trust[:1]
    objections = [standing.reason for standing in trust if standing.reason]
    if not any(s.plan for s in _checkpoints(context)) and first.suite_has_changed(context.root):
        objections = ["stale_evidence"]
    decision = decide_recipe(step.rule, [c.measurement for c in checkpoints], policy, objections)
    _write_table(context, first, scores)
    context.result = context.store.add(
        Recipe(
            recipe=step.recipe,
            description=context.plan.description,
            plan_digest=context.plan.digest,
            suite=first.run.fingerprints.suite,
            metric=metric,
            confidence_level=policy.confidence_level,
            checkpoints=checkpoints,
            decision=decision,
            exit_code=0 if decision.state == "PASS" else int(Exit[decision.state]),
            leakage=leakage_status(context.store, first.run.fingerprints.suite, context.root, False)[0],
            standings=trust,
            unstable=len(unstable_rows(list(scores.values()))),
            training_failure_bound=training_failure_bound([c.measurement for c in checkpoints], policy),
            table=context.table.table(),
        )
    )


def _failed_seed(others: list[list[Score]]) -> list[Score]:
    """It answered nothing. A case that no seed's metric covers, as for recall, stays excluded."""
    return [row[0] if all(map(is_excluded, row)) else MISSING + "failed_seed" for row in zip(*others, strict=True)]


def _write_table(context: Context, first: Measured, scores: dict[str, list[Score]]) -> None:
    table = first.run.table
    context.table.sizes = table.sizes
    for chunk, (start, stop) in enumerate(pairwise(accumulate(table.sizes, initial=0))):
        context.table.put("id", chunk, context.store.read(table.columns["id"][chunk]))
        for name, column in scores.items():
            context.table.put(score_column(name), chunk, encode_lines(column[start:stop]))
