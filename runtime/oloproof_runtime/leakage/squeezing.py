"""This module puts text in a form in which letter case and spacing leave no trace."""

import re
import warnings
from ast import literal_eval
from string import ascii_lowercase, ascii_uppercase
from typing import Any
from unicodedata import normalize

from oloproof_schema.fields import ABSENT, parse_json_text

SPACES = b" \t\n\r\f\v\x1c\x1d\x1e\x1f"
BETWEEN_VALUES = "\0"
_LOWER = bytes.maketrans(ascii_uppercase.encode(), ascii_lowercase.encode())
_ASCII = bytes(range(128))
_SPACE_OR_ACCENT = re.compile(r"[\s\u0131\u0300-\u036f]")
_WIDE_SPACE = re.compile(r"[\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]")
_PRINTED = ("[{'", "{'", "['")
_LITERAL = re.compile(r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\"""")
_ABOUT_A_MESSAGE = ("role", "from", "type")


def caseless(text: str) -> str:
    """Turkish pairs its two kinds of i otherwise than other languages do, so they are one."""
    if text.isascii():
        return text.lower()
    return normalize("NFC", normalize("NFC", text).casefold().replace("\u0131", "i").replace("i\u0307", "i"))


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
    return caseless(text).encode(errors="replace")


def strings_in(value: Any, parsing: bool = True) -> list[str]:
    """Without the roles of messages. JSON or a Python value that stands as text, as in a CSV cell, is looked into as well."""
    kind = type(value)
    if kind is str:
        if parsing and value.startswith(_PRINTED):
            return [value, *map(_unescaped, _LITERAL.findall(value))]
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


def _unescaped(literal: str) -> str:
    if "\\" not in literal:
        return literal[1:-1]
    try:
        with warnings.catch_warnings(action="ignore"):
            return str(literal_eval(literal))
    except (SyntaxError, ValueError):
        return literal


def holds_messages(value: Any) -> bool:
    if type(value) is str:
        if value.startswith("[{'"):
            return "'content': " in value or "'from': " in value
        return value.startswith('[{"') and holds_messages(parse_json_text(value))
    if type(value) is dict:
        is_message = {"role", "content"} <= value.keys() or {"from", "value"} <= value.keys()
        return is_message or any(map(holds_messages, value.values()))
    return type(value) is list and any(map(holds_messages, value))
