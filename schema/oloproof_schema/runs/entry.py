"""This module defines a stored run together with its current verdict, and the records that bear on it."""

from dataclasses import dataclass, field

from oloproof_schema.comparison.record import Comparison
from oloproof_schema.recipes.record import Recipe
from oloproof_schema.record import Stored
from oloproof_schema.release.verdict import Verdict
from oloproof_schema.runs.record import Gating, Run


@dataclass
class RunEntry:
    stored: Stored[Run]
    verdict: Verdict
    gating: Stored[Gating] | None = None
    later_leakage: bool = False
    """`verdict` allows for leakage checks that were recorded after it was reached."""
    previous: "RunEntry | None" = None
    recipe: Stored[Recipe] | None = None
    comparisons: list[Stored[Comparison]] = field(default_factory=list)
    """Those in which it is the candidate."""

    @property
    def run(self) -> Run:
        return self.stored.record

    @property
    def decided_at(self) -> str:
        return (self.gating or self.stored).record.created_at
