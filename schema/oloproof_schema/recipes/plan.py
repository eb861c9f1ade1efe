"""This module defines the plan of `seeds`."""

from typing import Annotated, Literal

from pydantic import Field

from oloproof_schema.base import Digest
from oloproof_schema.plan import Plan, Step
from oloproof_schema.recipes.spec import RecipeRule
from oloproof_schema.release.spec import PolicySpec
from oloproof_schema.runs.plan import RunPlan


class CheckpointStep(Step):
    """One seed: a stored run, a plan to run, or neither when its training failed.

    It needs the seeds that come before it, so that an unlike one is refused before any more calls are made.
    """

    kind: Literal["checkpoint"] = "checkpoint"
    name: str
    reference: str | None = None
    plan: RunPlan | None = None
    criterion: str
    runs_of: list[str]
    """The project and spec whose `latest` a reference means."""


class RecipeStep(Step):
    kind: Literal["recipe"] = "recipe"
    recipe: str
    rule: RecipeRule
    policy: PolicySpec
    what_if: bool = False
    suite: Digest | None
    """The project's suite now, if it is there."""


class SeedsPlan(Plan):
    kind: Literal["seeds"] = "seeds"
    steps: list[Annotated[CheckpointStep | RecipeStep, Field(discriminator="kind")]]
