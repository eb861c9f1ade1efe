"""This module defines failures that users can act on, and the English that messages share.

Any other exception is a bug.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import Literal


class Exit(IntEnum):
    ALLOWED = 0
    FAIL = 1
    BAD_INPUT = 2
    INSUFFICIENT_EVIDENCE = 3
    MANUAL_REVIEW = 4
    UNFINISHED = 5


@dataclass(frozen=True)
class Place:
    """Where a problem is. Lines and columns count from 1; `source` is the text of the line."""

    file: str
    line: int | None = None
    column: int | None = None
    width: int = 1
    source: str | None = None

    def __str__(self) -> str:
        return ":".join(str(part) for part in (self.file, self.line, self.column) if part is not None)


@dataclass(frozen=True)
class Diagnostic:
    message: str
    place: Place | None = None
    hint: str | None = None
    severity: Literal["error", "warning"] = "error"

    def __str__(self) -> str:
        text = f"{self.place}: {self.message}" if self.place else self.message
        return f"{text} ({self.hint})" if self.hint else text


class OloproofError(Exception):
    exit_code: Exit

    def __init__(
        self, problem: str | Iterable[Diagnostic], hint: str | None = None, place: Place | None = None
    ) -> None:
        self.diagnostics = [Diagnostic(problem, place, hint)] if isinstance(problem, str) else list(problem)
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


class InputError(OloproofError):
    """Bad usage, spec or data."""

    exit_code = Exit.BAD_INPUT


class RunError(OloproofError):
    """The work started and could not finish."""

    exit_code = Exit.UNFINISHED


def closest(word: str, choices: Iterable[str]) -> str | None:
    from difflib import get_close_matches

    by_lowercase = {choice.lower(): choice for choice in choices}
    matches = get_close_matches(word.lower()[:200], by_lowercase, n=1, cutoff=0.6)
    return by_lowercase[matches[0]] if matches else None


def suggest(word: str, choices: Iterable[str]) -> str:
    """A hint that names the likeliest choice, or lists them when none is close."""
    names = list(dict.fromkeys(choices))
    if match := closest(word, names):
        return f"did you mean `{match}`?"
    return f"expected one of {listed(names)}" if names else "there are none to choose from"


def listed(names: Iterable[str], most: int = 12) -> str:
    items = list(names)
    shown = ", ".join(f"`{name}`" for name in items[:most])
    return f"{shown} and {len(items) - most:,} more" if len(items) > most else shown


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
