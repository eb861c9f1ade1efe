"""The plan of `status` has one step, which reads the store alone."""

from typing import Literal

from oloproof_schema.plan import Step


class StatusStep(Step):
    kind: Literal["status"] = "status"
