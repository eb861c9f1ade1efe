"""This module gives colour and columns, and keeps users' text from steering a terminal or a CI runner."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_RUNNER_COMMAND = re.compile(r"^(\s*:)(?=:)|(##)(?=\[)", re.MULTILINE)
_COLOURS = {"bold": "1", "dim": "2", "red": "1;31", "green": "1;32", "yellow": "1;33", "blue": "1;34"}


def inert(text: str, longest: int | None = None) -> str:
    """One line, with control characters spelled out."""
    if longest and len(text) > longest:
        text = text[: longest - 1] + "…"
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def defused(text: str) -> str:
    """GitHub's runner obeys a log line that starts with `::` or holds `##[`."""
    return _RUNNER_COMMAND.sub(r"\1\2 ", text)


@dataclass(frozen=True)
class Style:
    coloured: bool = False

    def __call__(self, text: str, colour: str) -> str:
        return f"\x1b[{_COLOURS[colour]}m{text}\x1b[0m" if self.coloured else text


def columns(rows: Sequence[Sequence[str]], indent: str = "  ") -> list[str]:
    """Aligned, and inert."""
    cells = [[inert(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return [(indent + "  ".join(map(str.ljust, row, widths))).rstrip() for row in cells]
