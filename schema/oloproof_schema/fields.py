"""Dotted paths into JSON values, such as `choices.0.label`."""

from collections.abc import Iterator
from typing import Any, Final

from oloproof_schema.canonical import encode

ABSENT: Final[Any] = object()


def pluck(value: Any, path: str | None) -> Any:
    """The value at `path`, or ABSENT. A key may itself hold dots, as the column `Sepal.Length` does."""
    if not path:
        return value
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
