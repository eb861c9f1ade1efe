"""The form in which values are compared, so that the way a file was saved does not hide a copy."""

import re
import struct
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Literal
from unicodedata import normalize

from oloproof_schema.canonical import decode
from oloproof_schema.fields import levels

Kind = Literal["numbers", "text", "lists", "files"]

NUMBER_TYPES = {int, float}
_BLANKS = frozenset(["", "na", "n/a", "#n/a", "nan", "null", "none", "<na>", "?", "-"])
_NUMBER = re.compile(r"[-+]?(?:(?P<whole>0|[1-9]\d*)|(?:(?:0|[1-9]\d*)(?:\.\d*)?|\.\d+)(?:e[-+]?\d{1,2})?)", re.ASCII)
_SINGLE = struct.Struct("f")
_LONGEST_NUMBER = 40


@dataclass(frozen=True)
class FileContent:
    """Stands for a file that a row names."""

    digest: bytes
    thumbnail: Any = field(default=None, compare=False)


@dataclass(frozen=True)
class Form:
    """Puts one field's values in their compared form: None, a number, text, a tuple or a FileContent."""

    digits: int | None = None
    single: bool = False
    """One side was kept as float32, so both are compared at that precision."""
    nested: bool = False
    """The field holds lists, which a flat file writes as JSON text."""
    files: Mapping[str, FileContent] = field(default_factory=dict)

    def column(self, values: Sequence[Any]) -> Sequence[Any]:
        types = set(map(type, values))
        if types <= NUMBER_TYPES and self._are_plain(values, types):
            return values
        if types <= {str, type(None)}:
            return list(map({value: self.value(value) for value in set(values)}.__getitem__, values))
        return list(map(self.value, values))

    def value(self, value: Any) -> Any:
        kind = type(value)
        if kind is str:
            return self.files.get(value) or self._text(value)
        if kind is float:
            return self._float(value)
        if kind is bool:
            # As text, because Python takes True for 1.
            return "true" if value else "false"
        if kind is list or kind is tuple:
            return tuple(self.column(value)) or None
        if kind is dict:
            pairs = zip(value, map(self.value, value.values()), strict=True)
            return frozenset(pair for pair in pairs if pair[1] is not None) or None
        return value

    def _are_plain(self, numbers: Sequence[Any], types: set[type]) -> bool:
        if float not in types:
            return True
        try:
            total = sum(numbers)
        except OverflowError:
            return False
        return self.digits is None and not self.single and total == total

    def _float(self, number: float) -> float | None:
        if number != number:
            return None
        if self.single and abs(number) < 2**24:
            number = _as_single(number)
        return number if self.digits is None else round(number, self.digits)

    def _text(self, written: str) -> Any:
        if self.nested and written.startswith(("[", "{")):
            try:
                return self.value(decode(written))
            except (ValueError, RecursionError):
                pass
        text = " ".join((written if written.isascii() else normalize("NFC", written)).lower().split())
        if len(text) > _LONGEST_NUMBER:
            return text
        if found := _NUMBER.fullmatch(text):
            return int(text) if found["whole"] else self._float(float(text))
        return None if text in _BLANKS else text


def kind_of(value: Any) -> Kind:
    """Of a compared value other than None."""
    if type(value) is str:
        return "numbers" if value in ("true", "false") else "text"
    return "numbers" if type(value) in NUMBER_TYPES else "files" if type(value) is FileContent else "lists"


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


def were_single(values: Sequence[Any]) -> bool:
    """Whether the numbers passed through float32, which turns 0.1 into 0.10000000149011612."""
    floats = (item for level in levels(list(values[:200])) for item in level if type(item) is float)
    sample = list(islice((number for number in floats if abs(number) < 2**24), 200))
    return all(_as_single(number) == number for number in sample) and any(len(repr(number)) > 12 for number in sample)


def _as_single(number: float) -> float:
    single: float = _SINGLE.unpack(_SINGLE.pack(number))[0]
    return single
