"""This module draws diagnostics: with their source line on a terminal, and as annotations on GitHub."""

from collections.abc import Sequence
from pathlib import Path
from unicodedata import east_asian_width

from oloproof_reports.render.plain_text import Style, defused, inert
from oloproof_schema.errors import Diagnostic, Place, counted

_WINDOW = 110


def diagnostics_text(diagnostics: Sequence[Diagnostic], style: Style) -> str:
    blocks = [_block(diagnostic, style) for diagnostic in diagnostics]
    errors = sum(diagnostic.severity == "error" for diagnostic in diagnostics)
    return "\n\n".join([*blocks, f"Found {counted(errors, 'error')}."] if errors > 1 else blocks)


def _block(diagnostic: Diagnostic, style: Style) -> str:
    colour = "red" if diagnostic.severity == "error" else "yellow"
    lines = [f"{style(diagnostic.severity, colour)}: {style(inert(diagnostic.message, 1000), 'bold')}"]
    place = diagnostic.place
    gutter = " " * len(str(place.line or "") if place else "")
    if place:
        lines.append(f"{gutter}{style('-->', 'blue')} {inert(str(place))}")
    if place and place.source is not None:
        source, caret = _excerpt(place, place.source)
        bar = style("|", "blue")
        lines += [f"{gutter} {bar}", f"{place.line} {bar} {source}", f"{gutter} {bar} {style(caret, colour)}"]
    if diagnostic.hint:
        lines.append(f"{gutter} {style('= help:', 'blue')} {inert(diagnostic.hint, 1000)}")
    return "\n".join(lines)


def _excerpt(place: Place, source: str) -> tuple[str, str]:
    """The part of a long line around the column, and the caret line under it."""
    column = (place.column or 1) - 1
    start = max(0, column - _WINDOW // 2) if len(source) > _WINDOW else 0
    before = ("…" if start else "") + inert(source[start:column])
    marked = inert(source[column : min(column + place.width, start + _WINDOW)])
    after = inert(source[column + place.width : start + _WINDOW]) + ("…" if len(source) > start + _WINDOW else "")
    return before + marked + after, " " * _width(before) + "^" * max(_width(marked), 1)


def _width(text: str) -> int:
    return sum(2 if east_asian_width(character) in "WF" else 1 for character in text)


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
