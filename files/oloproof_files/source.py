"""What the readers of each file format share."""

import gzip
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, cast

from oloproof_schema.errors import Diagnostic, InputError, Place
from oloproof_schema.runs.suite import Dtype

if TYPE_CHECKING:
    from oloproof_schema.vectors import Vector

BLOCK_BYTES = 200_000
"""Small enough that a block's parsed rows stay in the processor's cache."""
MOST_PROBLEMS = 20


@dataclass
class Rows:
    values: list[Any]
    numbers: Sequence[int]
    """The line on which each row starts or, in a file without lines, its position."""


class TableRows(Rows):
    """Rows of a format that has columns. They become mappings only if those are asked for."""

    def __init__(self, columns: Mapping[str, Sequence[Any]], numbers: Sequence[int]) -> None:
        self.columns, self.numbers = columns, numbers

    @cached_property
    def values(self) -> list[Any]:  # type: ignore[override]
        return [dict(zip(self.columns, row, strict=True)) for row in zip(*self.columns.values(), strict=True)]

    def vector(self, name: str) -> "Vector":
        from oloproof_schema.vectors import Vector

        return Vector.of(self.columns[name])

    def dtype(self, name: str) -> Dtype | None:
        """What the file itself declares."""
        return None


@dataclass
class DataFile:
    """A file being read. Problems gather here, so that one pass reports many; `check` raises them."""

    path: Path
    name: str
    types: Mapping[str, str] = field(default_factory=dict)
    """`text` or `number`, for CSV columns."""
    finite: bool = False
    """Refuse infinities, which JSON cannot carry to a system."""
    columns: Sequence[str] = ()
    """The CSV columns that a spec names, which match whatever their letter case."""
    as_arrays: bool = False
    """Its columns will not become objects, so blocks may be larger."""
    problems: list[Diagnostic] = field(default_factory=list)

    @property
    def suffix(self) -> str:
        return Path(self.path.name.lower().removesuffix(".gz")).suffix

    @property
    def is_csv(self) -> bool:
        return self.suffix in (".csv", ".tsv")

    @property
    def unit(self) -> str:
        return "row" if self.suffix in (".json", ".parquet") else "line"

    def open(self) -> IO[bytes]:
        return cast(IO[bytes], gzip.open(self.path) if self.path.suffix.lower() == ".gz" else self.path.open("rb"))

    def report(self, number: int, message: str, hint: str | None = None) -> None:
        if self.unit == "line":
            self.add(Diagnostic(message, Place(self.name, number), hint))
        else:
            self.add(Diagnostic(f"row {number}: {message}", Place(self.name), hint))

    def add(self, problem: Diagnostic) -> None:
        self.problems.append(problem)
        if len(self.problems) >= MOST_PROBLEMS:
            raise self.refusal(f"stopped reading after {MOST_PROBLEMS} problems")

    def refusal(self, message: str, hint: str | None = None, line: int | None = None) -> InputError:
        return InputError([*self._quoted(), Diagnostic(message, Place(self.name, line), hint)])

    def check(self) -> None:
        if self.problems:
            raise InputError(self._quoted())

    def _quoted(self) -> list[Diagnostic]:
        """The problems with their source lines, which are fetched only now so that clean files pay nothing."""
        wanted = {p.place.line for p in self.problems if p.place and p.place.line and p.place.source is None}
        if not wanted:
            return self.problems
        with io.TextIOWrapper(self.open(), encoding="utf-8-sig", errors="replace") as stream:
            lines = {number: line for number, line in enumerate(islice(stream, max(wanted)), 1) if number in wanted}
        return [_quote(p, lines[p.place.line]) if p.place and p.place.line in lines else p for p in self.problems]


def _quote(problem: Diagnostic, line: str) -> Diagnostic:
    """Points at the first thing that the message names."""
    assert problem.place
    word = next((word for word in problem.message.split("`")[1::2] if word in line), "")
    place = replace(problem.place, column=line.find(word) + 1, width=len(word) or 1, source=line.rstrip("\n"))
    return replace(problem, place=place)


class AllText(dict[str, str]):
    """CSV column types under which no cell is in doubt."""

    def get(self, key: str, default: Any = None) -> str:
        return "text"
