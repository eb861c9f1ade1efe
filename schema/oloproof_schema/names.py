"""The usual names of a project's spec and store."""

CONFIG_NAME = "oloproof.yaml"
PLAN_NAME = "oloproof.plan.json"
STORE_NAME = ".oloproof"
