"""`seeds.yaml`: one training recipe, as several checkpoints."""

from typing import Annotated, Any

from pydantic import Discriminator, Field, Tag

from oloproof_schema.base import Choice, Label, Model, Name, Share, SpecVersion, Text

FAILED = "failed"


def _reference_or_overrides(value: Any) -> str:
    return "<mapping>" if isinstance(value, dict) else "<text>"


CheckpointSpec = Annotated[
    Annotated[Label, Tag("<text>")] | Annotated[dict[str, Any], Tag("<mapping>")],
    Discriminator(_reference_or_overrides),
]


class RecipeRule(Choice):
    """A threshold on one criterion."""

    one_of = ("min", "max")

    id: Name = Field(description="The rule's name in reports.")
    criterion: Text = Field(description="The `criterion` of an evaluator that passes or fails each case.")
    min: Share | None = Field(default=None, description="The least that the lower bound may be.")
    max: Share | None = Field(default=None, description="The most that the upper bound may be.")


class RecipeSpec(Model):
    """Checkpoints that differ only in their seed."""

    recipe: Text = Field(description="The recipe's name.")
    description: str | None = Field(default=None, description="Markdown shown in reports.")
    checkpoints: dict[str, CheckpointSpec] = Field(
        min_length=1, description="For each seed: a run reference, the word `failed`, or overrides of `system` to run."
    )
    rule: RecipeRule = Field(description="What the recipe's expected rate must be.")


class SeedsSpec(Model):
    """A training recipe to judge across seeds."""

    version: SpecVersion = Field(default=1, description="The version of this file's format.")
    seeds: RecipeSpec = Field(description="The recipe.")
