"""The schema is what the stages hand each other: specs, plans, records and verdicts."""
