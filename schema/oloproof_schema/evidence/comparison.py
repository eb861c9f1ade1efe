"""Two runs, paired case by case."""

from oloproof_schema.base import Digest, Model
from oloproof_schema.evidence.record import Record
from oloproof_schema.evidence.verdict import Verdict
from oloproof_schema.plans.run import Metric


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
    """The object that holds `{metric: {fixed: [id], broken: [id]}}`."""
    verdict: Verdict
    """Its measurements are candidate minus baseline. A decision's `min` and `max` are where that must lie."""

    def objects(self) -> list[str]:
        return [self.case_ids]
