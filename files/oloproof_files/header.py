"""This module finds a table's header, which may stand under a title."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

from oloproof_files.source import BLOCK_BYTES, DataFile

T = TypeVar("T")

MOST_TITLE_ROWS = 30
_NUMBER = re.compile(r"[-+]?[\d.,]+")


def opening(rows: Iterator[T], size: Callable[[T], int]) -> list[T]:
    """The rows among which the header may be. No title is long, so it stops at a row that is."""
    first = []
    for row in islice(rows, MOST_TITLE_ROWS + 1):
        first.append(row)
        if size(row) > BLOCK_BYTES:
            break
    return first


def names_a_column(file: DataFile, cells: Sequence[str]) -> bool:
    wanted = {name.casefold() for name in (*file.columns, *file.types)}
    names = [cell.strip().casefold() for cell in cells]
    return any(name in wanted or name.partition(".")[0] in wanted for name in names)


def header_at(file: DataFile, rows: Sequence[Sequence[str]]) -> int:
    """Takes the first rows that are not blank. Only rows with fewer cells than the header can be a title."""
    filled = [sum(bool(cell.strip()) for cell in cells) for cells in rows]
    widest = max(filled, default=0)
    if filled[:1] == [widest]:
        return next((at for at, cells in enumerate(rows[:3]) if names_a_column(file, cells)), 0) if widest == 1 else 0
    wider = [at for at, count in enumerate(filled) if count > max(filled[:at], default=0)]
    named = [at for at in wider if names_a_column(file, rows[at])]
    # pandas leaves its index without a name.
    full = [at for at in wider if 2 * (filled[at] + (not rows[at][0].strip())) > widest]
    shaped = [at for at in full if not any(_NUMBER.fullmatch(cell.strip()) for cell in rows[at])]
    return [*(at for at in named if at in full), *named, *shaped, 0][0]
