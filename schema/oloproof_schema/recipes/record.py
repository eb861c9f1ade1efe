"""This module defines a recipe judged across seeds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from oloproof_schema.base import Digest, Model
from oloproof_schema.record import Record, Stored
from oloproof_schema.release.verdict import Decision, LeakageStatus, Measurement, Trust
from oloproof_schema.scoring.plan import Metric
from oloproof_schema.table import Score, Table

RECIPE_HEADLINES = {
    "PASS": "The recipe passes",
    "FAIL": "The recipe fails",
    "INSUFFICIENT_EVIDENCE": "The recipe is undecided",
    "MANUAL_REVIEW": "The recipe needs review",
}


class Checkpoint(Model):
    name: str
    run_id: Digest | None
    """None for a seed whose training failed."""
    measurement: Measurement


class Recipe(Record):
    folder = "recipes"

    recipe: str
    description: str | None
    plan_digest: Digest
    suite: Digest
    metric: Metric
    confidence_level: float
    checkpoints: list[Checkpoint]
    decision: Decision
    exit_code: int
    leakage: LeakageStatus
    standings: list[Trust]
    unstable: int
    """How many cases pass under one checkpoint and fail under another."""
    training_failure_bound: float
    """The one-sided upper bound on the share of seeds whose training fails."""
    what_if: bool = False
    table: Table
    """`id`, and `score:NAME` for each checkpoint if cases pass or fail."""

    def objects(self) -> list[str]:
        return self.table.objects()

    def public_objects(self) -> list[str]:
        return self.table.public_objects()


def unstable_rows(columns: Sequence[Sequence[Score]]) -> list[int]:
    """The cases that pass under one checkpoint and fail under another."""
    return [row for row, scores in enumerate(zip(*columns, strict=True)) if 0 in scores and 1 in scores]


@dataclass(frozen=True)
class RecipeResult:
    stored: Stored[Recipe]
    unstable: list[str]
    """The ids of the cases that pass under one checkpoint and fail under another."""
    public_unstable: list[str]

    @property
    def public(self) -> "RecipeResult":
        return replace(self, unstable=self.public_unstable)

    @property
    def exit_code(self) -> int:
        return self.stored.record.exit_code

    def to_json(self) -> dict[str, Any]:
        recipe = self.stored.record
        return {
            **recipe.decision.plain(),
            **recipe.model_dump(
                mode="json", include={"recipe", "exit_code", "what_if", "leakage", "training_failure_bound"}
            ),
            "checkpoints": [{"name": c.name, "run_id": c.run_id, **c.measurement.plain()} for c in recipe.checkpoints],
            "unstable_cases": self.unstable,
        }
