"""The standing says whether a project may ship, from all the evidence in a store. Reports only show it."""

from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any, Literal

from oloproof_schema.comparison.record import Comparison
from oloproof_schema.drift.record import DriftCheck
from oloproof_schema.leakage.record import LeakageCheck
from oloproof_schema.reasons import Grade, exit_code_of
from oloproof_schema.recipes.record import Recipe
from oloproof_schema.record import Record, Stored
from oloproof_schema.runs.entry import RunEntry

Source = Literal["gate", "run", "leakage", "comparison", "recipe", "drift"]


@dataclass(frozen=True)
class Finding:
    """What one piece of evidence says for or against shipping."""

    check: Source
    spec: str
    stored: Stored[Record] | None
    exit_code: int
    reasons: list[str]
    """Those of whatever did not pass, worst first."""
    grade: Grade
    headline: str

    def to_json(self) -> dict[str, Any]:
        about = {"check": self.check, "spec": self.spec, "record_id": self.stored and self.stored.id}
        return {**about, "exit_code": self.exit_code, "reasons": self.reasons}


@dataclass(kw_only=True)
class Answered:
    answer: str = ""
    findings: list[Finding] = field(default_factory=list)
    """Worst first, and never none."""

    @property
    def grade(self) -> Grade:
        return self.findings[0].grade

    @property
    def exit_code(self) -> int:
        return exit_code_of(finding.reasons[0] for finding in self.findings if finding.exit_code)

    def to_json(self) -> dict[str, Any]:
        reasons = list(dict.fromkeys(reason for finding in self.findings for reason in finding.reasons))
        return {"answer": self.answer, "ok": self.grade == "clear", "exit_code": self.exit_code, "reasons": reasons}


@dataclass
class ProjectStanding(Answered):
    """Each history is of one spec, and oldest first."""

    name: str
    runs: dict[str, list[RunEntry]] = field(default_factory=dict)
    """Without those that `seeds` made."""
    recipes: list[Stored[Recipe]] = field(default_factory=list)
    drift: dict[str, list[Stored[DriftCheck]]] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        runs = {
            entry.stored.id: {
                "run_id": entry.stored.id,
                "spec": spec,
                "created_at": entry.run.created_at,
                "release_action": entry.verdict.release_action,
                "json": f"runs/{entry.stored.id[:12]}/run.json",
            }
            for spec, history in self.runs.items()
            for entry in history
        }
        drift = [
            stored.record.model_dump(mode="json", include={"created_at", "outcome", "p_value"}) | {"spec": spec}
            for spec, history in self.drift.items()
            for stored in history
        ]
        return {
            "project": self.name,
            **super().to_json(),
            "findings": [finding.to_json() for finding in self.findings],
            "runs": sorted(runs.values(), key=itemgetter("created_at"), reverse=True),
            "recipes": {stored.record.recipe: stored.record.decision.plain() for stored in self.recipes},
            "drift": sorted(drift, key=itemgetter("created_at"), reverse=True),
        }


@dataclass
class Standing(Answered):
    """Every list is oldest first. A run has its verdict as it now stands, and a recipe its leakage status."""

    projects: list[ProjectStanding]
    runs: dict[str, RunEntry]
    comparisons: list[Stored[Comparison]]
    recipes: list[Stored[Recipe]]
    drift: list[Stored[DriftCheck]]
    leakage: list[Stored[LeakageCheck]]

    def to_json(self) -> dict[str, Any]:
        return {**super().to_json(), "projects": [project.to_json() for project in self.projects]}
