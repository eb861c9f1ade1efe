"""This module looks into JSON values: by dotted paths such as `choices.0.label`, and by depth."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import Any, Final

from oloproof_schema import limits
from oloproof_schema.canonical import encode

ABSENT: Final[Any] = object()
_FENCED = re.compile(r"```(?:json)?\s*(.*)```", re.DOTALL | re.IGNORECASE)


class Answer(str):
    """A path that, where it leads nowhere, means the only value there is. A score is not an answer."""


def _only_value(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return next(iter(value.values())) if len(value) == 1 and not value.keys() & {"score", "probabilities"} else ABSENT


def pluck(value: Any, path: str | None) -> Any:
    """The value at `path`, or ABSENT. A key may itself hold dots, as the column `Sepal.Length` does."""
    if not path:
        return value
    if type(path) is Answer:
        return _only_value(value) if (found := pluck(value, path[:])) is ABSENT else found
    if isinstance(value, list):
        head, _, rest = path.partition(".")
        if head.removeprefix("-").isdecimal() and -len(value) <= int(head) < len(value):
            return pluck(value[int(head)], rest)
    elif isinstance(value, dict):
        if path in value:
            return value[path]
        dot = path.find(".")
        while dot != -1:
            if path[:dot] in value:
                return pluck(value[path[:dot]], path[dot + 1 :])
            dot = path.find(".", dot + 1)
    return ABSENT


def pluck_all(values: list[Any], path: str | None) -> list[Any]:
    if not path:
        return values
    try:
        found = values
        for key in path.split("."):
            found = [value[key] for value in found]
    except (KeyError, TypeError):
        return [pluck(value, path) for value in values]
    return found


def paths_in(value: Any, prefix: str = "") -> Iterator[str]:
    """Every path through the mappings of a value, for suggestions."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield prefix + key
            yield from paths_in(item, f"{prefix}{key}.")


def as_text(value: Any) -> str:
    """A string as it is and anything else as JSON: how labels and slice values are written."""
    return value if isinstance(value, str) else encode(value).decode()


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def parse_json_text(text: str) -> Any:
    """The JSON that a text is, with or without a code fence around it, or ABSENT."""
    from pydantic_core import from_json  # Every worker imports this module, and few need the parser.

    fenced = _FENCED.fullmatch(text.strip())
    try:
        return from_json(fenced[1] if fenced else text, allow_inf_nan=False)
    except ValueError:
        return ABSENT


def class_name(value: Any) -> str:
    """Equal for the spellings of one class, such as 1, 1.0, "1" and true."""
    text = as_text(value).strip()
    if is_number(number := parse_json_text(text)):
        return as_text(int(number) if number == int(number) else number)
    return {"true": "1", "false": "0"}.get(text.lower(), text)


def levels(value: Any) -> Iterator[list[Any]]:
    """Everything at each depth in turn."""
    values = [value]
    while values:
        yield values
        containers = [item for item in values if type(item) in (dict, list)]
        values = list(chain.from_iterable(item.values() if type(item) is dict else item for item in containers))


def could_nest_too_deep(encoded: bytes) -> bool:
    """Each level needs an opening bracket, and counting bytes is far quicker than walking."""
    return encoded.count(b"[") + encoded.count(b"{") > limits.NESTING


def nests_too_deep(value: Any) -> bool:
    return sum(1 for _ in levels(value)) > limits.NESTING + 1
