"""Decides a training recipe from the measurements of its checkpoints."""

from collections import Counter
from statistics import fmean

from oloproof_runtime.deciding.intervals import seeds_lower
from oloproof_runtime.deciding.rules import abstaining, against_threshold, unfit_interval
from oloproof_schema.binomial import beta_quantile
from oloproof_schema.evidence.verdict import CaseCounts, Decision, Interval, Measurement
from oloproof_schema.specs.policy import PolicySpec
from oloproof_schema.specs.seeds import RecipeRule

_FEWEST_SEEDS = 3


def measure_recipe(checkpoints: list[Measurement], confidence: float) -> Measurement:
    """The expected rate over seeds. Its case counts are summed over the checkpoints."""
    sizes = [seed.cases.observed + seed.cases.missing for seed in checkpoints]
    # A missing case is neither a hit nor a miss, so it counts against each bound in turn.
    hits = [round((seed.estimate or 0) * seed.cases.observed) for seed in checkpoints]
    misses = [seed.cases.observed - hit for seed, hit in zip(checkpoints, hits, strict=True)]
    lower, from_above = (
        seeds_lower([count / (size or 1) for count, size in zip(counts, sizes, strict=True)], min(sizes), confidence)
        for counts in (hits, misses)
    )
    estimates = [seed.estimate for seed in checkpoints if seed.estimate is not None]
    return Measurement(
        metric=checkpoints[0].metric,
        estimate=fmean(estimates) if estimates else None,
        interval=Interval(lower=lower, upper=1 - from_above),
        method="seeds",
        cases=CaseCounts(
            **{key: sum(dict(seed.cases)[key] for seed in checkpoints) for key in CaseCounts.model_fields}
        ),
        missing_causes=dict(sum((Counter(seed.missing_causes) for seed in checkpoints), Counter[str]())),
    )


def decide_recipe(
    rule: RecipeRule, checkpoints: list[Measurement], policy: PolicySpec, objections: list[str]
) -> Decision:
    measurement = measure_recipe(checkpoints, policy.confidence_level)
    state, reason = unfit_interval(measurement, policy) or against_threshold(measurement.interval, rule.min, rule.max)
    decision = Decision(**dict(measurement), rule_id=rule.id, min=rule.min, max=rule.max, state=state, reasons=[reason])
    objections = [*objections, *(["too_few_seeds"] if len(checkpoints) < _FEWEST_SEEDS else [])]
    return abstaining(decision, objections) if objections else decision


def training_failure_bound(checkpoints: list[Measurement], policy: PolicySpec) -> float:
    failed = sum(not seed.cases.observed for seed in checkpoints)
    trained = len(checkpoints) - failed
    return beta_quantile(policy.confidence_level, failed + 1, trained) if trained else 1.0
