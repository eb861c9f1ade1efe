"""This module works out which way a change to one value moves a check.

Each function takes two values that differ; None is absent.
"""

from collections.abc import Callable
from typing import Any

from oloproof_schema.base import INERT_KEYS
from oloproof_schema.fields import is_number
from oloproof_schema.plan_diff import Effect

Direction = Callable[[Any, Any], Effect | None]
"""Gives None when the two mean the same."""


def only_if(condition: bool) -> Effect:
    return "tightens" if condition else "weakens"


def harmless(before: Any, after: Any) -> Effect:
    return "neutral"


def ignored(before: Any, after: Any) -> None:
    """For a value that is derived from others, or compared elsewhere."""


def when_higher(before: Any, after: Any) -> Effect:
    return only_if(is_number(after) and (before is None or (is_number(before) and after > before)))


def when_lower(before: Any, after: Any) -> Effect:
    return only_if(is_number(after) and (before is None or (is_number(before) and after < before)))


def when_present(before: Any, after: Any) -> Effect:
    return only_if(before is None)


def at(value: Any) -> Direction:
    return lambda before, after: only_if(after == value)


def with_more(before: Any, after: Any) -> Effect | None:
    """For a list whose order does not count."""
    old, new = ({repr(item) for item in side or ()} for side in (before, after))
    return None if old == new else only_if(new > old)


def with_fewer(before: Any, after: Any) -> Effect | None:
    return with_more(after, before)


def harmless_in_any_order(before: Any, after: Any) -> Effect | None:
    return "neutral" if with_more(before, after) else None


INERT: dict[str, Direction] = dict.fromkeys(INERT_KEYS - {"label_tolerance"}, harmless)
"""The settings that cannot change results. `label_tolerance` can change whether they are trusted."""
