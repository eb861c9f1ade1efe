"""This module says what of a project's content may stand in a record, a page or a summary."""

import re
from collections.abc import Iterable
from typing import Any

from oloproof_schema.canonical import fingerprint

FEWEST_SHARING = 5
"""A value that fewer cases share may point to a person."""

_CODE = r"[A-Za-z0-9_.-]{1,64}+(?:/[0-9]{1,9})?"
_PLAIN_ID = re.compile(_CODE)
_PLAIN_IDS = re.compile(rf'(?:"{_CODE}"\n)*+'.encode())
_HIDDEN = re.compile(r"hidden:[0-9a-f]{32}")


def is_plain(case_id: str) -> bool:
    return _PLAIN_ID.fullmatch(case_id) is not None


def are_plain(encoded_ids: bytes) -> bool:
    return _PLAIN_IDS.fullmatch(encoded_ids) is not None


def public_id(case_id: str, row: int) -> str:
    """An id that is no plain code, such as an e-mail address, gives way to its position."""
    return case_id if is_plain(case_id) else f"row-{row + 1}"


def public_ids(ids: Iterable[str], start: int = 0) -> list[str]:
    return [public_id(case_id, row) for row, case_id in enumerate(ids, start)]


def rare_value(number: int) -> str:
    return f"(rare value {number})"


def hidden(value: Any) -> Any:
    """Each value within gives way to its digest, so that two specs can still be told apart."""
    if isinstance(value, dict):
        return {key: hidden(item) for key, item in value.items()}
    if value is None or (isinstance(value, str) and _HIDDEN.fullmatch(value)):
        return value
    return f"hidden:{fingerprint('hidden', value)[:32]}"


class Private(str):
    """A sentence for the terminal, with the one that stands for it wherever it could be published."""

    public: str

    def __new__(cls, sentence: str, public: str) -> "Private":
        made = super().__new__(cls, sentence)
        made.public = public
        return made


def publicly(sentence: str) -> str:
    return sentence.public if isinstance(sentence, Private) else sentence
