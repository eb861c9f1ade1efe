"""The step that looks for cases in training data."""

from typing import Literal

from oloproof_schema.plans.base import Step
from oloproof_schema.specs.leakage import LeakageSpec


class LeakageStep(Step):
    kind: Literal["leakage"] = "leakage"
    check: LeakageSpec
