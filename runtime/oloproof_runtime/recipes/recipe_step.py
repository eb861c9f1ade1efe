"""The recipe step decides a recipe's rule over all its checkpoints, and stores the result."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

from oloproof_runtime.engine.context import Context, Needs
from oloproof_runtime.labels.trust import least_trust
from oloproof_runtime.leakage.status import status_now
from oloproof_runtime.recipes.checkpoint_step import Seed
from oloproof_runtime.release.rules import abstaining, decided, doubted
from oloproof_runtime.scoring.samples import sample_of
from oloproof_schema.canonical import encode_lines
from oloproof_schema.errors import InputError
from oloproof_schema.privacy import public_id
from oloproof_schema.reasons import exit_code_of
from oloproof_schema.recipes.plan import RecipeStep
from oloproof_schema.recipes.record import Checkpoint, Recipe, RecipeResult, unstable_rows
from oloproof_schema.record import Owner, Stored
from oloproof_schema.table import MISSING, PUBLIC_ID, Score, Table, is_excluded, score_column
from oloproof_stats.binomial import beta_quantile
from oloproof_stats.estimators import estimator_for
from oloproof_stats.samples import Sample

_FEWEST_SEEDS = 3


def run(step: RecipeStep, context: Context, needs: Needs) -> RecipeResult:
    seeds, policy, rule = list(needs.all(Seed).values()), step.policy, step.rule
    runs = {seed.name: seed.run for seed in seeds if seed.run}
    if not runs:
        raise InputError("every checkpoint is `failed`, so there is no suite to judge the recipe on")
    first = next(iter(runs.values()))
    metric = next(metric for metric in first.run.metrics if metric.name == rule.criterion)
    estimator, suite = estimator_for(metric, policy.confidence_level), first.plan.suite.digest
    answered = {name: sample_of(measured, metric, context) for name, measured in runs.items()}
    failed = Sample(_failed_seed([each.scores for each in answered.values()]) if len(runs) < len(seeds) else [])
    samples = {seed.name: answered.get(seed.name, failed) for seed in seeds}
    measurements = list(map(estimator.measure, samples.values()))
    scores = {name: each.scores for name, each in samples.items() if metric.of_cases.passes_or_fails}
    terms = {"rule_id": rule.id, "min": rule.min, "max": rule.max}
    decision = decided(estimator.over_seeds(measurements), terms, estimator, policy)
    trust = least_trust(list(runs.values()), [metric.name], policy, context.root)
    if decision.state == "PASS":
        rows = Sample(first.scores(metric.name), copies=first.copies(first.plan)).first_copies()
        once = [estimator.measure(sample.rows(rows)) for sample in samples.values()] if rows else None
        decision = doubted(decision, estimator.over_seeds(once) if once else None, metric, policy, trust)
    objections = ["stale_evidence"] if step.suite not in (None, suite) else [t.reason for t in trust if t.reason]
    if objections := objections + ["too_few_seeds"] * (len(seeds) < _FEWEST_SEEDS):
        decision = abstaining(decision, objections)
    unstable = unstable_rows(list(scores.values()))
    ids = first.ids() if unstable else []
    trained = sum(measurement.cases.observed > 0 for measurement in measurements)
    failure_bound = beta_quantile(policy.confidence_level, len(seeds) - trained + 1, trained) if trained else 1.0
    recipe = Recipe(
        project=first.run.project,
        recipe=step.recipe,
        description=context.plan.description,
        plan_digest=context.plan.digest,
        suite=suite,
        metric=metric,
        confidence_level=policy.confidence_level,
        checkpoints=[
            Checkpoint(name=seed.name, run_id=seed.run.id if seed.run else None, measurement=measurement)
            for seed, measurement in zip(seeds, measurements, strict=True)
        ],
        decision=decision,
        exit_code=exit_code_of(decision.reasons),
        leakage=status_now(context.store, Owner.of(first.run), suite, context.root, first.run),
        standings=trust,
        unstable=len(unstable),
        training_failure_bound=failure_bound,
        what_if=step.what_if,
        table=_table(context, first.table, scores),
    )
    stored = Stored("", recipe) if step.what_if else context.add(recipe)
    return RecipeResult(stored, [ids[row] for row in unstable], [public_id(ids[row], row) for row in unstable])


def _failed_seed(others: list[Sequence[Score]]) -> list[Score]:
    """It answered nothing. A case that no seed's metric covers, as for recall, stays excluded."""
    return [row[0] if all(map(is_excluded, row)) else MISSING + "failed_seed" for row in zip(*others, strict=True)]


def _table(context: Context, cases: Table, scores: dict[str, Sequence[Score]]) -> Table:
    context.begin_writing()
    spans = list(pairwise(accumulate(cases.sizes, initial=0)))
    columns = {
        score_column(name): [context.store.put(encode_lines(list(column[start:stop]))) for start, stop in spans]
        for name, column in scores.items()
    }
    return Table(
        sizes=cases.sizes,
        columns={name: cases.columns[name] for name in ("id", PUBLIC_ID) if name in cases.columns} | columns,
    )
