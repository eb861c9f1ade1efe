"""This module reads back from a run all that an estimator needs of one metric."""

from functools import partial
from typing import Any

from oloproof_runtime.engine.calls import Questions, StepCalls
from oloproof_runtime.engine.context import Context
from oloproof_runtime.engine.workers.messages import Job
from oloproof_runtime.runs.stored import Measured, StoredRun
from oloproof_schema.canonical import decode, encode
from oloproof_schema.errors import InputError
from oloproof_schema.scoring.plan import Metric, ScoreStep
from oloproof_schema.scoring.spec import PythonMetric
from oloproof_schema.table import facts_column
from oloproof_stats.samples import Sample


def function_job(step: ScoreStep, name: str) -> Job:
    spec = step.evaluator
    assert isinstance(spec, PythonMetric)
    return Job(name, "oloproof_runtime.scoring.function_in_worker:load", {"name": spec.callable}, 1, spec.timeout_s)


def sample_of(measured: Measured, metric: Metric, context: Context | None) -> Sample:
    """Without a context, no code of the user's is run."""
    column = facts_column(metric.name, metric.has_private_facts)
    sample = Sample(measured.scores(metric.name))
    if column in measured.table.columns:
        sample.facts = _facts(measured, column, metric)
    if context and metric.evaluator == "python_metric" and sample.facts:
        step = next(step for step in measured.plan.steps_of(ScoreStep) if step.metric.name == metric.name)
        if isinstance(measured, StoredRun) and (
            change := measured.identity.evaluator_change(
                measured.identity.now(measured.plan, context.root), metric.name
            )
        ):
            raise InputError(
                f"`{metric.name}` cannot be worked out as it was for run {measured.id[:12]}. {change}", "run again"
            )
        sample.ask = partial(_ask, context, function_job(step, f"the metric `{metric.name}`"))
    return sample


def _facts(measured: Measured, column: str, metric: Metric) -> dict[str, Any]:
    import numpy as np

    from oloproof_schema.frames import Frame

    frames = [cells if isinstance(cells, Frame) else Frame.of(cells.values) for cells in measured.cells(column)]
    keys = dict.fromkeys(key for frame in frames for key in frame.fields if key)
    whole = Frame.joined(
        [Frame({key: frame.fields.get(key) or frame.fields[()] for key in keys}) for frame in frames]
        if keys
        else frames
    )
    if metric.evaluator == "python_metric":
        return {key[0]: whole.fields[key] for key in keys}
    arrays = {key: each.floats() if each.table else each.numbers for key, each in whole.fields.items() if key}
    facts = {key[0]: each for key, each in arrays.items() if len(key) == 1}
    by_class = [each for key, each in arrays.items() if len(key) == 2]
    return facts | ({"guess": np.array(by_class).T} if by_class else {})


def _ask(context: Context, job: Job, request: dict[str, Any]) -> Any:
    (answers,) = StepCalls(context, job.name, job).answers([Questions([encode(request)])], [1])
    if error := answers.errors.get(0):
        raise InputError(
            f"{job.name} failed: {error['type']}: {error['message']}",
            error["traceback"].strip().rpartition("File ")[2].partition("\n")[0] or None,
        )
    return decode(next(answers.outputs))
