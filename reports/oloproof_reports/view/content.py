"""Case content: whether it may be shown, and how a value looks."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile
from typing import Any

from oloproof_reports.view.blocks import Block, Inline, Lines, Paragraph, Quote, Span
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


def shown_value(value: Any, against: Any = ABSENT) -> Inline:
    """Fields whose words differ in `against` are stressed."""
    if value is None or value is ABSENT:
        return muted("none")
    leaves = fields(value)
    first = list(islice(leaves, _MOST_FIELDS))
    longest = max(LONGEST_TEXT // len(first), 120)
    other = {} if against is ABSENT else dict(fields(against))
    lines: list[tuple[str, Inline]] = []
    for path, item in first:
        text = spelled(item, longest)
        differs = other.get(path, item) != item and not isinstance(item, float) and len(text) < 40
        lines.append((path, Span("strong", text) if differs else text))
    return field_lines(lines, sum(1 for _ in leaves))


def field_lines(named: Sequence[tuple[str, Inline]], more: int = 0) -> Inline:
    """Without the start that every path shares."""
    parents = zip(*(path.split(".")[:-1] for path, _ in named), strict=False)
    shared = sum(len(names[0]) + 1 for names in takewhile(lambda names: len(set(names)) == 1, parents))
    lines: list[Inline] = [(muted(f"{clip(path[shared:], 60)}: "), text) if path else text for path, text in named]
    lines += [muted(f"and {more:,} more fields")] if more else []
    return Quote(Lines(tuple(lines)) if len(lines) > 1 else lines[0])


def shown_answer(output: Any, error: dict[str, str] | None, against: Any = ABSENT) -> Inline:
    if error:
        return code(error["type"]), Quote(clip(error["message"], LONGEST_TEXT))
    return shown_value(output, against)
