"""This module defines the plans of `labels export` and `labels import`, and what each comes to."""

from typing import Literal

from oloproof_schema.metamorphic.plan import TransformStep
from oloproof_schema.plan import Step
from oloproof_schema.reading import Reading
from oloproof_schema.runs.plan import RunPlan
from oloproof_schema.scoring.plan import ScoreStep

Subject = TransformStep | ScoreStep
"""A transform at one size, or an evaluator that must be validated."""


def subjects_of(plan: RunPlan) -> dict[str, Subject]:
    """By step id."""
    return {step.id: step for step in plan.steps if isinstance(step, Subject) and step.labels}


def name_of(subject: Subject) -> str:
    return subject.copies.name if isinstance(subject, TransformStep) else subject.metric.name


class SampleStep(Step):
    kind: Literal["sample"] = "sample"
    current: RunPlan
    subjects: list[str]
    """Ids of steps in `current`."""
    count: int
    """For each subject. 0 is all."""
    again: bool
    for_page: bool


class ImportStep(Step):
    kind: Literal["import"] = "import"
    current: RunPlan
    files: list[str]
    """From the project's folder."""
    labelled_by: str | None
    reading: Reading
