"""A survey is the compiler's one pass over a suite: its digest and size, and whatever the cross-checks ask about it."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from oloproof_compiler.document import DataPath, Document
from oloproof_compiler.session import Session
from oloproof_files.bulk import collector_paused
from oloproof_files.kept_suites import read_suite
from oloproof_files.suite import Cases, Suite
from oloproof_schema.canonical import encode
from oloproof_schema.cells import are_null, blank_rows, mapped, tally
from oloproof_schema.errors import counted, suggest
from oloproof_schema.fields import ABSENT, paths_in
from oloproof_schema.runs.suite import DatasetSpec, SuiteStep
from oloproof_schema.slices import CellsByColumn, Condition, Ranges, in_scope, slices_of

MOST_COUNTED = 10_000
"""A tally stops once it has this many different values."""


def dataset_of(document: Document, dataset: DatasetSpec | str, frame: bool = False) -> DatasetSpec:
    """As it is read for the spec's systems."""
    dataset = DatasetSpec(path=dataset) if isinstance(dataset, str) else dataset
    systems = ("system", "baseline")
    frame |= any(
        document.get(key, "model") or document.get(key, "batch_format") in ("pandas", "numpy") for key in systems
    )
    return dataset.model_copy(update={"frame": True}) if frame else dataset


@dataclass
class _WantedField:
    document: Document
    at: DataPath
    column: str
    path: str | None
    lacking: int = 0
    first_lacking: int = 0
    seen: bool = False

    def look(self, cases: Cases) -> None:
        # Past the first sighting only `expected` matters, since a case without it can never be scored.
        if self.seen and self.column != "expected":
            return
        lacking = blank_rows(cases.cells[self.column].field(self.path))
        self.seen |= len(lacking) < len(cases)
        self.lacking += len(lacking)
        self.first_lacking = self.first_lacking or (cases.rows.numbers[lacking[0]] if len(lacking) else 0)


@dataclass
class Survey:
    """Ask first, then `run`, then read the answers."""

    session: Session
    ids: set[str] = field(default_factory=set)
    needs_ids: bool = False
    """Otherwise `ids` leaves out those that are only positions."""
    frame: bool = False
    """Another system of the project takes tables."""
    visitors: list[Callable[[Suite, Cases], None]] = field(default_factory=list)
    """Called with each chunk. They report a bad case with `suite.file.report`."""
    _wanted: list[_WantedField] = field(default_factory=list)
    _tallies: dict[str, tuple[Callable[[CellsByColumn], Sequence[Any]], Counter[Any]]] = field(default_factory=dict)

    def require_field(self, document: Document, at: DataPath, column: str, path: str | None) -> None:
        self._wanted.append(_WantedField(document, at, column, path))

    def _count(self, key: Any, look: Callable[[CellsByColumn], Sequence[Any]]) -> Counter[Any]:
        """Each of these tallies is asked for before the survey, and is full after it."""
        return self._tallies.setdefault(repr(key), (look, Counter()))[1]

    def slices(self, slicing: str | Ranges) -> Counter[str]:
        return self._count(slicing, partial(slices_of, slicing))

    def scope(self, conditions: list[Condition]) -> Counter[bool]:
        return self._count(conditions, partial(in_scope, conditions))

    def labels(self, path: str | None) -> Counter[bytes]:
        """The expected values, as JSON."""

        def encoded(value: Any) -> bytes:
            return encode(None if value is ABSENT else value)

        return self._count((type(path), path), lambda cells: mapped(encoded, cells("expected").field(path)))

    def run(self, document: Document, dataset: DatasetSpec | str) -> SuiteStep | None:
        at: DataPath = ("dataset",) if isinstance(dataset, str) else ("dataset", "path")
        if not (name := self.session.find(document, at)):
            return None
        dataset = dataset_of(document, dataset, self.frame).model_copy(update={"path": name})
        with self.session.reading_data(), collector_paused():
            return self._read(*read_suite(dataset, self.session.root))
        return None

    def _read(self, suite: Suite, blocks: Iterator[Cases]) -> SuiteStep:
        groups: set[str | None] = set()
        known: dict[str, list[str]] = {}
        ungrouped = with_ids = 0
        try:
            for cases in blocks:
                if cases.has_ids or self.needs_ids or self.ids:
                    self.ids.update(cases.values("id"))
                    with_ids += len(cases)
                named = [] if are_null(cases.cells["group"]) else list(filter(None, cases.values("group")))
                groups.update(named)
                ungrouped += len(cases) - len(named)
                for wanted in self._wanted:
                    wanted.look(cases)
                    if wanted.column not in known:
                        known[wanted.column] = [
                            p for value in cases.cells[wanted.column][:100].values for p in paths_in(value)
                        ]
                for look, counts in self._tallies.values():
                    if len(counts) <= MOST_COUNTED:
                        counts.update(tally(look(cases.cells.__getitem__)))
                for visit in self.visitors:
                    visit(suite, cases)
        finally:
            if len(self.ids) < with_ids:
                with self.session.reading_data():
                    _report_repeated_ids(Suite(suite.dataset, self.session.root))
        for wanted in self._wanted:
            _report_absent(wanted, known[wanted.column], suite)
        self.session.add_input(suite.dataset.path, "suite", suite.digest)
        group_count = len(groups) + ungrouped if groups else 0
        return SuiteStep(
            id="suite",
            summary=f"read {suite.count:,} cases from {suite.dataset.path}"
            + (f", in {group_count:,} groups" if group_count else ""),
            dataset=suite.dataset,
            digest=suite.digest,
            cases=suite.count,
            groups=group_count,
            dtypes=suite.dtypes,
            has_embedded=suite.has_embedded,
        )


def _report_absent(wanted: _WantedField, known: list[str], suite: Suite) -> None:
    name = ".".join(filter(None, (wanted.column, wanted.path)))
    if wanted.seen:
        if wanted.lacking and wanted.column == "expected":
            first = f"{suite.file.unit} {wanted.first_lacking} of {suite.dataset.path}"
            message = f"`{name}` is absent from {counted(wanted.lacking, 'case')}, first on {first}"
            wanted.document.report(wanted.at, message, "such a case counts as missing", severity="warning")
        return
    if wanted.path and known:
        hint = suggest(wanted.path, known)
    elif wanted.column == "expected" and wanted.path:
        hint = "if `expected` is the value itself, set `expected_field: .`"
    else:
        hint = f"add `{wanted.column}` to the cases, or name its columns in `dataset`"
    wanted.document.report(wanted.at, f"no case has `{name}`", hint)


def _report_repeated_ids(suite: Suite) -> None:
    """A second pass, so that a clean suite never holds a line number for every id."""
    first: dict[str, int] = {}
    unit = suite.file.unit
    for cases in suite:
        for number, case_id in zip(cases.rows.numbers, cases.values("id"), strict=False):
            if first.setdefault(case_id, number) != number:
                message = f"the id `{case_id}` is on both {unit} {first[case_id]} and {unit} {number}"
                suite.file.report(number, message, "give each case its own id")
