"""This module reads rows from JSON Lines and JSON files."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from math import inf
from typing import Any

from pydantic_core import from_json

from oloproof_files.source import BLOCK_BYTES, TOO_LONG, DataFile, Rows
from oloproof_schema import limits
from oloproof_schema.canonical import decode, encode
from oloproof_schema.errors import Diagnostic, Place
from oloproof_schema.fields import could_nest_too_deep, levels, nests_too_deep

_ERROR_POSITION = re.compile(r"(.*) at line (\d+) column (\d+)")


def read_json_lines(file: DataFile, span: range | None = None) -> Iterator[Rows]:
    first = 1
    for block in file.whole_lines(BLOCK_BYTES, span):
        lines = (block.removeprefix(BOM_UTF8) if first == 1 else block).splitlines()
        if lines and len(lines[-1]) > limits.RECORD_BYTES:
            raise file.refusal(TOO_LONG, line=first + len(lines) - 1)
        rows = parse_lines(file, lines, first)
        first += len(lines)
        file.lines_read = first - 1
        if rows.values:
            yield rows


def parse_lines(file: DataFile, lines: list[bytes], first: int) -> Rows:
    try:
        rows = Rows(list(map(decode, lines)), range(first, first + len(lines)))
    except (ValueError, RecursionError):
        rows = _parse_each(file, lines, first)
    # Deep nesting needs a long line, so most blocks are spared the walk.
    if max(map(len, lines), default=0) > 2 * limits.NESTING:
        _check_nesting(file, rows.numbers, (lines[number - first] for number in rows.numbers), rows.values)
    return rows


def _parse_each(file: DataFile, lines: list[bytes], first: int) -> Rows:
    """Skips blank lines, takes the NaN that Python's `json` writes, and places each error."""
    values, numbers = [], []
    for number, line in enumerate(lines, first):
        if not line.strip():
            continue
        try:
            values.append(from_json(line))
        except ValueError as error:
            _report_syntax(file, line, number, error)
            continue
        numbers.append(number)
        if file.finite and _holds_infinity(values[-1]):
            file.report(number, "a number is infinite, which JSON cannot carry", "write null or a large number")
    return Rows(values, numbers)


def read_json(file: DataFile) -> Iterator[Rows]:
    data = b"".join(file.whole_lines(limits.RECORD_BYTES)).removeprefix(BOM_UTF8)
    try:
        document = from_json(data)
    except ValueError as error:
        _report_syntax(file, data, 1, error)
        return
    values = document.get("cases") if isinstance(document, dict) else document
    if not isinstance(values, list):
        raise file.refusal("expected a list of rows, or a mapping with the list under `cases`")
    size = max(1, len(values) * BLOCK_BYTES // len(data))
    for start in range(0, len(values), size):
        rows = Rows(values[start : start + size], range(start + 1, min(start + size, len(values)) + 1))
        lines = list(map(encode, rows.values))
        _check_nesting(file, rows.numbers, lines, rows.values)
        for number, line in zip(rows.numbers, lines, strict=False):
            if len(line) > limits.RECORD_BYTES:
                file.report(number, TOO_LONG)
        if file.finite and _holds_infinity(rows.values):
            raise file.refusal("a number is infinite, which JSON cannot carry", "write null or a large number")
        yield rows


def _report_syntax(file: DataFile, data: bytes, first: int, error: ValueError) -> None:
    text = data.decode("utf-8", "replace")
    if "\ufffd" in text or "\0" in text:
        raise file.undecodable(first)
    if file.suffix != ".json" and first == 1 and text.strip() in ("[", "{"):
        raise file.refusal("a JSON Lines file holds one whole row on each line", "name a JSON file `.json`", first)
    found = _ERROR_POSITION.match(str(error))
    cause, line, column = (found[1], int(found[2]), int(found[3])) if found else (str(error), 1, 1)
    hint = None
    if "recursion" in cause:
        cause = f"nesting is over the limit of {limits.NESTING}"
    elif "trailing characters" in cause and file.suffix == ".json":
        hint = "if each line is a row, name the file `.jsonl`"
    source = text.split("\n", line)[line - 1].rstrip("\r")
    file.add(Diagnostic(f"invalid JSON: {cause}", Place(file.name, first + line - 1, max(column, 1), 1, source), hint))


def _check_nesting(file: DataFile, numbers: Iterable[int], lines: Iterable[bytes], values: list[Any]) -> None:
    for number, line, value in zip(numbers, lines, values, strict=False):
        # Looking for a byte is many times as fast as counting it.
        is_flat = b"[" not in line and line.find(b"{", 1) < 0
        if not is_flat and could_nest_too_deep(line) and nests_too_deep(value):
            file.report(number, f"nesting is over the limit of {limits.NESTING}")


def _holds_infinity(value: Any) -> bool:
    return any(inf in level or -inf in level for level in levels(value))
