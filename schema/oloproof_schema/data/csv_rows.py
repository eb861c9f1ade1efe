"""Rows from CSV and TSV files. Types belong to columns, so a first pass finds them and a second converts."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

from oloproof_schema import limits
from oloproof_schema.canonical import decode
from oloproof_schema.data.source import BLOCK_BYTES, DataFile, Rows

_DELIMITERS = ",;\t|"
_BLANKS = frozenset(["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", "<NA>", "?", "-"])
_SHAPES = {
    "number": r"[-+]?(?:(?:0|[1-9]\d*)(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d{1,2})?",
    "extreme": r"[-+]?\d\.?\d*[eE](?:-\d{3}|\+?[12]\d\d)",
    "boolean": r"(?i:true|false)",
    "either_comma": r"-?[1-9]\d{0,2},\d{3}",
    "decimal_comma": r"-?(?:0|[1-9]\d*),\d+(?:[eE][-+]?\d{1,2})?",
    "code": r"0\d+",
    "formatted": r"[-−(]?[$€£¥]\s?-?\d[\d,.]*\)?|[-−]?\d[\d,.\s']*\s?[%$€£]|−\d[\d,.]*|\(\d[\d,.]*\)"
    r"|-?\d{1,3}(?:[,\s']\d{3})+(?:[.,]\d+)?|-?\d{1,3}(?:\.\d{3})+,\d+|(?i:[-+]?inf(?:inity)?)"
    r"|#(?:DIV/0!|VALUE!|REF!|NUM!|NAME\?)",
}
_SHAPE = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in _SHAPES.items()), re.ASCII)


def _json_numbers(cells: Sequence[str]) -> list[Any] | None:
    """The common case, in one call: every cell is a number as JSON writes it."""
    try:
        values = decode(f"[{','.join(cells)}]")
    except (ValueError, RecursionError):
        return None
    return values if len(values) == len(cells) and set(map(type, values)) <= {int, float} else None


def _number(cell: str) -> int | float:
    return int(cell) if cell.lstrip("+-").isdecimal() else float(cell.replace(",", "."))


@dataclass
class _Column:
    name: str
    declared: str | None
    first: dict[str, tuple[int, str]] = field(default_factory=dict)
    """The first line and cell of each shape."""

    def survey(self, cells: Sequence[str], numbers: Sequence[int]) -> None:
        if self.declared == "text" or "text" in self.first:
            return
        if _json_numbers(cells) is not None:
            self.first.setdefault("number", (numbers[0], cells[0]))
            return
        for number, cell in zip(numbers, map(str.strip, cells), strict=True):
            if cell not in _BLANKS:
                found = _SHAPE.fullmatch(cell) if len(cell) < 100 else None
                shape = str(found.lastgroup) if found else "text"
                self.first.setdefault("number" if shape == "extreme" else shape, (number, cell))
                if shape == "text":
                    return

    def converter(self, file: DataFile) -> Callable[[Sequence[str]], Sequence[Any]]:
        shapes = self.first.keys() - ({"code"} if self.declared == "number" else set())
        if "decimal_comma" in shapes:
            shapes -= {"either_comma"}
        if shapes == {"boolean"} and not self.declared:
            return lambda cells: _each(cells, lambda cell: cell.lower() == "true")
        if self.declared != "text" and shapes <= {"number", "decimal_comma"}:
            return lambda cells: _json_numbers(cells) or _each(cells, _number)
        if self.declared == "number" or (shapes and not shapes & {"text", "code", "boolean"}):
            line, cell = min(self.first[shape] for shape in shapes - {"number", "decimal_comma"})
            file.report(
                line,
                f"`{cell[:60]}` in column `{self.name}` is not a plain number",
                f"write numbers as 1234.5, or keep the column as text with `types: {{{self.name}: text}}` in `dataset`",
            )
        return lambda cells: cells


def _each(cells: Sequence[str], convert: Callable[[str], Any]) -> list[Any]:
    return [None if cell in _BLANKS else convert(cell) for cell in map(str.strip, cells)]


def read_csv(file: DataFile) -> Iterator[Rows]:
    columns: list[_Column] = []
    for header, block in _blocks(file):
        columns = columns or [_Column(name, file.types.get(name)) for name in header]
        for column, cells in zip(columns, zip(*block.values, strict=True), strict=True):
            column.survey(cells, block.numbers)
    converters = [column.converter(file) for column in columns]
    file.check()
    for header, block in _blocks(file):
        # A column without a name is the index that pandas and R write, or a spreadsheet's empty margin.
        values = {
            name: convert(cells)
            for name, convert, cells in zip(header, converters, zip(*block.values, strict=True), strict=True)
            if name
        }
        yield Rows([dict(zip(values, row, strict=True)) for row in zip(*values.values(), strict=True)], block.numbers)


def _blocks(file: DataFile) -> Iterator[tuple[list[str], Rows]]:
    records = _records(file)
    line, header = next(records, (1, []))
    header = [name.strip() for name in header]
    if repeated := [name for index, name in enumerate(header) if name and name in header[:index]]:
        raise file.refusal(f"two columns are named `{repeated[0]}`", "the first row must name each column once", line)
    width, size = len(header), 1
    while batch := list(islice(records, size)):
        block = Rows([], numbers := list[int]())
        for number, cells in batch:
            if len(cells) > width and not "".join(cells[width:]).strip():
                del cells[width:]
            if len(cells) != width:
                file.report(
                    number,
                    f"this row has {len(cells)} cells, but the header on line {line} has {width}",
                    "quote cells that hold the delimiter, and remove any title or note outside the table",
                )
            elif cells == header:
                file.report(number, "the header is repeated here", "remove it")
            else:
                block.values.append(cells)
                numbers.append(number)
        size = max(1, min(size * 64, BLOCK_BYTES // (sum(map(len, batch[-1][1])) + 8 * width), 16_384))
        if block.values:
            yield header, block


def _records(file: DataFile) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not blank, with the line on which it starts."""
    csv.field_size_limit(limits.RECORD_BYTES)
    with io.TextIOWrapper(file.open(), encoding="utf-8-sig") as stream:
        lines = iter(lambda: stream.readline(limits.RECORD_BYTES + 1), "")
        skipped, header = next(((index, line) for index, line in enumerate(lines) if line.strip()), (0, ""))
        if "\0" in header:
            raise file.refusal("this is not UTF-8 text", "save the file as UTF-8")
        if announced := re.fullmatch(r"sep=(.)\n", header):
            delimiter, skipped, header = announced[1], skipped + 1, next(lines, "")
        else:
            delimiter = max(_DELIMITERS, key=re.sub(r'"[^"]*"', "", header).count)
        if file.suffix == ".tsv" and "\t" in header:
            delimiter = "\t"
        reader = csv.reader(
            chain([header], lines), delimiter=delimiter, strict=True, skipinitialspace=f"{delimiter} " in header
        )
        start = skipped + 1
        try:
            for cells in reader:
                if any(cells) and (cells[0].strip() or "".join(cells).strip()):
                    yield start, cells
                start = skipped + reader.line_num + 1
        except csv.Error as error:
            if "field limit" in str(error):
                message = f"a record is over the limit of {limits.RECORD_BYTES // 10**6} MB"
                raise file.refusal(message, line=start) from None
            hint = 'close every quote, and write a quote inside a cell as ""'
            raise file.refusal(f"invalid CSV: {error}", hint, start) from None
