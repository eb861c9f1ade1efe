"""This module finds stored runs by reference, and reads what they measured."""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

from oloproof_runtime.engine.store import Heading, Store
from oloproof_runtime.runs.duplicates import CASE_COLUMNS, Duplicates
from oloproof_runtime.runs.identity import Identity, judge_settings, package_change, watched_change
from oloproof_runtime.runs.packages import versions_now
from oloproof_runtime.runs.watch import Watch
from oloproof_schema.cells import Cells, chained, rows_by_value
from oloproof_schema.errors import InputError, counted, listed
from oloproof_schema.names import CONFIG_NAME
from oloproof_schema.privacy import Private, publicly
from oloproof_schema.record import Owner, Stored
from oloproof_schema.runs.plan import BASELINE, BaselineStep, RunPlan, read_plan
from oloproof_schema.runs.record import Footprint, Run
from oloproof_schema.slices import CellsByColumn, Condition, in_scope
from oloproof_schema.table import FIRST_COPY, MISSING, PUBLIC_ID, Score, Table, score_column

_LATEST = re.compile(r"latest(?:~([0-9]{1,9}))?")
_REFERENCES = "`oloproof runs` lists them; a reference is `latest`, `latest~N` or the start of an id"


@dataclass
class Measured:
    """The table of a run, whether or not its record is written yet."""

    store: Store
    table: Table
    plan: RunPlan

    def scores(self, metric: str) -> Sequence[Score]:
        """A stale run may lack a metric that the project has since gained."""
        if (column := score_column(metric)) not in self.table.columns:
            return [MISSING + "not_measured"] * self.table.cases
        return chained([cells.field(None) for cells in self.cells(column)])

    def cells(self, column: str) -> Iterator[Cells]:
        return map(self.store.cells, self.table.columns[column])

    def each_case(self, look: Callable[[CellsByColumn], Sequence[Any]]) -> Sequence[Any]:
        """What `look` makes of each chunk, end to end."""

        def cells(chunk: int, column: str) -> Cells:
            return self.store.cells(self.table.columns[column][chunk])

        return chained([look(cache(partial(cells, chunk))) for chunk in range(len(self.table.sizes))])

    def scope_rows(self, conditions: list[Condition]) -> Sequence[int]:
        return rows_by_value(self.each_case(partial(in_scope, conditions))).get(True, [])

    def groups(self) -> list[Hashable]:
        """A case without a group is a group of its own."""
        return [row if group is None else group for row, group in enumerate(self.store.column(self.table, "group"))]

    def first_copies(self) -> Sequence[Hashable] | None:
        return self.store.column(self.table, FIRST_COPY) if FIRST_COPY in self.table.columns else None

    def copies(self, plan: RunPlan) -> Sequence[Hashable] | None:
        """For a Sample, unless the plan says that equal cases are separate draws."""
        return None if plan.suite.dataset.duplicates == "independent" else self.first_copies()

    def ids(self) -> list[str]:
        """As far as this copy of the store has them."""
        is_withheld = PUBLIC_ID in self.table.columns and any(map(self.store.is_withheld, self.table.columns["id"]))
        return self.store.column(self.table, PUBLIC_ID if is_withheld else "id")


