"""This module gives `@system`, which names a model in its own code."""

from collections.abc import Callable
from typing import TypeVar

F = TypeVar("F", bound=Callable[..., object])


def system(*, name: str | None = None, version: str | None = None) -> Callable[[F], F]:
    """Gives reports a name and version where the spec has none. The function itself is unchanged."""

    def mark(function: F) -> F:
        declared = {key: str(value) for key, value in (("name", name), ("version", version)) if value is not None}
        function.__dict__["__oloproof_system__"] = declared
        return function

    return mark
