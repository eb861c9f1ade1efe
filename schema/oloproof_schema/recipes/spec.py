"""This module defines `seeds.yaml`: one training recipe, as several checkpoints."""

from typing import Any

from pydantic import Field

from oloproof_schema.base import AsWritten, Choice, Model, Name, OneOrMapping, SpecVersion, Text

FAILED = "failed"


CheckpointSpec = OneOrMapping[AsWritten, dict[str, Any]]


class RecipeRule(Choice):
    """A threshold on one criterion."""

    one_of = ("min", "max")

    id: Name = Field(description="The rule's name in reports.")
    criterion: Text = Field(description="The `criterion` of an evaluator.")
    min: float | None = Field(default=None, description="The least that the lower bound may be.")
    max: float | None = Field(default=None, description="The most that the upper bound may be.")


class RecipeSpec(Model):
    """Checkpoints that differ only in their seed."""

    recipe: Text = Field(description="The recipe's name.")
    description: str | None = Field(default=None, description="Markdown shown in reports.")
    checkpoints: dict[str, CheckpointSpec] = Field(
        min_length=1, description="For each seed: a run reference, the word `failed`, or overrides of `system` to run."
    )
    rule: RecipeRule = Field(description="What the recipe's expected score must be.")


class SeedsSpec(Model):
    """A training recipe to judge across seeds."""

    version: SpecVersion = Field(default=1, description="The version of this file's format.")
    seeds: RecipeSpec = Field(description="The recipe.")
