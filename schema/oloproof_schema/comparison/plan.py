"""The plan of `compare` takes two stored runs, and pairs them."""

from typing import Literal

from oloproof_schema.base import Digest
from oloproof_schema.plan import Step
from oloproof_schema.release.spec import PolicySpec


class CompareStep(Step):
    """It needs the candidate, and then the baseline."""

    kind: Literal["compare"] = "compare"
    policy: PolicySpec
    policy_file: str
    what_if: bool
    suite: Digest | None
    """The project's suite now. None in a job that holds only the store, which takes the run's word."""
