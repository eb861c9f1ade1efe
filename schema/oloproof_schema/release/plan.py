"""The plan of `gate` takes a stored run and decides it again."""

from typing import Literal

from oloproof_schema.plan import Step
from oloproof_schema.runs.plan import RunPlan


class GateStep(Step):
    kind: Literal["gate"] = "gate"
    current: RunPlan
    """The project as it is now."""
    of_latest: bool
