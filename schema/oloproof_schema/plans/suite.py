"""The step that brings a suite into the store."""

from typing import Literal

from oloproof_schema.base import Digest
from oloproof_schema.plans.base import Step
from oloproof_schema.specs.dataset import DatasetSpec


class SuiteStep(Step):
    kind: Literal["suite"] = "suite"
    dataset: DatasetSpec
    digest: Digest
    cases: int
    groups: int
    """0 when no case has a `group_id`."""
