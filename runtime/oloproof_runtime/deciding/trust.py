"""Whether each metric that rests on a judge or a transform may decide rules."""

from pathlib import Path

from oloproof_runtime.store.store import Store
from oloproof_schema.evidence.table import Table
from oloproof_schema.evidence.verdict import Standing
from oloproof_schema.plans.run import RunPlan, ScoreStep
from oloproof_schema.specs.evaluators import PythonEvaluator
from oloproof_schema.specs.policy import PolicySpec


def standings(plan: RunPlan, table: Table, policy: PolicySpec, store: Store, root: Path) -> list[Standing]:
    reason = "evaluator_not_validated" if policy.require_validated_evaluators else None
    return [
        Standing(metric=step.metric.name, subject="evaluator", state="unchecked", reason=reason)
        for step in plan.steps_of(ScoreStep)
        if isinstance(step.evaluator, PythonEvaluator) and not step.evaluator.deterministic
    ]