@dataclass
class StoredRun(Measured):
    id: str
    run: Run

    @classmethod
    def of(cls, store: Store, stored: Stored[Run]) -> "StoredRun":
        return cls(store, stored.record.table, read_plan(store, stored.record.plan), stored.id, stored.record)

    @property
    def stored(self) -> Stored[Run]:
        return Stored(self.id, self.run)

    @cached_property
    def footprint(self) -> Footprint:
        return self.run.footprint_in(self.store)

    @cached_property
    def identity(self) -> Identity:
        """In a copy without content, the system is known by its digest alone."""
        is_withheld = self.run.footprint and self.store.is_withheld(self.run.footprint)
        return Identity.of(self.run, self.plan, Footprint({}) if is_withheld else self.footprint)

    def first_copies(self) -> Sequence[Hashable] | None:
        if self.run.duplicates is None:
            duplicates = Duplicates()
            for chunk in zip(*map(self.cells, CASE_COLUMNS), strict=True):
                duplicates.add(chunk)
            return duplicates.first_copies()
        return super().first_copies()

    def changes(self, plan: RunPlan, root: Path) -> dict[str, str]:
        """The run is stale if there are any. `plan` is the project's now."""
        changes, packages = self.identity.changes(self.identity.now(plan, root)), self.footprint.evaluator_packages
        if "system" not in changes:
            if unseen := set(self.plan.system.ignore) - set(plan.system.ignore):
                changes["system"] = f"The run did not watch {listed(sorted(unseen))}, which `system.ignore` had then."
            elif names := Watch(plan, root, self.store).changes(self.footprint):
                changes["system"] = watched_change(names)
        if change := package_change("An evaluator", packages, versions_now(packages, root)) or self.capped_errors():
            changes.setdefault("evaluators", change)
        if self.footprint.judges and judge_settings(plan) not in (None, self.footprint.judges):
            changes.setdefault("evaluators", "The variable that names a judge's model has another value.")
        if plan.baseline and (change := self._baseline_change(plan.baseline, root)):
            changes[BASELINE] = change
        return changes

    def _baseline_change(self, declared: BaselineStep, root: Path) -> str | None:
        then = self.plan.baseline
        if not then or then.reference != declared.reference:
            return "The run was not held against the `baseline` that the spec names now."
        if declared.plan and self.run.baseline:
            change = (
                StoredRun.of(self.store, load_run(self.store, self.run.baseline))
                .changes(declared.plan, root)
                .get("system")
            )
            return change and Private(f"In the baseline: {change}", f"In the baseline: {publicly(change)}")
        return None

    def capped_errors(self) -> str | None:
        """A run without a footprint stored no error above the width of `target_range`."""
        for metric in self.run.metrics if self.run.footprint is None else ():
            if metric.evaluator == "predictive_absolute_error" and metric.high in self.scores(metric.name):
                return f"The run capped the errors of `{metric.name}`."
        return None


def _spec_of(store: Store, run: Heading | Run) -> str:
    """A run that names no spec is of the usual one, if its plan read that."""
    return run.spec or (CONFIG_NAME if run.plan and CONFIG_NAME in read_plan(store, run.plan).digests else "")


def load_run(store: Store, run_id: str) -> Stored[Run]:
    run = store.load(Run, run_id).record
    return Stored(run_id, run if run.spec else run.model_copy(update={"spec": _spec_of(store, run)}))


def runs_of(store: Store, owner: Owner) -> list[Heading]:
    """What `latest` counts, oldest first: not the runs that `seeds` made for its checkpoints."""
    headings = [heading for heading in store.headings(Run.folder) if heading.checkpoint is None]
    for heading in headings:
        heading.spec = _spec_of(store, heading)
    return list(filter(owner.owns, headings))


def find_record(store: Store, reference: str, owner: Owner) -> Stored[Run]:
    """`latest` is the owner's. An id may be anyone's."""
    if latest := _LATEST.fullmatch(reference):
        everyones = runs_of(store, Owner())
        runs, back = list(filter(owner.owns, everyones)), int(latest[1] or 0)
        whose = f" of {listed(filter(None, owner))}" * (len(runs) < len(everyones))
        if not runs:
            place = store.place(store.path)
            raise InputError(f"the store holds no finished run{whose}", "make one with `oloproof run`", place)
        if back >= len(runs):
            message = f"there is no run `{reference}`: the store holds {counted(len(runs), 'run')}{whose}"
            raise InputError(message, _REFERENCES)
        return load_run(store, runs[-1 - back].id)
    matches = [run_id for run_id in store.record_ids(Run.folder) if reference and run_id.startswith(reference)]
    if len(matches) != 1:
        raise InputError(f"`{reference}` starts the ids of {counted(len(matches), 'run')}", _REFERENCES)
    return load_run(store, matches[0])


def find_run(store: Store, reference: str, owner: Owner, foreign: bool = False) -> StoredRun:
    stored = find_record(store, reference, owner)
    if not (foreign or owner.owns(stored.record)):
        whose = listed(filter(None, Owner.of(stored.record)))
        raise InputError(f"run {stored.id[:12]} is of {whose}, and counts for no other", "name its spec with --config")
    return StoredRun.of(store, stored)
