"""Slices and scopes: `metadata.region` names a field of every case, and `metadata.region=north` some cases."""

from typing import Any

from oloproof_schema.fields import ABSENT, as_text, pluck_all

SLICEABLE = ("metadata", "input", "expected")


def split_slice(path: str) -> tuple[str, str | None]:
    """The column, and the path within it."""
    column, _, rest = path.partition(".")
    return column, rest or None


def split_scope(scope: str) -> tuple[str, str]:
    path, _, value = scope.partition("=")
    return path.strip(), value.strip()


def slice_values(column: list[Any], path: str | None) -> list[str | None]:
    """Each case's slice as a scope spells it, or None."""
    values = pluck_all(column, path)
    if set(map(type, values)) == {str}:
        return values
    return [None if value is ABSENT or value is None else as_text(value) for value in values]
