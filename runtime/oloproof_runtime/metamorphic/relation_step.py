"""The relation step checks what should hold between a case's output and its copy's."""

from collections.abc import Callable, Iterator
from typing import Any

from oloproof_runtime.engine.columns import Columns
from oloproof_runtime.engine.context import Context, Needs
from oloproof_runtime.runs.cases import Scores, Worked
from oloproof_runtime.scoring.built_in import NO_OUTPUT_FIELD, same
from oloproof_runtime.scoring.score_step import put_scores
from oloproof_schema.fields import ABSENT, is_number, pluck_all
from oloproof_schema.metamorphic.plan import RelationStep
from oloproof_schema.runs.plan import RunPlan
from oloproof_schema.scoring.spec import MetamorphicRelation
from oloproof_schema.table import EXCLUDED, MISSING, Score, copy_column

UNCHANGED = EXCLUDED + "unchanged"
_ROUNDING = 1e-12
"""0.4 - 0.3 is a little over 0.1 in floating point."""


def compared_values(spec: MetamorphicRelation, values: list[Any]) -> list[Any]:
    if spec.relation == "same_label" and not spec.field:
        # A confidence beside the label moves with any noise.
        return [value.get("label", value) if isinstance(value, dict) else value for value in values]
    return pluck_all(values, spec.field)


def _holds(spec: MetamorphicRelation) -> Callable[[Any, Any], bool | str]:
    if spec.relation == "same_label":
        return same
    if spec.relation == "same_output":
        return lambda before, after: same(before, after, str)
    tolerance = spec.tolerance or 0
    may_fall, may_rise = spec.relation == "score_not_higher", spec.relation == "score_not_lower"

    def within(before: Any, after: Any) -> bool | str:
        if isinstance(before, list) and isinstance(after, list) and before:
            results = [*map(within, before, after), len(before) == len(after)]
            return next((result for result in results if isinstance(result, str)), all(results))
        if not (is_number(before) and is_number(after)):
            return MISSING + "not_a_number"
        slack = tolerance + _ROUNDING * abs(before)
        return bool((may_fall or after >= before - slack) and (may_rise or after <= before + slack))

    return within


def run(step: RelationStep, context: Context, needs: Needs) -> Scores:
    assert step.metric.copies
    worked, copies = Worked.from_needs(needs), step.metric.copies.name
    put_scores(step, worked.columns, enumerate(_scores(step.evaluator, copies, worked.columns)))
    if step.illustrates:
        from oloproof_runtime.metamorphic.thumbnails import store_thumbnails

        plan = context.plan_as(RunPlan)
        store_thumbnails(plan.transforms[copies], plan, context.root, worked.columns)
    return Scores(worked.columns, worked.resumption)


def _scores(spec: MetamorphicRelation, copies: str, table: Columns) -> Iterator[list[Score]]:
    holds, scored_one = _holds(spec), spec.passes_when == "held"

    def score(copy: bytes, before: Any, after: Any) -> Score:
        if copy == b"null":
            return UNCHANGED
        # Two answers that are both lacking, or both NaN, are not the same answer.
        if before is None or after is None or before is ABSENT or after is ABSENT:
            return NO_OUTPUT_FIELD
        result = holds(before, after)
        return result if isinstance(result, str) else int(result == scored_one)

    columns = map(table.as_given, (copy_column("input", copies), "output", copy_column("output", copies)))
    for lines, *outputs in zip(*columns, strict=True):
        before, after = (side.values for side in outputs)
        yield list(map(score, lines, compared_values(spec, before), compared_values(spec, after)))
