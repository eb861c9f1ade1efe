"""This module gives a sheet of an Excel workbook as the records that a CSV file would hold."""

import re
import warnings
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import datetime, time
from itertools import islice
from typing import Any
from zipfile import BadZipFile

from oloproof_files.csv_records import Record
from oloproof_files.header import MOST_TITLE_ROWS, names_a_column
from oloproof_files.source import DataFile
from oloproof_schema.errors import listed


def workbook_records(file: DataFile) -> Iterator[Record]:
    try:
        from openpyxl import load_workbook
    except ImportError:
        raise file.refusal("reading a workbook needs openpyxl", "install it, or Oloproof's `excel` extra") from None
    with ExitStack() as opened:
        try:
            # openpyxl warns of each kind of formatting that it leaves out.
            with warnings.catch_warnings(action="ignore"):
                books = [
                    load_workbook(opened.enter_context(file.open()), read_only=True, data_only=results)
                    for results in (True, False)
                ]
                name = _sheet_name(file, books[0])
            results, formulas = (_rows(book[name]) for book in books)
            merged, above = _merged_with_above(books[0][name]), list[str]()
            for number, (cells, written) in enumerate(zip(results, formulas, strict=True), 1):
                for cell, formula in zip(cells, written, strict=True):
                    if formula.data_type == "f" and cell.value is None and cell.data_type != "str":
                        hint = "open the workbook in a spreadsheet program, and save it"
                        file.report(number, f"the formula in {formula.coordinate} has no saved result", hint)
                texts = list(map(_text, cells))
                for column in (column for column in merged.get(number, ()) if column < len(above)):
                    texts += [""] * (column + 1 - len(texts))
                    texts[column] = above[column]
                if "".join(above := texts).strip():
                    yield number, list(texts)
        except (BadZipFile, KeyError, ValueError, SyntaxError) as error:
            raise file.refusal(f"invalid workbook: {error}", "save it as .xlsx, without a password") from None


def _rows(sheet: Any) -> Iterator[Any]:
    # Some programs write a size that leaves rows out.
    sheet.reset_dimensions()
    yield from sheet.iter_rows()


def _merged_with_above(sheet: Any) -> dict[int, list[int]]:
    """Each row's columns that show the cell above. openpyxl knows them only if it holds the whole sheet in memory."""
    from openpyxl.utils import range_boundaries

    merged: dict[int, list[int]] = {}
    with sheet._get_source() as source:
        ranges = re.findall(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"', source.read())
    for left, top, right, bottom in (map(int, range_boundaries(each.decode())) for each in ranges):  # type: ignore[arg-type]
        # A block that is also several columns wide is a title.
        for row in range(top + 1, bottom + 1) if left == right else ():
            merged.setdefault(row, []).append(left - 1)
    return merged


def _sheet_name(file: DataFile, book: Any) -> str:
    names: list[str] = [
        sheet.title for sheet in book.worksheets if any(cell.value is not None for row in _rows(sheet) for cell in row)
    ]
    if wanted := file.reading.sheet:
        if wanted not in book.sheetnames:
            raise file.refusal(f"there is no sheet `{wanted}`", f"its sheets are {listed(book.sheetnames)}")
        return wanted
    if len(tables := [name for name in names if _has_a_wanted_column(file, book[name])]) == 1:
        return tables[0]
    if len(names) > 1:
        hint = file.advice("sheet", (tables or names)[0], "keep one sheet")
        raise file.refusal(f"this workbook has the sheets {listed(names)}", hint)
    return names[0] if names else str(book.sheetnames[0])


def _has_a_wanted_column(file: DataFile, sheet: Any) -> bool:
    return any(names_a_column(file, list(map(_text, row))) for row in islice(_rows(sheet), MOST_TITLE_ROWS))


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime):
        return (
            value.date().isoformat()
            if value.time() == time() and "h" not in cell.number_format.lower()
            else value.isoformat(" ")
        )
    if type(value) is int and re.fullmatch("00+", cell.number_format):
        return str(value).zfill(len(cell.number_format))
    return "" if value is None else str(value)
