"""This module holds the form in which values are compared, so that the way a file was saved does not hide a copy."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import inf
from typing import Any, Literal

from oloproof_files.cell_types import BLANKS
from oloproof_runtime.leakage.moments import Moment, counted_like, duration_ms, moment_counted, moment_written
from oloproof_runtime.leakage.squeezing import caseless
from oloproof_schema.canonical import decode

Kind = Literal["numbers", "dates", "text", "lists", "files"]

NUMBER_TYPES = {int, float}
_WORDS = dict.fromkeys(map(str.lower, BLANKS)) | {"true": 1, "false": 0, "inf": inf, "-inf": -inf}
_NUMBER = re.compile(r"[-+]?(?:(?P<whole>\d+)|(?:(?:0|[1-9]\d*)(?:\.\d*)?|\.\d+)(?:e[-+]?\d{1,2})?)", re.ASCII)
_LONGEST_NUMBER = 40
_SHORTEST_PROSE = 10
"""Bytes, on average: two words. Labels that recur must be eight times as long to be more than categories."""


@dataclass(frozen=True)
class FileContent:
    """Stands for a file that a row names."""

    digest: bytes
    thumbnail: Any = field(default=None, compare=False)


@dataclass(frozen=True)
class Form:
    """Puts one field's values in their compared form: None, a number, a Moment, text, a tuple or a FileContent."""

    digits: int | None = None
    nested: bool = False
    """The field holds lists, which a flat file writes as JSON text."""
    files: Mapping[str, FileContent] = field(default_factory=dict)
    moments: frozenset[Moment] = frozenset()
    """The suite's, if the field holds dates. A number may then stand for one."""
    epoch: int | float | None = None
    """One of the suite's numbers, if they are large enough to count time. A date is then put in their unit."""

    def column(self, values: Sequence[Any]) -> Sequence[Any]:
        types = set(map(type, values))
        if types <= NUMBER_TYPES and self._are_plain(values, types):
            return values
        if types == {str} and len(values[0]) > _LONGEST_NUMBER and not (self.files or self.nested):
            # Prose hardly repeats, and needs no look at whether it is a number.
            texts = map(" ".join, map(str.split, map(caseless, values)))
            return [text if len(text) > _LONGEST_NUMBER else self._text(text) for text in texts]
        if types <= {str, type(None)}:
            return list(map({value: self.value(value) for value in set(values)}.__getitem__, values))
        return list(map(self.value, values))

    def value(self, value: Any) -> Any:
        kind = type(value)
        if kind is str:
            return self.files.get(value) or self._text(value)
        if kind is float or kind is int:
            return self._number(value)
        if kind is bool:
            return int(value)
        if kind is list or kind is tuple:
            return tuple(self.column(value)) or None
        if kind is dict:
            pairs = zip(value, map(self.value, value.values()), strict=True)
            return frozenset(pair for pair in pairs if pair[1] is not None) or None
        return value

    def _are_plain(self, numbers: Sequence[Any], types: set[type]) -> bool:
        if self.moments or float not in types:
            return not self.moments
        try:
            total = sum(numbers)
        except OverflowError:
            return False
        return self.digits is None and total == total

    def _number(self, number: int | float) -> Any:
        if number != number:
            return None
        if self.moments:
            return moment_counted(number, self.moments) or number
        return number if self.digits is None else round(number, self.digits)

    def _text(self, written: str) -> Any:
        if self.nested and written.startswith(("[", "{")):
            try:
                return self.value(decode(written))
            except (ValueError, RecursionError):
                pass
        text = " ".join(caseless(written).split())
        if len(text) > _LONGEST_NUMBER:
            return text
        if found := _NUMBER.fullmatch(text):
            return self._number(int(text) if found["whole"] else float(text))
        if text[:1].isdigit() and (moment := moment_written(text)):
            return moment if self.epoch is None else counted_like(moment, self.epoch)
        if ":" in text or text[:1] == "p":
            return text if (span := duration_ms(text)) is None else span
        return _WORDS.get(text, text)


def kind_of(value: Any) -> Kind:
    """Of a compared value other than None."""
    kinds: dict[type, Kind] = {str: "text", int: "numbers", float: "numbers", Moment: "dates", FileContent: "files"}
    return kinds.get(type(value), "lists")


def leaves(value: Any) -> Iterator[Any]:
    """Everything inside a compared value. A mapping gives its values in the order of its keys."""
    if type(value) is frozenset:
        value = tuple(item for _, item in sorted(value, key=lambda pair: pair[0]))
    if type(value) is not tuple:
        yield value
    elif set(map(type, value)) <= NUMBER_TYPES:
        yield from value
    else:
        for item in value:
            yield from leaves(item)


def joined_text(value: Any) -> str:
    return value if type(value) is str else " ".join(str(item) for item in leaves(value) if item is not None)


def is_prose(column: Sequence[Any], distinct: int) -> bool:
    """As opposed to a category or a code, in which one letter makes another value."""
    sample = [value for value in column[:: len(column) // 500 + 1] if value is not None]
    texts = [joined_text(value) if any(type(item) is str for item in leaves(value)) else "" for value in sample]
    if not texts:
        return False
    length = sum(len(text.encode(errors="replace")) for text in texts) / len(texts)
    has_words = 2 * sum(" " in text or not text.isascii() for text in texts) >= len(texts)
    filled = len(column) - column.count(None)
    return has_words and length >= _SHORTEST_PROSE and (2 * distinct > filled or length >= 8 * _SHORTEST_PROSE)
