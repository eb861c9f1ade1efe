"""The decide step ends a run: it applies the policy and stores the evidence."""

from typing import Literal

from oloproof_schema.base import Model
from oloproof_schema.plan import Step
from oloproof_schema.release.spec import PolicySpec
from oloproof_schema.slices import Ranges


class Outlook(Model):
    """The counts that would decide a rule, if no case is missing. A span is inclusive, or None when out of reach."""

    rule_id: str
    cases: int
    passes: list[int] | None
    undecided: list[int] | None
    fails: list[int] | None


class DecideStep(Step):
    kind: Literal["decide"] = "decide"
    policy: PolicySpec
    slices: list[str | Ranges]
    min_slice_support: int
    outlooks: list[Outlook]
    policy_file: str = ""
    what_if: bool = False
    """`--set` changed the policy."""
    written_policy: PolicySpec | None = None
    """For a what-if, the policy as its file has it, if that is valid. It gives the verdict that is stored."""
