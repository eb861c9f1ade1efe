"""The plan of `seeds`."""

from typing import Annotated, Literal

from pydantic import Field

from oloproof_schema.plans.base import Plan, Step
from oloproof_schema.plans.run import RunPlan
from oloproof_schema.specs.policy import PolicySpec
from oloproof_schema.specs.seeds import RecipeRule


class CheckpointStep(Step):
    """One seed: a stored run, a plan to run, or neither when its training failed."""

    kind: Literal["checkpoint"] = "checkpoint"
    name: str
    reference: str | None = None
    plan: RunPlan | None = None


class RecipeStep(Step):
    kind: Literal["recipe"] = "recipe"
    recipe: str
    rule: RecipeRule
    policy: PolicySpec


class SeedsPlan(Plan):
    kind: Literal["seeds"] = "seeds"
    steps: list[Annotated[CheckpointStep | RecipeStep, Field(discriminator="kind")]]
