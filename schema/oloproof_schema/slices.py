"""A slice is the cases that share a value or a range of a field. A scope is the cases that meet some conditions."""

import operator
import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pydantic import Field

from oloproof_schema.base import Model, OneOrMapping, Text
from oloproof_schema.cells import Cells, mapped
from oloproof_schema.fields import ABSENT, as_text, is_number, parse_json_text

SLICEABLE = ("metadata", "input", "expected")
MOST_SLICES = 100
"""Of one field."""
NO_VALUE = "(no value)"
_CONDITION = re.compile(r"(.*?)(>=|<=|!=|=|>|<)(.*)", re.DOTALL)
_ORDERS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
CellsByColumn = Callable[[str], Cells]


class Ranges(Model):
    """A numeric field, cut into ranges."""

    field: Text = Field(description="A case field, as `input.age`.")
    cuts: list[float] = Field(min_length=1, max_length=99, description="The values at which a new range starts.")

    def __str__(self) -> str:
        return self.field


Slicing = OneOrMapping[Text, Ranges]


def split_slice(path: str) -> tuple[str, str | None]:
    """The column, and the path within it."""
    column, _, rest = path.partition(".")
    return column, rest or None


def _values_at(path: str, cells: CellsByColumn) -> Sequence[Any]:
    column, rest = split_slice(path)
    return cells(column).field(rest)


def slice_value(value: Any) -> str | None:
    """As a scope spells it. 1 is 1.0, and space around a text does not count."""
    if value is ABSENT or value is None:
        return None
    return as_text(int(value) if isinstance(value, float) and value.is_integer() else value).strip() or None


def _each(function: Callable[[Any], Any], values: Sequence[Any]) -> Sequence[Any]:
    if isinstance(values, list) and set(map(type, values)) == {str}:
        return list(map({value: function(value) for value in set(values)}.__getitem__, values))
    return mapped(function, values)


def slices_of(slicing: str | Ranges, cells: CellsByColumn) -> Sequence[str]:
    """Each case's slice, written as a scope."""
    cuts = sorted(set(slicing.cuts)) if isinstance(slicing, Ranges) else []
    ends = [[f"{slicing}{sign}{slice_value(cut)}" for cut in cuts] for sign in (">=", "<")]
    ranges = [" and ".join(filter(None, pair)) for pair in zip(["", *ends[0]], [*ends[1], ""], strict=True)]

    def name(value: Any) -> str:
        if cuts and is_number(value):
            return ranges[bisect_right(cuts, value)]
        return f"{slicing}={slice_value(value) or NO_VALUE}"

    return _each(name, _values_at(str(slicing), cells))


@dataclass(frozen=True)
class Condition:
    path: str
    sign: str
    value: str

    @classmethod
    def of(cls, written: str) -> "Condition | None":
        found = _CONDITION.fullmatch(written)
        return cls(found[1].strip(), found[2], found[3].strip()) if found else None

    @property
    def orders(self) -> bool:
        return self.sign in _ORDERS

    @cached_property
    def number(self) -> float | None:
        return number if is_number(number := parse_json_text(self.value)) else None

    def holds(self, value: Any) -> bool:
        if self.orders:
            return is_number(value) and _ORDERS[self.sign](value, self.number or 0)
        is_equal = (slice_value(value) or NO_VALUE) == self.value or (is_number(value) and value == self.number)
        return is_equal == (self.sign == "=")


def in_scope(conditions: Sequence[Condition], cells: CellsByColumn) -> Sequence[bool]:
    first, *rest = (_each(condition.holds, _values_at(condition.path, cells)) for condition in conditions)
    return mapped(lambda *held: all(held), first, *rest) if rest else first
