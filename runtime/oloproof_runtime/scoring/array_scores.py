"""This module stores what the evaluators of whole arrays give: scores, facts and pictures."""

from collections.abc import Iterator

import numpy as np

from oloproof_runtime.engine.columns import Columns
from oloproof_runtime.runs.cases import Scores
from oloproof_runtime.scoring import arrays, curves
from oloproof_runtime.scoring.arrays import Scored
from oloproof_runtime.scoring.probabilities import of_probabilities
from oloproof_schema.cells import Lines
from oloproof_schema.frames import Frame, Keys
from oloproof_schema.runs.plan import RunPlan
from oloproof_schema.scoring import spec as specs
from oloproof_schema.scoring.plan import ScoreStep
from oloproof_schema.table import facts_column
from oloproof_schema.vectors import Vector


def _scored(spec: specs.Evaluator, columns: Columns, plan: RunPlan) -> Iterator[Scored]:
    match spec:
        case specs.ClassMetric():
            return arrays.of_classes(spec, columns)
        case specs.ProbabilityMetric():
            return of_probabilities(spec, columns, plan.system.model)
        case specs.RegressionMetric():
            return arrays.of_numbers(spec, columns)
        case specs.PythonMetric():
            return arrays.of_function(spec, columns)
    assert isinstance(spec, specs.CostMetric)
    return arrays.of_costs(spec, columns)


def array_scores(step: ScoreStep, plan: RunPlan, found: Scores) -> Iterator[tuple[int, Vector]]:
    """Adds the facts, pictures and remarks to `found`."""
    spec, metric, columns, views = step.evaluator, step.metric, found.columns, []
    draws = next(each for each in plan.steps_of(ScoreStep) if type(each.evaluator) is type(spec)) is step
    for chunk, scored in enumerate(_scored(spec, columns, plan)):
        fields: dict[Keys, Vector] = {
            (key,): Vector.of(each) for key, each in scored.facts.items() if getattr(each, "ndim", 1) == 1
        }
        if len(fields) < len(scored.facts):
            fields |= {("guess", str(at)): Vector(each) for at, each in enumerate(scored.facts["guess"].T)}
        if metric.kind == "weighted":
            data = Frame(fields).data if fields else Lines.nulls(len(scored.scores)).data
            columns.put(facts_column(metric.name, metric.has_private_facts), chunk, data)
        if draws and scored.view:
            views.append([each[~np.isnan(scored.scores.floats())] for each in scored.view])
        yield chunk, scored.scores
    if views:
        draw = curves.class_curves if isinstance(spec, specs.ProbabilityMetric) else curves.number_curves
        found.curves = draw(metric.name, *map(np.concatenate, zip(*views, strict=True)))
    if isinstance(spec, specs.ClassMetric) and not spec.is_binary:
        found.remarks = arrays.untested_classes(spec, columns)
