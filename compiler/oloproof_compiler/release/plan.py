"""This module compiles `gate`, from the plan that the project's `run` has now."""

from oloproof_schema.plan import Plan, plan_for
from oloproof_schema.release.plan import GateStep
from oloproof_schema.runs.plan import RunPlan, stored_step


def compile_gate(current: RunPlan, reference: str) -> Plan:
    summary = "decide it again, if it still describes the project"
    gate = GateStep(id="gate", needs=["run"], summary=summary, current=current, of_latest=reference == "latest")
    return plan_for("gate", current.owner, [stored_step("run", reference), gate])
