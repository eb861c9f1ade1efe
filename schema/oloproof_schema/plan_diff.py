"""This module defines how the plans of two commits differ in meaning."""

from typing import Any, Literal

from pydantic import Field

from oloproof_schema.base import Model

Effect = Literal["weakens", "tightens", "neutral"]


class Change(Model):
    effect: Effect
    """Whatever cannot be shown to be harmless weakens."""
    path: str
    """Dotted, with the items of a list named by their ids, as in `rules.accurate.min`."""
    before: Any
    after: Any
    summary: str
    public_summary: str = Field(exclude=True)
    """For a comment or an annotation: the same, unless that would quote something private."""
    file: str | None = None
    line: int | None = None
    ids: list[str] = []
    """The cases or probes concerned. A change never holds their content."""
    new_access: bool = False
    """The plan now contacts another host or reads another secret."""


class PlanDiff(Model):
    ref: str
    commit: str
    """Where the branch left `ref`."""
    changes: list[Change]
    """Those that weaken come first."""
    notes: list[str]
    """What could not be compared, and what to do about it."""

    @property
    def weakenings(self) -> list[Change]:
        return [change for change in self.changes if change.effect == "weakens"]
