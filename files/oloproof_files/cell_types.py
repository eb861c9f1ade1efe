"""This module works out what the cells of a column mean.

A type belongs to a whole column, and doubt is an error, not a guess.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from oloproof_files.cell_numbers import TEXT, WHOLE, Shape, number_of, shape_of
from oloproof_files.source import DataFile
from oloproof_schema.canonical import decode

Converter = Callable[[Sequence[str]], Sequence[Any]]

BLANKS = frozenset(["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", "<NA>", "?", "-"])
_MOSTLY = 0.9
"""A column with this share of numbers is one of numbers, and the rest are mistakes."""
_STAND_INS = 3
"""So few words, repeated among numbers, are likely to stand for no value."""
_SURELY = 1000
_LONGEST_NUMBER = 100
_POINT, _EITHER = Shape("number", "."), Shape("number", ".,")
_NO_GROUPING = re.compile(r"\.(?!\d{3}(?:,|$))|(?:^|,) *-?(?:0|\d{4,})\.")
_MEASURED = re.compile(r"\.0|\.\d{4}|[-eE]")
"""What no version or section number has."""


def json_numbers(joined: str, count: int) -> list[Any] | None:
    """The common case, in one call: every cell is a number as JSON writes it."""
    try:
        values = decode(f"[{joined}]")
    except (ValueError, RecursionError):
        return None
    return values if len(values) == count and set(map(type, values)) <= {int, float} else None


def plain_numbers(cells: Sequence[str]) -> Sequence[Any]:
    return json_numbers(",".join(cells), len(cells)) or _each(partial(number_of, mark="."), BLANKS, cells)


def _each(convert: Callable[[str], Any], blanks: frozenset[str], cells: Sequence[str]) -> list[Any]:
    return [None if cell in blanks else convert(cell) for cell in map(str.strip, cells)]


def _texts(cells: Sequence[str]) -> Sequence[str]:
    return cells


class Column:
    def __init__(self, name: str, file: DataFile) -> None:
        self._name, self._file, self._declared = name, file, file.types.get(name)
        self._no_value = BLANKS | set(file.reading.blanks)
        self._counts: Counter[Shape] = Counter()
        self._first: dict[Shape | str, tuple[DataFile, int, str]] = {}
        """Where each shape, and each blank, first stands."""
        self._words: set[str] = set()
        self._sections: set[str] | None = set()
        """The cells, for as long as they could all be such codes as 3.10."""
        self.blanks: set[str] = set()

    def survey(self, file: DataFile, cells: Sequence[str], numbers: Sequence[int]) -> str | None:
        """Gives the cells joined by commas, if they are all plain numbers."""
        if self._declared == "text" or (self._counts[TEXT] > _SURELY and self._is_text()):
            return None
        joined = ",".join(cells)
        if self._sections is not None and "." in joined:
            self._sections.update(cells)
            self._sections = None if len(self._sections) > _SURELY or _MEASURED.search(joined) else self._sections
        if json_numbers(joined, len(cells)) is not None:
            shape = WHOLE if "." not in joined else _POINT if _NO_GROUPING.search(joined) else _EITHER
            row = 0 if shape in self._first else next((n for n, c in enumerate(cells) if shape_of(c) == shape), 0)
            self._note(shape, (file, numbers[row], cells[row]), len(cells))
            return joined
        for number, cell in zip(numbers, map(str.strip, cells), strict=True):
            if cell in self._no_value:
                self.blanks.add(cell)
                self._first.setdefault(cell, (file, number, cell))
                continue
            shape = shape_of(cell) if len(cell) < _LONGEST_NUMBER else TEXT
            self._note(shape, (file, number, cell), 1)
            if shape is TEXT and len(self._words) <= _STAND_INS:
                self._words.add(cell)
        return None

    def _note(self, shape: Shape, place: tuple[DataFile, int, str], count: int) -> None:
        self._counts[shape] += count
        self._first.setdefault(shape, place)

    def _count(self, *kinds: str) -> int:
        return sum(count for shape, count in self._counts.items() if shape.kind in kinds)

    def _is_text(self) -> bool:
        if self._declared:
            return self._declared == "text"
        sections = self._sections or ()
        if self._count("code") or any("." in cell and cell + "0" in sections for cell in sections):
            return True
        words, numbers = self._count("word", "boolean"), self._count("number")
        if not numbers:
            return bool(words or self._counts.total() or "None" in self.blanks)
        are_few = len(self._words) <= _STAND_INS and not any(word[0].isdigit() for word in self._words)
        is_repeated = self._counts[TEXT] >= 2 * len(self._words) > 0 and (
            numbers >= words or self._counts[_POINT] >= 20
        )
        stand_in = are_few and (is_repeated or self._counts[_POINT] >= 3 * words)
        return words > (1 - _MOSTLY) * (words + numbers) and not stand_in

    @property
    def marks(self) -> set[str]:
        """The decimal marks that its cells prove."""
        shapes = () if self._is_text() else (+self._counts).keys()
        return {shape.marks for shape in shapes if len(shape.marks) == 1 and not shape.is_doubtful}

    def converter(self, delimiter: str = ",", others: frozenset[str] = frozenset()) -> Converter:
        """Reports a cell that has no one reading. `others` are the decimal marks that the file's columns prove."""
        if not self._declared and 0 < self._count("boolean") == self._counts.total():
            return partial(_each, lambda cell: cell.lower() == "true", self._no_value)
        if self._is_text():
            self.blanks = set()
            return _texts
        mark = self._mark(delimiter, others)
        doubts = {key: doubt for key in self._first if (doubt := self._doubt(key, mark))}
        for key in sorted(doubts, key=lambda key: self._first[key][1])[:1]:
            file, number, cell = self._first[key]
            file.report(number, f"`{cell[:60]}` in column `{self._name}` {doubts[key][0]}", doubts[key][1])
        if mark == "," or self._file.reading.blanks:
            return partial(_each, partial(number_of, mark=mark or "."), self._no_value)
        return plain_numbers

    def _mark(self, delimiter: str, others: frozenset[str]) -> str | None:
        if self._file.reading.decimal:
            return self._file.reading.decimal
        if self.marks:
            # Among commas or decimal points, "1,2" may be a list, unless other cells group their thousands.
            is_list = (delimiter == "," or "." in others) and not any(
                shape.marks == "," and (shape.unit or "." in self._first[shape][2]) for shape in +self._counts
            )
            return "." if "." in self.marks else None if is_list else ","
        has_comma = any("," in self._first[shape][2] for shape in +self._counts)
        if has_comma:
            return "," if others == {","} and delimiter != "," else None
        return None if (delimiter == ";" and others != {"."}) or (delimiter not in "," and "," in others) else "."

    def _doubt(self, shape: Shape | str, mark: str | None) -> tuple[str, str] | None:
        file, cell = self._file, self._first[shape][2][:60]
        as_text = file.advice("types", f"{{{self._name}: text}}", "mend the cell")
        as_blank = f"if it means no value, {file.advice('blanks', f'[{cell}]', 'leave the cell empty')}; else {as_text}"
        if isinstance(shape, str):
            is_option = shape == "None" and shape not in file.reading.blanks and not self._declared
            is_whole = not any(each.marks for each in +self._counts)
            return ("may be an answer, or no value", as_blank) if is_option and is_whole else None
        if shape.kind == "infinite":
            return ("is infinite, which JSON cannot carry", as_text) if file.finite and not file.as_arrays else None
        if shape.kind not in ("number", "code"):
            return "is not a number, as most of the column is", as_blank
        if shape.marks and (mark is None or mark not in shape.marks):
            hint = file.advice("decimal", '"." or ","', "write numbers as 1234.5")
            return (
                ("has two readings", hint)
                if mark is None
                else (f"is no number with `{mark}` as its decimal mark", as_text)
            )
        units = {each.unit for each in +self._counts if each.kind == "number"}
        if not self._declared and ((shape.unit and len(units) > 1) or (shape.is_doubtful and shape.marks != mark)):
            hint = file.advice("types", f"{{{self._name}: number}}", "write plain numbers")
            return "is not a plain number", f"{hint}; 12% is read as 0.12, and a currency sign is dropped"
        return None


def converters(columns: dict[str, Column], delimiter: str) -> dict[str, Converter]:
    marks = frozenset(mark for column in columns.values() for mark in column.marks)
    return {name: column.converter(delimiter, marks) for name, column in columns.items()}
