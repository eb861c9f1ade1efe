"""This module holds case content: whether it may be shown, and how a value looks."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile
from typing import Any

from oloproof_reports.view.blocks import Block, Fields, Inline, Paragraph, Quote, Span
from oloproof_reports.view.pieces import clip, code, muted, prose
from oloproof_schema.canonical import decode
from oloproof_schema.chats import turns_of
from oloproof_schema.errors import counted
from oloproof_schema.fields import ABSENT, as_text
from oloproof_schema.record import Evidence, Record

LONGEST_TEXT = 600
_MOST_FIELDS = 12
_LONGEST_REMEMBERED = 5_000
_LOOKS_LIKE_JSON = re.compile(r"-?[\d.]+(e[+-]?\d+)?|true|false|null|\s.*|.*\s|", re.DOTALL)


def may_show(evidence: Evidence, record: Record, asked: bool) -> bool:
    return asked and not any(map(evidence.is_withheld, set(record.objects()) - set(record.public_objects())))


def content_note(asked: bool, shown: bool, what: str = "Inputs, outputs, images and error text") -> list[Block]:
    why = "this copy of the store was made without them" if asked else "`--include-content` adds them"
    return [] if shown else [Paragraph(prose(f"{what} are left out; {why}."), muted=True)]


def fields(value: Any, path: str = "") -> list[tuple[str, Any]]:
    """A mapping's innermost values, and a chat's turns, by their dotted paths."""
    prefix = f"{path}." if path else ""
    if type(value) is list and (turns := turns_of(value)):
        return [(f"{prefix}{number} {role}", text) for number, (role, text) in enumerate(turns, 1)]
    if not (value and type(value) is dict):
        return [(path, value)]
    return [leaf for key, item in value.items() for leaf in fields(item, prefix + key)]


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
    first = leaves[:_MOST_FIELDS]
    if len(first) < len(leaves) and any(map(turns_of, value.values() if type(value) is dict else [value])):
        # The last turns are the ones that were answered.
        first = [*leaves[:2], *leaves[2 - _MOST_FIELDS :]]
    longest = max(LONGEST_TEXT // len(first), 120)
    other = {} if against is ABSENT else dict(fields(against))
    lines: list[tuple[str, Inline]] = []
    for path, item in first:
        text = spelled(item, longest)
        differs = other.get(path, item) != item and not isinstance(item, float) and len(text) < 40
        lines.append((path, Span("strong", text) if differs else text))
    return field_lines(lines, len(leaves) - len(first))


def shown_line(line: bytes) -> Inline:
    """Of a value as it is stored. Run after run has the same cases, so short ones are remembered."""
    return _remembered(line) if len(line) < _LONGEST_REMEMBERED else shown_value(decode(line))


@lru_cache(maxsize=20_000)
def _remembered(line: bytes) -> Inline:
    return shown_value(decode(line))


@lru_cache(maxsize=256)
def _labels(paths: tuple[str, ...]) -> list[str]:
    """Without the start that every path shares."""
    parents = zip(*(path.split(".")[:-1] for path in paths), strict=False)
    shared = sum(len(names[0]) + 1 for names in takewhile(lambda names: len(set(names)) == 1, parents))
    return [clip(path[shared:], 60) for path in paths]


def field_lines(named: Sequence[tuple[str, Inline]], more: int = 0) -> Inline:
    paths, values = zip(*named, strict=True)
    rest = [("", muted(f"and {counted(more, 'more field')}"))] if more else []
    return Fields((*zip(_labels(paths), values, strict=True), *rest))


def shown_answer(output: Any, error: dict[str, str] | None, against: Any = ABSENT) -> Inline:
    if error:
        return code(error["type"]), Quote(clip(error["message"], LONGEST_TEXT))
    return shown_value(output, against)
