"""This module defines the step that looks for cases in training data, and the plan that does nothing else."""

from typing import Literal

from oloproof_schema.leakage.spec import LeakageSpec
from oloproof_schema.plan import Plan, Step
from oloproof_schema.runs.suite import SuiteStep


class LeakageStep(Step):
    kind: Literal["leakage"] = "leakage"
    check: LeakageSpec
    declared: bool = True
    """The check is the one in the project's spec, with nothing changed by a flag."""
    record: bool = True


class CleanSuiteStep(Step):
    kind: Literal["clean_suite"] = "clean_suite"
    path: str
    """From the project's folder."""


class LeakagePlan(Plan):
    kind: Literal["leakage"] = "leakage"
    suite: SuiteStep
    """Not among the steps, because the check stores no case."""
