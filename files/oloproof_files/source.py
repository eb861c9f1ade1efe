"""This module holds what the readers of each file format share."""

import io
import sys
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from oloproof_schema import limits
from oloproof_schema.errors import Diagnostic, InputError, Place
from oloproof_schema.reading import READING_FLAGS, Reading
from oloproof_schema.runs.suite import Dtype

if TYPE_CHECKING:
    from oloproof_schema.vectors import Vector

BLOCK_BYTES = 200_000
"""Small enough that a block's parsed rows stay in the processor's cache."""
MOST_PROBLEMS = 20
FLAG_ONLY = "--"
"""The `setting` of a file that no spec names."""
TOO_LONG = f"a record is over the limit of {limits.RECORD_BYTES // 10**6} MB"
_ZSTD = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
_COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma", ".zst": _ZSTD, ".zstd": _ZSTD}
_LFS_POINTER = b"version https://git-lfs"


def compression_of(path: Path) -> Any:
    """The module that opens and compresses such a file, or None."""
    return (name := _COMPRESSIONS.get(path.suffix.lower())) and import_module(name)


def suffix_of(path: Path) -> str:
    """That of its format, under any compression."""
    return (Path(path.stem) if path.suffix.lower() in _COMPRESSIONS else path).suffix.lower()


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

    def blanks(self, name: str) -> set[str]:
        """How the file spells the values that became None."""
        return set()


@dataclass
class DataFile:
    """A file being read. Problems gather here, so that one pass reports many; `check` raises them."""

    path: Path
    name: str
    types: Mapping[str, str] = field(default_factory=dict)
    """`text` or `number`, for columns of cells."""
    finite: bool = False
    """Refuse infinities, which JSON cannot carry to a system. Arrays can."""
    columns: Sequence[str] = ()
    """The columns that a spec names. They mark the header, and match whatever their letter case."""
    as_arrays: bool = False
    """Its columns will not become objects, so blocks may be larger."""
    reading: Reading = field(default_factory=Reading)
    setting: str | None = None
    """The key of the spec under which `reading` is set."""
    problems: list[Diagnostic] = field(default_factory=list)
    lines_read: int = 0
    embedded: dict[str, bytes] = field(default_factory=dict)
    """The media inside the block last read, by the names that stand for them in its rows."""

    @cached_property
    def shards(self) -> "list[DataFile]":
        """Itself, or the data files of a folder."""
        if not self.path.is_dir():
            return [self]
        from oloproof_files.shards import shards_in

        inside = (path.relative_to(self.path) for path in shards_in(self.path, self.name))
        return [replace(self, path=self.path / part, name=f"{self.name}/{part}", problems=[]) for part in inside]

    @property
    def suffix(self) -> str:
        return suffix_of(self.shards[0].path) if self.shards else ""

    @property
    def has_cells(self) -> bool:
        """Its values are written as text, and only a column shows their type."""
        return self.suffix in (".csv", ".tsv", ".xlsx")

    @property
    def unit(self) -> str:
        return "row" if self.suffix in (".json", ".parquet", ".xlsx") or self.path.is_dir() else "line"

    @property
    def is_compressed(self) -> bool:
        return self.path.suffix.lower() in _COMPRESSIONS

    def open(self) -> IO[bytes]:
        with self.path.open("rb") as start:
            if start.read(len(_LFS_POINTER)) == _LFS_POINTER:
                raise InputError("this is a Git LFS pointer, not the data", "run `git lfs pull`", Place(self.name))
        stream: IO[bytes] = (compression_of(self.path) or io).open(self.path, "rb")
        return stream

    def open_text(self, errors: str = "strict") -> IO[str]:
        return io.TextIOWrapper(self.open(), self.reading.encoding or "utf-8-sig", errors)

    def whole_lines(self, size: int, span: range | None = None) -> Iterator[bytes]:
        """UTF-8, about `size` bytes at a time. `span` takes only the lines that start at those bytes."""
        stream: IO[Any] = self.open_text() if self.reading.encoding else self.open()
        with stream:
            if span and span.start:
                stream.seek(span.start - 1)
                stream.readline()
            while data := stream.read(max(0, min(size, span.stop - stream.tell())) if span else size):
                data += stream.readline(limits.RECORD_BYTES + 1) if data[-1:] not in ("\n", b"\n") else data[:0]
                yield data.encode() if isinstance(data, str) else data

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Explains a failure to read the file, and ends by raising the problems reported in it."""
        unpacker = compression_of(self.path)
        damage = getattr(unpacker, "LZMAError", None) or getattr(unpacker, "ZstdError", zlib.error)
        try:
            yield
        except UnicodeError:
            raise self.undecodable() from None
        except (OSError, EOFError, damage) as error:
            message = f"cannot read the file: {getattr(error, 'strerror', None) or error}"
            raise InputError(message, place=Place(self.name)) from None
        self.check()

    def advice(self, key: str, value: str, otherwise: str) -> str:
        """`otherwise` is how to mend the file instead."""
        if not self.setting or (self.setting in ("system", FLAG_ONLY) and key != "encoding"):
            return otherwise
        if self.setting == FLAG_ONLY:
            return f"give --{key} {value}, or {otherwise}"
        flag = f" (or give --{key})" * (self.setting == "leakage" and key in READING_FLAGS)
        return f"set `{key}: {value}` under `{self.setting}`{flag}, or {otherwise}"

    def undecodable(self, line: int | None = None) -> InputError:
        hint = self.advice("encoding", "NAME", "save the file as UTF-8")
        hint += "; Windows programs write `cp1252` or `utf-16`" if self.setting else ""
        return self.refusal(f"this is not {self.reading.encoding or 'UTF-8'} text", hint, line)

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
        if line and self.unit == "row":
            message, line = f"row {line}: {message}", None
        return InputError([*self._quoted(), Diagnostic(message, Place(self.name, line), hint)])

    def check(self) -> None:
        if self.problems:
            raise InputError(self._quoted())

    def _quoted(self) -> list[Diagnostic]:
        """The problems with their source lines, which are fetched only now so that clean files pay nothing."""
        wanted = {p.place.line for p in self.problems if p.place and p.place.line and p.place.source is None}
        if not wanted:
            return self.problems
        with self.open_text("replace") as stream:
            lines = {number: line for number, line in enumerate(islice(stream, max(wanted)), 1) if number in wanted}
        return [_quote(p, lines[p.place.line]) if p.place and p.place.line in lines else p for p in self.problems]


def _quote(problem: Diagnostic, line: str) -> Diagnostic:
    """Points at the first thing that the message names."""
    assert problem.place
    word = next((word for word in problem.message.split("`")[1::2] if word in line), "")
    place = replace(problem.place, column=line.find(word) + 1, width=len(word) or 1, source=line.rstrip("\n"))
    return replace(problem, place=place)


class AllText(dict[str, str]):
    """Column types under which no cell is in doubt."""

    def get(self, key: str, default: Any = None) -> str:
        return "text"
