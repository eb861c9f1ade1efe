"""Rows from CSV and TSV files. A first pass finds each column's type, and a second converts."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice

from oloproof_files.csv_types import Column, converters
from oloproof_files.source import BLOCK_BYTES, DataFile, Rows, TableRows
from oloproof_schema import limits

_DELIMITERS = ",;\t|"


@dataclass
class Layout:
    """Filled in as a pass begins."""

    delimiter: str = ","
    header: list[str] = field(default_factory=list)


def read_csv(file: DataFile) -> Iterator[Rows]:
    layout = Layout()
    columns: list[Column] = []
    for block in cell_blocks(file, layout):
        columns = columns or [Column(name, file.types.get(name) if name else "text") for name in layout.header]
        for column, cells in zip(columns, zip(*block.values, strict=True), strict=True):
            column.survey(cells, block.numbers)
    conversions = converters(file, columns, layout.delimiter)
    file.check()
    for block in cell_blocks(file, layout):
        # A column without a name is the index that pandas and R write, or a spreadsheet's empty margin.
        values = {
            name: convert(cells)
            for name, convert, cells in zip(layout.header, conversions, zip(*block.values, strict=True), strict=True)
            if name
        }
        yield TableRows(values, block.numbers)


def _column_names(file: DataFile, cells: list[str]) -> list[str]:
    """`Label` stands for the `label` that a spec asks for, unless that is there too."""
    names = [cell.strip() for cell in cells]
    wanted = {name.casefold(): name for name in (*file.types, *file.columns) if name not in names}
    return [wanted.get(name.casefold(), name) for name in names]


def cell_blocks(file: DataFile, layout: Layout) -> Iterator[Rows]:
    records = _records(file, layout)
    line, written = next(records, (1, []))
    layout.header = header = _column_names(file, written)
    if repeated := [name for name, count in Counter(header).items() if name and count > 1]:
        raise file.refusal(f"two columns are named `{repeated[0]}`", "the first row must name each column once", line)
    width, size = len(header), 16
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
            elif cells == written:
                file.report(number, "the header is repeated here", "remove it")
            else:
                block.values.append(cells)
                numbers.append(number)
        # Each column of a block costs a few calls, so wide rows still come some dozens at a time.
        size = max(1, BLOCK_BYTES // (sum(map(len, batch[-1][1])) + 8 * width), min(width // 4, 64))
        if block.values:
            yield block


def _records(file: DataFile, layout: Layout) -> Iterator[tuple[int, list[str]]]:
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
        layout.delimiter = delimiter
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
