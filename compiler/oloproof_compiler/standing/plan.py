"""This module compiles `status`, which is for every project in a store and reads no spec."""

from oloproof_schema.plan import Plan, plan_for
from oloproof_schema.record import Owner
from oloproof_schema.standing.plan import StatusStep


def compile_status() -> Plan:
    return plan_for("status", Owner(), [StatusStep(id="status", summary="weigh all the evidence in the store")])
