"""Which way a change to one value moves a check. Each function takes two values that differ; None is absent."""

from collections.abc import Callable
from typing import Any

from oloproof_schema.fields import is_number
from oloproof_schema.plans.diff import Effect

Direction = Callable[[Any, Any], Effect | None]
"""Gives None when the two mean the same."""


def stricter_if(condition: bool) -> Effect:
    return "tightens" if condition else "weakens"


def harmless(before: Any, after: Any) -> Effect:
    return "neutral"


def ignored(before: Any, after: Any) -> None:
    """For a value that is derived from others, or compared elsewhere."""


def higher_is_stricter(before: Any, after: Any) -> Effect:
    return stricter_if(is_number(after) and (before is None or (is_number(before) and after > before)))


def lower_is_stricter(before: Any, after: Any) -> Effect:
    return stricter_if(is_number(after) and (before is None or (is_number(before) and after < before)))


def presence_is_stricter(before: Any, after: Any) -> Effect:
    return stricter_if(before is None)


def strictest_at(value: Any) -> Direction:
    return lambda before, after: stricter_if(after == value)


def more_is_stricter(before: Any, after: Any) -> Effect | None:
    """For a list whose order does not count."""
    old, new = ({repr(item) for item in side or ()} for side in (before, after))
    return None if old == new else stricter_if(new > old)


def harmless_in_any_order(before: Any, after: Any) -> Effect | None:
    return "neutral" if more_is_stricter(before, after) else None


CONNECTION: dict[str, Direction] = dict.fromkeys(("timeout_s", "retries", "api_key_env"), harmless)
"""The settings of an endpoint that cannot change its answers."""
