"""Diagnostics as GitHub Actions annotations, which appear beside the line in a pull request."""

from collections.abc import Sequence
from pathlib import Path

from oloproof_reports.terminal.text import defused, inert
from oloproof_schema.errors import Diagnostic, Place

_MOST_SHOWN = 10
"""Of each severity, for one step. GitHub drops the rest in silence."""
_IN_MESSAGE = str.maketrans({"%": "%25", "\n": "%0A"})
_IN_PROPERTY = str.maketrans({"%": "%25", ":": "%3A", ",": "%2C"})


def annotation_lines(diagnostics: Sequence[Diagnostic], workspace: Path) -> list[str]:
    lines = []
    for severity in ("error", "warning"):
        shown = [diagnostic for diagnostic in diagnostics if diagnostic.severity == severity]
        if len(shown) > _MOST_SHOWN:
            rest = Diagnostic(f"{len(shown) - _MOST_SHOWN + 1:,} more {severity}s are in the log", None, None, severity)
            shown = [*shown[: _MOST_SHOWN - 1], rest]
        lines += [_annotation(diagnostic, workspace) for diagnostic in shown]
    return lines


def _annotation(diagnostic: Diagnostic, workspace: Path) -> str:
    properties = {**_position(diagnostic.place, workspace), "title": "Oloproof"}
    message = f"{diagnostic.place}: " if diagnostic.place and "file" not in properties else ""
    parts = (message + diagnostic.message, diagnostic.hint)
    text = defused("\n".join(inert(part, 1000) for part in parts if part)).translate(_IN_MESSAGE)
    listing = ",".join(f"{key}={inert(str(value)).translate(_IN_PROPERTY)}" for key, value in properties.items())
    return f"::{diagnostic.severity} {listing}::{text}"


def _position(place: Place | None, workspace: Path) -> dict[str, str | int]:
    """GitHub names a file from the top of the checkout, wherever the command ran."""
    if place is None or place.file.startswith("--"):
        return {}
    path, workspace = Path(place.file).resolve(), workspace.resolve()
    if not path.is_relative_to(workspace):
        return {}
    position: dict[str, str | int] = {"file": path.relative_to(workspace).as_posix()}
    if place.line:
        position["line"] = place.line
    if place.line and place.column:
        position |= {"col": place.column, "endColumn": place.column + place.width}
    return position
