"""The usual names of a project's spec and store."""

CONFIG_NAME = "oloproof.yaml"
STORE_NAME = ".oloproof"
