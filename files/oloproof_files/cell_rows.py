"""This module reads rows from CSV files and workbooks. A first pass finds each column's type, and a second converts."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

from oloproof_files.cell_types import Column, Converter, converters, plain_numbers
from oloproof_files.csv_records import csv_records
from oloproof_files.header import header_at, opening
from oloproof_files.source import BLOCK_BYTES, DataFile, Rows, TableRows
from oloproof_schema.canonical import decode

_MOST_KEPT_BYTES = 100_000_000
"""Up to here, the second pass does not parse the file again."""


class CellTable:
    """One pass over the cells of a file, as they are written."""

    def __init__(self, file: DataFile) -> None:
        self.file = file
        if file.suffix == ".xlsx":
            from oloproof_files.workbook_records import workbook_records

            self.delimiter, records = "", workbook_records(file)
        else:
            self.delimiter, records = csv_records(file)
        first = opening(records, lambda record: sum(map(len, record[1])))
        at = header_at(file, [cells for _, cells in first])
        self._line, self._written = first[at] if first else (1, [])
        self.top = first[: at + 1]
        """The header, and any title above it."""
        self._records = chain(first[at + 1 :], records)
        # `Label` stands for the `label` that a spec asks for, unless that is there too.
        names = [cell.strip() for cell in self._written]
        wanted = {name.casefold(): name for name in (*file.types, *file.columns) if name not in names}
        self.header = [wanted.get(name.casefold(), name) for name in names]
        if repeated := [name for name, count in Counter(self.header).items() if name and count > 1]:
            raise file.refusal(f"two columns are named `{repeated[0]}`", "name each column once", self._line)

    def __iter__(self) -> Iterator[Rows]:
        file, width, size = self.file, len(self.header), 16
        while batch := list(islice(self._records, size)):
            block = Rows([], numbers := list[int]())
            for number, cells in batch:
                if len(cells) > width and not "".join(cells[width:]).strip():
                    del cells[width:]
                elif len(cells) < width and file.suffix == ".xlsx":
                    cells += [""] * (width - len(cells))
                if len(cells) != width:
                    file.report(
                        number,
                        f"this row has {len(cells)} cells, but the header on {file.unit} {self._line} has {width}",
                        "quote cells that hold the delimiter, and remove any note outside the table",
                    )
                elif cells == self._written:
                    file.report(number, "the header is repeated here", "remove it")
                else:
                    block.values.append(cells)
                    numbers.append(number)
            # Each column of a block costs a few calls, so wide rows still come some dozens at a time.
            room = BLOCK_BYTES * (8 if file.as_arrays else 1)
            size = max(1, room // (sum(map(len, batch[-1][1])) + 8 * width), min(width // 4, 64))
            if block.values:
                yield block

    def columns(self) -> Iterator[tuple[dict[str, Sequence[str]], Sequence[int]]]:
        """A column without a name is the index that pandas and R write, or a spreadsheet's empty margin."""
        for block in self:
            cells = zip(self.header, zip(*block.values, strict=True), strict=True)
            yield {name: column for name, column in cells if name}, block.numbers


class _CellRows(TableRows):
    def __init__(self, values: Mapping[str, Sequence[Any]], numbers: Sequence[int], types: dict[str, Column]) -> None:
        super().__init__(values, numbers)
        self._types = types

    def blanks(self, name: str) -> set[str]:
        return self._types[name].blanks


_Block = tuple[DataFile, Mapping[str, Sequence[str] | str], Sequence[int]]
"""A column of plain numbers may be one text, which takes far less room."""


def read_cells(files: list[DataFile]) -> Iterator[tuple[DataFile, Rows]]:
    """A column has one type in all the files."""
    types: dict[str, Column] = {}
    kept: list[_Block] = []
    size, delimiter = 0, ","
    for file in files:
        with file.explaining():
            delimiter = (table := CellTable(file)).delimiter
            types |= {name: Column(name, file) for name in table.header if name and name not in types}
            for columns, numbers in table.columns():
                packed = {name: types[name].survey(file, cells, numbers) or cells for name, cells in columns.items()}
                if size < _MOST_KEPT_BYTES:
                    size += sum(map(_size, packed.values()))
                    kept.append((file, packed, numbers))
    convert = converters(types, delimiter)
    for file in files:
        file.check()
    for file, block, numbers in kept if size < _MOST_KEPT_BYTES else _again(files, kept):
        values = {name: _converted(convert[name], cells) for name, cells in block.items()}
        yield file, _CellRows(values, numbers, types)


def _size(cells: Sequence[str] | str) -> int:
    return len(cells) if isinstance(cells, str) else sum(map(len, cells)) + 60 * len(cells)


def _converted(convert: Converter, cells: Sequence[str] | str) -> Sequence[Any]:
    if not isinstance(cells, str):
        return convert(cells)
    return decode(f"[{cells}]") if convert is plain_numbers else convert(cells.split(","))


def _again(files: list[DataFile], kept: list[_Block]) -> Iterator[_Block]:
    kept.clear()
    for file in files:
        with file.explaining():
            yield from ((file, *block) for block in CellTable(file).columns())
