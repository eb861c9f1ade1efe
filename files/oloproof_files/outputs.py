"""This module guards the files that a flag names.

One may replace only an earlier output of its kind, and never an input.
"""

import os
from collections.abc import Iterable
from pathlib import Path

from oloproof_files.ours import written_by_us
from oloproof_files.paths import is_stream, write_named
from oloproof_schema.errors import InputError, Place


def is_among(path: Path, others: Iterable[Path]) -> bool:
    """Under any name, through symbolic and hard links."""
    real, exists = os.path.realpath(path), os.path.exists(path)
    return any(os.path.realpath(p) == real or (exists and os.path.exists(p) and path.samefile(p)) for p in others)


def is_occupied(path: Path) -> bool:
    """Whether writing there would lose anything."""
    return not is_stream(path) and path.is_file() and path.stat().st_size > 0


def not_ours(path: Path, kind: str) -> InputError:
    message = f"this file is no {kind} that Oloproof wrote, so it is left as it is"
    return InputError(message, "name another file, or delete this one", Place(str(path)))


def refuse_input(path: Path, inputs: Iterable[Path]) -> None:
    if not is_stream(path) and is_among(path, inputs):
        raise InputError("this would replace a file that the command reads", "name a new file", Place(str(path)))


def check_output(path: Path, kind: str) -> None:
    """`kind` is as `written_by_us` gives it."""
    if path.is_dir():
        raise InputError("this is a directory", "name a file", Place(str(path)))
    if is_occupied(path) and written_by_us(path) != kind:
        raise not_ours(path, kind)


def write_output(path: Path, kind: str, data: bytes) -> None:
    """Checks once more, since a file may have appeared while the command worked."""
    check_output(path, kind)
    write_named(path, data)
