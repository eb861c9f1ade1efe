"""Case content: whether it may be shown, and how a value looks."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from oloproof_reports.view.blocks import Block, Inline, Lines, Paragraph, Quote
from oloproof_reports.view.words import clip, code, muted, prose
from oloproof_schema.evidence.record import Evidence, Record
from oloproof_schema.fields import ABSENT, as_text

LONGEST_TEXT = 600
_MOST_FIELDS = 12
_LOOKS_LIKE_JSON = re.compile(r"-?[\d.]+(e[+-]?\d+)?|true|false|null|\s.*|.*\s|", re.DOTALL)


def may_show(evidence: Evidence, record: Record, asked: bool) -> bool:
    return asked and not any(map(evidence.is_withheld, set(record.objects()) - set(record.public_objects())))


def content_note(asked: bool, shown: bool, what: str = "Inputs, outputs, images and error text") -> list[Block]:
    why = "this copy of the store was made without them" if asked else "`--include-content` adds them"
    return [] if shown else [Paragraph(prose(f"{what} are left out; {why}."), muted=True)]


def fields(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """A mapping's innermost values, by their dotted paths."""
    if isinstance(value, dict) and value:
        for key, item in value.items():
            yield from fields(item, f"{path}.{key}" if path else key)
    else:
        yield path, value


def spelled(value: Any, longest: int = LONGEST_TEXT) -> str:
    """A string is quoted only where it could pass for something else, as "1" could for 1."""
    if isinstance(value, str) and _LOOKS_LIKE_JSON.fullmatch(value):
        value = f'"{value}"'
    return clip(as_text(value), longest)


def shown_value(value: Any) -> Inline:
    if value is None or value is ABSENT:
        return muted("none")
    leaves = fields(value)
    first = list(islice(leaves, _MOST_FIELDS))
    longest = max(LONGEST_TEXT // len(first), 120)
    return field_lines(((path, spelled(item, longest)) for path, item in first), sum(1 for _ in leaves))


def field_lines(named: Iterable[tuple[str, Inline]], more: int = 0) -> Inline:
    lines: list[Inline] = [(muted(clip(path, 60)), " ", text) if path else text for path, text in named]
    lines += [muted(f"and {more:,} more fields")] if more else []
    return Quote(Lines(tuple(lines)) if len(lines) > 1 else lines[0])


def shown_answer(output: Any, error: dict[str, str] | None) -> Inline:
    return (code(error["type"]), Quote(clip(error["message"], LONGEST_TEXT))) if error else shown_value(output)
