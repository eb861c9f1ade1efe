"""A recorded leakage check. It holds ids, counts, options and digests, and nothing of the training data."""

from oloproof_schema.base import Digest, Model
from oloproof_schema.evidence.record import Record
from oloproof_schema.specs.leakage import LeakageSpec


class TrainingFile(Model):
    path: str
    digest: Digest
    rows: int
    leaked: list[str]
    """The ids of cases with an exact copy in this file."""
    near: list[str]
    """The ids of cases with only a near duplicate in it."""


class LeakageCheck(Record):
    folder = "leakage"

    suite: Digest
    cases: int
    options: LeakageSpec
    files: list[TrainingFile]
