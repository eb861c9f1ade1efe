"""This module reads a number as a person or a spreadsheet writes it."""

import re
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

_EXPONENT = r"(?:[eE](?:[-+]?\d{1,2}|-\d{3}|\+?[12]\d\d))?"
_SPACES = "'’\xa0\u202f\u2009 "
_PARTS = re.compile(
    r"(?P<open>\()?(?P<sign>[-−+])?(?:(?P<before>[$€£¥₹])\s?(?P<late>-)?)?"
    rf"(?P<digits>(?:[\d.,]|(?<=\d)[{_SPACES}](?=\d))+{_EXPONENT})(?:[{_SPACES[2:]}]?(?P<after>[%$€£¥₹]))?(?(open)\))",
    re.ASCII,
)
_UNDER = {
    mark: re.compile(
        rf"(?:(?:0|[1-9]\d*|[1-9]\d{{0,2}}(?:[{other}{_SPACES}]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+){_EXPONENT}",
        re.ASCII,
    )
    for mark, other in (".,", ",.")
}
_NARROW = {code: code - 0xFEE0 for code in range(0xFF0B, 0xFF1A)}
"""The full-width digits and signs of East Asian keyboards."""
_CODE = re.compile(r"0\d+|\+\d{7,}", re.ASCII)
_INFINITY = re.compile(r"[-+]?inf(?:inity)?", re.IGNORECASE)
_SPREADSHEET_ERROR = re.compile(r"#(?:DIV/0!|VALUE!|REF!|NUM!|NAME\?)")


class Shape(NamedTuple):
    kind: str
    """`number`, `boolean`, `code`, `infinite`, `error` or `word`."""
    marks: str = ""
    """The decimal marks under which it is a number. With both, they give different numbers; with none, the same."""
    unit: str = ""
    is_doubtful: bool = False
    """It may as well be no number: 555 123 456, 10.100.200.250 or (12)."""


WHOLE = Shape("number")
TEXT = Shape("word")


@lru_cache(maxsize=4096)
def shape_of(cell: str) -> Shape:
    cell = cell.translate(_NARROW)
    if _CODE.fullmatch(cell):
        return Shape("code")
    if not (parts := _PARTS.fullmatch(cell)):
        if cell.lower() in ("true", "false"):
            return Shape("boolean")
        return (
            Shape("infinite")
            if _INFINITY.fullmatch(cell)
            else Shape("error")
            if _SPREADSHEET_ERROR.fullmatch(cell)
            else TEXT
        )
    digits, unit = parts["digits"], parts["before"] or parts["after"] or ""
    if not (marks := "".join(mark for mark, pattern in _UNDER.items() if pattern.fullmatch(digits))):
        return TEXT
    if "." not in digits and "," not in digits:
        marks = ""
    elif len(marks) == 2 and parts["before"] in ("$", "£"):
        marks = "."
    is_grouped = (" " in digits and not marks) or (digits.count(".") > 1 and "," not in digits)
    return Shape("number", marks, unit, not unit and (is_grouped or bool(parts["open"])))


def number_of(cell: str, mark: str) -> int | float:
    if not (parts := _PARTS.fullmatch(cell if cell.isascii() else cell.translate(_NARROW))):
        return float(cell)
    digits = re.sub(rf"[^\d{mark}eE+-]", "", parts["digits"]).replace(",", ".")
    if parts["after"] == "%":
        number: int | float = float(Decimal(digits).scaleb(-2))
    else:
        number = int(digits) if digits.isdecimal() else float(digits)
    return -number if parts["open"] or parts["late"] or parts["sign"] in ("-", "−") else number
