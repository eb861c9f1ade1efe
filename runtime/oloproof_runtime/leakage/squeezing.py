"""This module puts text in a form in which letter case and spacing leave no trace."""

import re
from string import ascii_lowercase, ascii_uppercase
from typing import Any
from unicodedata import normalize

from oloproof_schema.fields import ABSENT, parse_json_text

SPACES = b" \t\n\r\f\v\x1c\x1d\x1e\x1f"
BETWEEN_VALUES = "\0"
_LOWER = bytes.maketrans(ascii_uppercase.encode(), ascii_lowercase.encode())
_ASCII = bytes(range(128))
_SPACE_OR_ACCENT = re.compile(r"[\s\u0300-\u036f]")
_WIDE_SPACE = re.compile(r"[\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]")
_ABOUT_A_MESSAGE = ("role", "from", "type")


def folded(text: str) -> bytes:
    """In lower case, and with only ASCII's spaces."""
    return _folded_but_for_ascii(text).translate(_LOWER)


def squeezed(text: str) -> bytes:
    return _folded_but_for_ascii(text).translate(_LOWER, SPACES)


def _folded_but_for_ascii(text: str) -> bytes:
    data = text.encode(errors="replace")
    if text.isascii():
        return data
    # Folding is slow, and most such text has only quotation marks, symbols, or a script without case.
    rest = data.translate(None, _ASCII).decode()
    if rest == normalize("NFC", rest).casefold() and not _SPACE_OR_ACCENT.search(rest):
        return data
    for space in set(_WIDE_SPACE.findall(rest)):
        text = text.replace(space, " ")
    return normalize("NFC", normalize("NFC", text).casefold()).encode(errors="replace")


def strings_in(value: Any, parsing: bool = True) -> list[str]:
    """Without the roles of messages. JSON that stands as text, as in a CSV cell, is looked into as well."""
    kind = type(value)
    if kind is str:
        inner = parse_json_text(value) if parsing and value.startswith(('[{"', '{"', '["')) else ABSENT
        return [value] if inner is ABSENT else [value, *strings_in(inner)]
    if kind is dict:
        return [
            text
            for key, item in value.items()
            if key not in _ABOUT_A_MESSAGE or " " in str(item)
            for text in strings_in(item, parsing)
        ]
    return [text for item in value for text in strings_in(item, parsing)] if kind is list else []


def holds_messages(value: Any) -> bool:
    if type(value) is str:
        return value.startswith('[{"') and holds_messages(parse_json_text(value))
    if type(value) is dict:
        is_message = {"role", "content"} <= value.keys() or {"from", "value"} <= value.keys()
        return is_message or any(map(holds_messages, value.values()))
    return type(value) is list and any(map(holds_messages, value))
