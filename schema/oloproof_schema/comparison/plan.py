"""These steps pair two runs: stored ones for `compare`, and a new one with its baseline for `run`."""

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
    directions: dict[str, str] = {}
    """Each metric's `direction` now, which may have been put right since the runs."""


class ChallengeStep(Step):
    """Ends a run that has a baseline. It needs the run's result and the baseline."""

    kind: Literal["challenge"] = "challenge"
