"""This module splits a CSV or TSV file into records."""

import csv
import re
from collections.abc import Iterator
from itertools import chain, islice

from oloproof_files.header import names_a_column, opening
from oloproof_files.source import BLOCK_BYTES, TOO_LONG, DataFile
from oloproof_schema import limits

Record = tuple[int, list[str]]
"""Its cells, after the line on which it starts."""

_DELIMITERS = ",;\t|"
_STRAY_QUOTE = re.compile(r'(?:^|\t)"(?:[^"\t\n]|"")*+(?!"(?:\t|$))')


def csv_records(file: DataFile) -> tuple[str, Iterator[Record]]:
    """The delimiter, and each row that is not blank."""
    csv.field_size_limit(limits.RECORD_BYTES)
    lines = _lines(file)
    skipped, first = next(((index, line) for index, line in enumerate(lines) if line.strip()), (0, ""))
    if "\0" in first:
        raise file.undecodable()
    start = [first.removeprefix("\ufeff"), *opening(lines, len)]
    if announced := re.fullmatch(r"sep=(.)\n", start[0]):
        delimiter, skipped, start = announced[1], skipped + 1, start[1:]
    else:
        delimiter = (
            "\t"
            if file.suffix == ".tsv" and "\t" in "".join(start)
            else _delimiter(file, [line[:BLOCK_BYTES] for line in start])
        )
    header = max(start[:5], key=lambda line: re.sub(r'"[^"]*"', "", line).count(delimiter), default="")
    reader = csv.reader(
        chain(start, lines),
        delimiter=delimiter,
        strict=True,
        skipinitialspace=f"{delimiter} "
        in next((line for line in start if names_a_column(file, line.split(delimiter))), header),
        quoting=csv.QUOTE_NONE if delimiter == "\t" and _is_unquoted(file) else csv.QUOTE_MINIMAL,
    )

    def records() -> Iterator[Record]:
        line = skipped + 1
        try:
            for cells in reader:
                if any(cells) and (cells[0].strip() or "".join(cells).strip()):
                    yield line, cells
                line = skipped + reader.line_num + 1
        except csv.Error as error:
            if "field limit" in str(error):
                raise file.refusal(TOO_LONG, line=line) from None
            hint = 'close every quote, and write a quote inside a cell as ""'
            raise file.refusal(f"invalid CSV: {error}", hint, line) from None

    return delimiter, records()


def _lines(file: DataFile) -> Iterator[str]:
    with file.open_text() as stream:
        yield from iter(lambda: stream.readline(limits.RECORD_BYTES + 1), "")


def _delimiter(file: DataFile, lines: list[str]) -> str:
    """That of the first line that names a column, or else is split like the line after it."""
    own = [max(_DELIMITERS, key=re.sub(r'"[^"]*"', "", line).count) for line in lines]
    pairs = [list(islice(filter(None, csv.reader(lines[at:], delimiter=mark)), 2)) for at, mark in enumerate(own)]
    splits = [(mark, rows) for mark, rows in zip(own, pairs, strict=True) if rows]
    named = (mark for mark, rows in splits if names_a_column(file, rows[0]))
    alike = (mark for mark, rows in splits if len(rows[0]) == len(rows[-1]) > 1)
    return next(chain(named, alike), own[0])


def _is_unquoted(file: DataFile) -> bool:
    """Many programs write TSV with no quoting. Then each line is a whole row, and a quote may open and never close."""
    tabs, has_stray = 0, False
    for line in _lines(file):
        if (count := line.count("\t")) != tabs and line.strip():
            if tabs or has_stray:
                return False
            tabs = count
        has_stray = has_stray or ('"' in line and bool(_STRAY_QUOTE.search(line)))
    return has_stray and tabs > 0
