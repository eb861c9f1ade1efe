"""The compiler's one pass over a suite: its digest and size, and whatever the cross-checks ask about it."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from oloproof_compiler.document import DataPath, Document
from oloproof_compiler.session import Session
from oloproof_files.bulk import collector_paused
from oloproof_files.kept_suites import read_and_keep
from oloproof_files.suite import Cases, Suite
from oloproof_schema.errors import counted, suggest
from oloproof_schema.fields import ABSENT, paths_in, pluck_all, slice_values, split_slice
from oloproof_schema.runs.suite import DatasetSpec, SuiteStep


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
        values = pluck_all(cases.values[self.column], self.path)
        lacking = [row for row, value in enumerate(values) if value is None or value is ABSENT]
        self.seen |= len(lacking) < len(values)
        self.lacking += len(lacking)
        self.first_lacking = self.first_lacking or (cases.rows.numbers[lacking[0]] if lacking else 0)


@dataclass
class Survey:
    """Ask first, then `run`, then read the answers."""

    session: Session
    ids: set[str] = field(default_factory=set)
    slice_sizes: dict[str, Counter[str | None]] = field(default_factory=dict)
    visitors: list[Callable[[Suite, Cases], None]] = field(default_factory=list)
    """Called with each chunk. They report a bad case with `suite.file.report`."""
    _wanted: list[_WantedField] = field(default_factory=list)

    def require_field(self, document: Document, at: DataPath, column: str, path: str | None) -> None:
        self._wanted.append(_WantedField(document, at, column, path))

    def count_slices(self, path: str) -> None:
        self.slice_sizes[path] = Counter()

    def run(self, document: Document, dataset: DatasetSpec | str) -> SuiteStep | None:
        at: DataPath = ("dataset",) if isinstance(dataset, str) else ("dataset", "path")
        if not (name := self.session.find(document, at)):
            return None
        dataset = DatasetSpec(path=name) if isinstance(dataset, str) else dataset.model_copy(update={"path": name})
        with self.session.reading_data(), collector_paused():
            return self._read(Suite(dataset, self.session.root))
        return None

    def _read(self, suite: Suite) -> SuiteStep:
        groups: set[str | None] = set()
        known: dict[str, list[str]] = {}
        ungrouped = 0
        try:
            for cases in read_and_keep(suite):
                self.ids.update(cases.values["id"])
                groups.update(cases.values["group"])
                ungrouped += cases.values["group"].count(None)
                for wanted in self._wanted:
                    wanted.look(cases)
                    if wanted.column not in known:
                        known[wanted.column] = [
                            p for value in cases.values[wanted.column][:100] for p in paths_in(value)
                        ]
                for path, sizes in self.slice_sizes.items():
                    column, rest = split_slice(path)
                    sizes.update(slice_values(cases.values[column], rest))
                for visit in self.visitors:
                    visit(suite, cases)
        finally:
            if len(self.ids) < suite.count:
                with self.session.reading_data():
                    _report_repeated_ids(Suite(suite.dataset, self.session.root))
        for wanted in self._wanted:
            _report_absent(wanted, known[wanted.column], suite)
        self.session.add_input(suite.dataset.path, "suite", suite.digest)
        group_count = len(groups - {None}) + ungrouped if groups != {None} else 0
        return SuiteStep(
            id="suite",
            summary=f"read {suite.count:,} cases from {suite.dataset.path}"
            + (f", in {group_count:,} groups" if group_count else ""),
            dataset=suite.dataset,
            digest=suite.digest,
            cases=suite.count,
            groups=group_count,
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
        for number, case_id in zip(cases.rows.numbers, cases.values["id"], strict=False):
            if first.setdefault(case_id, number) != number:
                message = f"the id `{case_id}` is on both {unit} {first[case_id]} and {unit} {number}"
                suite.file.report(number, message, "give each case its own id")
