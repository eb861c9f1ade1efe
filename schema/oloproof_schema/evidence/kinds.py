"""Every kind of record, by its folder in the store."""

from oloproof_schema.evidence.comparison import Comparison
from oloproof_schema.evidence.drift import DriftCheck
from oloproof_schema.evidence.leakage import LeakageCheck
from oloproof_schema.evidence.record import Record
from oloproof_schema.evidence.run import Gating, Run
from oloproof_schema.evidence.seeds import Recipe
from oloproof_schema.evidence.withheld import Withheld

RECORD_TYPES: dict[str, type[Record]] = {
    kind.folder: kind for kind in (Run, Gating, Comparison, LeakageCheck, Recipe, DriftCheck, Withheld)
}
