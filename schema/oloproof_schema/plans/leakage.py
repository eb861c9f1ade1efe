"""The step that looks for cases in training data, and the plan that does nothing else."""

from typing import Literal

from oloproof_schema.plans.base import Plan, Step
from oloproof_schema.plans.suite import SuiteStep
from oloproof_schema.specs.leakage import LeakageSpec


class LeakageStep(Step):
    kind: Literal["leakage"] = "leakage"
    check: LeakageSpec
    declared: bool = True
    """The check is the one in the project's spec, with nothing changed by a flag."""
    record: bool = True


class LeakagePlan(Plan):
    kind: Literal["leakage"] = "leakage"
    suite: SuiteStep
    """Not among the steps, because the check stores no case."""
    steps: list[LeakageStep]
