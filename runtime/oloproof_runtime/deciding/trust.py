"""Whether each metric that rests on a judge or a transform may decide rules."""

from pathlib import Path
from typing import Any

from oloproof_runtime.scoring.built_in import same
from oloproof_runtime.scoring.relations import compared_values
from oloproof_runtime.store.store import Store
from oloproof_schema.data.labels import read_labels
from oloproof_schema.evidence.table import Table, copy_column
from oloproof_schema.evidence.verdict import Standing
from oloproof_schema.fields import ABSENT
from oloproof_schema.plans.run import RunPlan, ScoreStep, TransformStep
from oloproof_schema.specs.evaluators import MetamorphicRelation
from oloproof_schema.specs.policy import PolicySpec

_TRANSFORM_REASONS = {
    "declared": "transform_declared",
    "unchecked": "transform_not_checked",
    "refuted": "transform_changes_meaning",
}


def standings(plan: RunPlan, table: Table, policy: PolicySpec, store: Store, root: Path) -> list[Standing]:
    transforms = {name: _validity(step, table, policy, store, root) for name, step in plan.transforms.items()}
    found = []
    for step in plan.steps_of(ScoreStep):
        if isinstance(step.evaluator, MetamorphicRelation) and (copies := step.metric.copies):
            fields = transforms[copies.name]
            reason = _TRANSFORM_REASONS.get(fields["state"])
            if not reason and _is_vacuous(step.evaluator, copies.name, table, store):
                reason = "constant_output"
            found.append(Standing(metric=step.metric.name, subject="transform", reason=reason, **fields))
        elif step.labels:
            from oloproof_runtime.labelling.counting import agreement

            fields = agreement(step, read_labels(root, step.labels), table, store, policy)
            trusted = fields["state"] == "verified" or not policy.require_validated_evaluators
            reason = None if trusted else "evaluator_not_validated"
            found.append(Standing(metric=step.metric.name, subject="evaluator", reason=reason, **fields))
    return found


def _validity(step: TransformStep, table: Table, policy: PolicySpec, store: Store, root: Path) -> dict[str, Any]:
    if step.labels is None:
        return {"state": "declared"}
    from oloproof_runtime.labelling.counting import validity

    return validity(step, read_labels(root, step.labels), table, store, policy)


def _is_vacuous(spec: MetamorphicRelation, copies: str, table: Table, store: Store) -> bool:
    """A system that gives one answer to everything keeps every relation.

    That counts only when the suite expects that very answer of every case, as a suite of prompts to refuse does.
    """
    answer = ABSENT
    for column in ("output", copy_column("output", copies)):
        for chunk in store.chunks(table, column):
            for value in compared_values(spec, chunk):
                if value is None or value is ABSENT:
                    continue
                if answer is not ABSENT and not same(answer, value):
                    return False
                answer = value
    return answer is not ABSENT and not all(
        same(answer, part) or same(answer, whole)
        for chunk in store.chunks(table, "expected")
        for part, whole in zip(compared_values(spec, chunk), chunk, strict=True)
    )
