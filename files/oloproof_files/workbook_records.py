"""This module gives a sheet of an Excel workbook as the records that a CSV file would hold."""

import re
import warnings
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import datetime, time
from typing import Any
from zipfile import BadZipFile

from oloproof_files.csv_records import Record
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
            for number, (cells, written) in enumerate(zip(results, formulas, strict=True), 1):
                for cell, formula in zip(cells, written, strict=True):
                    if formula.data_type == "f" and cell.value is None and cell.data_type != "str":
                        hint = "open the workbook in a spreadsheet program, and save it"
                        file.report(number, f"the formula in {formula.coordinate} has no saved result", hint)
                if "".join(texts := list(map(_text, cells))).strip():
                    yield number, texts
        except (BadZipFile, KeyError, ValueError, SyntaxError) as error:
            raise file.refusal(f"invalid workbook: {error}", "save it as .xlsx, without a password") from None


def _rows(sheet: Any) -> Iterator[Any]:
    # Some programs write a size that leaves rows out.
    sheet.reset_dimensions()
    yield from sheet.iter_rows()


def _sheet_name(file: DataFile, book: Any) -> str:
    names: list[str] = [
        sheet.title for sheet in book.worksheets if any(cell.value is not None for row in _rows(sheet) for cell in row)
    ]
    if wanted := file.reading.sheet:
        if wanted not in book.sheetnames:
            raise file.refusal(f"there is no sheet `{wanted}`", f"its sheets are {listed(book.sheetnames)}")
        return wanted
    if len(names) > 1:
        hint = file.advice("sheet", names[0], "keep one sheet")
        raise file.refusal(f"this workbook has the sheets {listed(names)}", hint)
    return names[0] if names else str(book.sheetnames[0])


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
