"""This module defines two runs, paired case by case."""

from dataclasses import dataclass, replace
from typing import Any

from oloproof_schema.base import Digest, Model
from oloproof_schema.record import Record, Stored
from oloproof_schema.release.verdict import Verdict
from oloproof_schema.scoring.plan import Metric


class Changes(Model):
    metric: Metric
    candidate: float | None
    baseline: float | None
    """Each side's estimate over the cases that both observed."""
    fixed: int
    broken: int


class Comparison(Record):
    folder = "comparisons"

    candidate: Digest
    baseline: Digest
    changes: list[Changes]
    case_ids: Digest
    """The object that holds `{metric: {fixed: [id], broken: [id], missing: [id]}}`. Early records lack `missing`."""
    verdict: Verdict
    """Its measurements are candidate minus baseline. A decision's `min` and `max` are where that must lie."""

    policy_file: str = ""

    def objects(self) -> list[str]:
        return [self.case_ids]


CaseIds = dict[str, dict[str, list[str]]]


@dataclass(frozen=True)
class ComparisonResult:
    stored: Stored[Comparison]
    case_ids: CaseIds
    public_ids: CaseIds

    @property
    def public(self) -> "ComparisonResult":
        return replace(self, case_ids=self.public_ids)

    @property
    def exit_code(self) -> int:
        return self.stored.record.verdict.exit_code

    def to_json(self) -> dict[str, Any]:
        record = self.stored.record
        changes = [
            {"metric": c.metric.name, "candidate": c.candidate, "baseline": c.baseline, **self.case_ids[c.metric.name]}
            for c in record.changes
        ]
        sides = {"run_id": record.candidate, "baseline_run_id": record.baseline}
        return {**sides, **record.verdict.plain(), "changes": changes}


@dataclass(frozen=True)
class SinceBefore:
    """How a run differs from the one before it. It has no interval, and decides nothing."""

    differences: dict[str, str]
    """A sentence for each part of the identity that changed."""
    changes: list[Changes]
    """For the metrics that both scored in one way. Across two suites, no case counts as fixed or broken."""
    rows: dict[str, dict[str, list[int]]]
    """By metric, the cases that are `fixed`, `broken` and newly `missing`."""
