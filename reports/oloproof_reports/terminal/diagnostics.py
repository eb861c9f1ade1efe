"""Diagnostics with their source line and a caret."""

from collections.abc import Sequence
from unicodedata import east_asian_width

from oloproof_reports.terminal.text import Style, inert
from oloproof_schema.errors import Diagnostic, Place
from oloproof_schema.wording import counted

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
