"""This module defines every kind of record, by its folder in the store."""

from oloproof_schema.ci.record import GatedCommit
from oloproof_schema.comparison.record import Comparison
from oloproof_schema.drift.record import DriftCheck, NewBaseline
from oloproof_schema.leakage.record import LeakageCheck
from oloproof_schema.recipes.record import Recipe
from oloproof_schema.record import Record, Withheld
from oloproof_schema.runs.record import Gating, Run, Unfinished

RECORD_TYPES: dict[str, type[Record]] = {
    kind.folder: kind
    for kind in (
        Run,
        Gating,
        Unfinished,
        Comparison,
        LeakageCheck,
        Recipe,
        DriftCheck,
        NewBaseline,
        GatedCommit,
        Withheld,
    )
}
