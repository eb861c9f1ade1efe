"""What the cells of a CSV column mean. A type belongs to a whole column, and doubt is an error, not a guess."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from oloproof_files.source import DataFile
from oloproof_schema.canonical import decode

Converter = Callable[[Sequence[str]], Sequence[Any]]

_BLANKS = frozenset(["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", "<NA>", "?", "-"])
_EXPONENT = r"(?:[eE](?:[-+]?\d{1,2}|-\d{3}|\+?[12]\d\d))"
_SHAPES = {
    "whole": r"[-+]?(?:0|[1-9]\d*)",
    "point": rf"[-+]?(?:(?:0|[1-9]\d*)(?:\.\d*)?|\.\d+){_EXPONENT}?",
    "boolean": r"(?i:true|false)",
    "either_comma": r"-?[1-9]\d{0,2},\d{3}",
    "decimal_comma": rf"-?(?:0|[1-9]\d*),\d+{_EXPONENT}?",
    "code": r"0\d+",
    "formatted": r"[-−(]?[$€£¥]\s?-?\d[\d,.]*\)?|[-−]?\d[\d,.\s']*[%$€£]|−\d[\d,.]*|\(\d[\d,.]*\)"
    r"|-?\d{1,3}(?:[,\s'\xa0\u202f]\d{3})+(?:[.,]\d+)?|-?\d{1,3}(?:\.\d{3})+,\d+|(?i:[-+]?inf(?:inity)?)"
    r"|#(?:DIV/0!|VALUE!|REF!|NUM!|NAME\?)",
}
_SHAPE = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in _SHAPES.items()), re.ASCII)
_COMMAS = {"either_comma", "decimal_comma"}
_MOSTLY = 0.9
"""A column with this share of numbers is one of numbers, and the rest are mistakes."""
_SURELY_TEXT = 1000


def json_numbers(cells: Sequence[str]) -> list[Any] | None:
    """The common case, in one call: every cell is a number as JSON writes it."""
    try:
        values = decode(f"[{','.join(cells)}]")
    except (ValueError, RecursionError):
        return None
    return values if len(values) == len(cells) and set(map(type, values)) <= {int, float} else None


def _number(cell: str) -> int | float:
    return int(cell) if cell.lstrip("+-").isdecimal() else float(cell.replace(",", "."))


def _each(cells: Sequence[str], convert: Callable[[str], Any]) -> list[Any]:
    return [None if cell in _BLANKS else convert(cell) for cell in map(str.strip, cells)]


def _numbers(cells: Sequence[str]) -> list[Any]:
    return json_numbers(cells) or _each(cells, _number)


def _booleans(cells: Sequence[str]) -> list[Any]:
    return _each(cells, lambda cell: cell.lower() == "true")


def _texts(cells: Sequence[str]) -> Sequence[str]:
    return cells


@dataclass
class Column:
    name: str
    declared: str | None
    counts: Counter[str] = field(default_factory=Counter)
    first: dict[str, tuple[int, str]] = field(default_factory=dict)
    """The first line and cell of each shape."""

    def survey(self, cells: Sequence[str], numbers: Sequence[int]) -> None:
        if self.declared == "text" or (self.counts["text"] > _SURELY_TEXT and self.is_text()):
            return
        if (values := json_numbers(cells)) is not None:
            types = list(map(type, values))
            row = types.index(float) if float in types else 0
            self._note("point" if float in types else "whole", numbers[row], cells[row], len(cells))
            return
        for number, cell in zip(numbers, map(str.strip, cells), strict=True):
            if cell not in _BLANKS:
                found = _SHAPE.fullmatch(cell) if len(cell) < 100 else None
                self._note(str(found.lastgroup) if found else "text", number, cell, 1)

    def _note(self, shape: str, number: int, cell: str, count: int) -> None:
        self.counts[shape] += count
        self.first.setdefault(shape, (number, cell))

    def is_text(self) -> bool:
        words = self.counts["text"] + self.counts["boolean"]
        return not self.declared and ("code" in self.counts or words > (1 - _MOSTLY) * self.counts.total())

    def converter(self, file: DataFile, decimal_commas: bool) -> Converter:
        if self.counts.keys() == {"boolean"} and not self.declared:
            return _booleans
        if self.declared == "text" or self.is_text():
            return _texts
        # Beside decimal commas, 1.234 may be a thousand or so.
        if odd := self.counts.keys() - {"whole", "code", *(_COMMAS if decimal_commas else {"point"})}:
            line, cell = min(self.first[shape] for shape in odd)
            file.report(
                line,
                f"`{cell[:60]}` in column `{self.name}` is not a plain number",
                f"write numbers as {'1234,5' if decimal_commas else '1234.5'}, "
                f"or keep the column as text with `types: {{{self.name}: text}}` in `dataset`",
            )
        return _numbers


def converters(file: DataFile, columns: list[Column], delimiter: str) -> list[Converter]:
    """Reports the cells that have no one reading."""
    numeric = [column for column in columns if not column.is_text()]
    decimal_commas = delimiter != "," and any("decimal_comma" in column.counts for column in numeric)
    return [column.converter(file, decimal_commas) for column in columns]
