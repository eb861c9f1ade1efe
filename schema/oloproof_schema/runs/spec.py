"""This module defines `oloproof.yaml`: what to measure."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from oloproof_schema.base import AsWritten, Model, OneOrMapping, Positive, SpecVersion, Text, as_list
from oloproof_schema.leakage.spec import LeakageSpec
from oloproof_schema.limits import CONCURRENCY
from oloproof_schema.metamorphic.spec import MetamorphicSpec
from oloproof_schema.runs.suite import DatasetSource
from oloproof_schema.scoring.spec import EvaluatorSpec
from oloproof_schema.slices import Slicing
from oloproof_schema.systems.spec import SystemSpec


class Concurrency(Model):
    """Limits on calls under way."""

    system: Positive = Field(default=8, le=CONCURRENCY, description="Calls to the system.")
    judge: Positive = Field(default=4, le=CONCURRENCY, description="Calls to judges and `python` evaluators.")


class ProjectSpec(Model):
    """A suite, a system and the evaluators that score it."""

    version: SpecVersion = Field(default=1, description="The version of this file's format.")
    project: Text = Field(description="The project's name.")
    description: str | None = Field(default=None, description="Markdown shown at the top of reports.")
    dataset: DatasetSource = Field(
        description="The suite: a file of cases, or a file of flat rows and the roles of its columns."
    )
    system: SystemSpec = Field(description="The model to measure.")
    baseline: OneOrMapping[AsWritten, dict[str, Any]] | None = Field(
        default=None,
        description="What comparison rules are decided against: overrides of `system`, or a run reference.",
    )
    concurrency: Concurrency = Field(default_factory=Concurrency, description="The most calls under way at once.")
    leakage: LeakageSpec | None = Field(default=None, description="Makes the leakage check a step of `run`.")
    metamorphic: OneOrMapping[Text, MetamorphicSpec] | None = Field(
        default=None, description="The transforms that relations use, or the path of a file that holds them."
    )
    evaluators: list[EvaluatorSpec] = Field(min_length=1, description="How outputs are scored.")
    slices: Annotated[list[Slicing], BeforeValidator(as_list, json_schema_input_type=Text | list[Slicing])] = Field(
        default=[], description="Case fields to break each metric down by, as `metadata.region`, or their ranges."
    )
    min_slice_support: Positive = Field(default=30, description="The fewest cases from which a slice is measured.")
