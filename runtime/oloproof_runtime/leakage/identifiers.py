"""This module finds the input fields that only count or name the rows. Compared, one would hide every copy."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from oloproof_runtime.leakage.fields import Field

_OF_A_ROW = re.compile(
    r"(?:(?:row|req|request|trace|sample|example|record)[-_ .]?)?(?:id|idx|index|uuid|guid|uid)"
    r"|row[-_ .]?(?:no|num|number)?|unnamed: ?\d+|level_0|__index_level_\d+__",
    re.IGNORECASE,
)
_OF_SOMETHING = re.compile(r".*(?:(?i:[-_ .](?:id|idx|index|uuid|no))|[a-z](?:Id|ID))")
_TOKEN = re.compile(r"(?:[a-z]+[-_])?(?=.*\d)[0-9a-f-]{16,}|req(?:uest)?[-_]\w+", re.IGNORECASE)
_FEWEST_TO_GUESS = 10
_TOLD_APART = 0.9
"""A field that may be a feature is left out only if the others tell this share of the cases apart."""


def identifiers_among(fields: Sequence[Field], columns: Sequence[Sequence[Any]]) -> list[Field]:
    """`columns` has each field's compared values."""
    count = len(columns[0]) if columns else 0
    unique = [at for at, column in enumerate(columns) if fields[at].keys and _are_names(column)]
    named = {at for at in unique if _OF_A_ROW.fullmatch(fields[at].keys[-1])}
    likely = {at for at in unique if count >= _FEWEST_TO_GUESS and _looks_like_one(fields[at], columns[at])} | named
    rest = (column for at, column in enumerate(columns) if at not in likely)
    found = likely if likely != named and len(set(zip(*rest, strict=True))) >= _TOLD_APART * count else named
    return [fields[at] for at in sorted(found)] if len(found) < len(fields) else []


def _are_names(column: Sequence[Any]) -> bool:
    return all(type(v) is int or (type(v) is str and " " not in v) for v in column) and len(set(column)) == len(column)


def _looks_like_one(field: Field, column: Sequence[Any]) -> bool:
    if set(map(type, column)) == {int} and all(after == before + 1 for before, after in pairwise(column)):
        return True
    return bool(_OF_SOMETHING.fullmatch(field.keys[-1])) or all(type(v) is str and _TOKEN.fullmatch(v) for v in column)
