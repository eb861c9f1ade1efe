"""A recipe judged across seeds."""

from oloproof_schema.base import Digest, Model
from oloproof_schema.evidence.record import Record
from oloproof_schema.evidence.table import Score, Table
from oloproof_schema.evidence.verdict import Decision, LeakageStatus, Measurement, Standing
from oloproof_schema.plans.run import Metric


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
    standings: list[Standing]
    unstable: int
    """How many cases pass under one checkpoint and fail under another."""
    training_failure_bound: float
    """The one-sided upper bound on the share of seeds whose training fails."""
    table: Table
    """`id`, and `score:NAME` for each checkpoint."""

    def objects(self) -> list[str]:
        return self.table.objects()


def unstable_rows(columns: list[list[Score]]) -> list[int]:
    """The cases that pass under one checkpoint and fail under another."""
    return [row for row, scores in enumerate(zip(*columns, strict=True)) if 0 in scores and 1 in scores]
