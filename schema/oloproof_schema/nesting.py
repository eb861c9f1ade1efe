"""How deep a JSON value goes, found without recursion."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from oloproof_schema import limits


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
