"""Which training data a suite is checked against, and how."""

from pydantic import Field

from oloproof_schema.base import Count, Model, Texts


class LeakageSpec(Model):
    """A check that no case also appears in the training data."""

    training: Texts = Field(description="The training files.")
    round: Count | None = Field(default=None, le=15, description="Round numbers to this many decimals first.")
    fields: Texts = Field(default=[], description="The input fields to compare. Default: all of them.")
    near: bool = Field(default=False, description="Count near duplicates as leaks too.")
