"""This module reads label files: JSON Lines in the user's repository, to which `labels import` only ever adds."""

from pathlib import Path

import msgspec

from oloproof_files.rows import read_rows
from oloproof_files.source import DataFile
from oloproof_schema.labels.record import Label


def read_labels(root: Path, name: str) -> list[Label]:
    """In the file's order. There are none if the file is not there."""
    file = DataFile(root / name, name)
    labels = []
    for rows in read_rows(file) if file.path.exists() else ():
        for number, row in zip(rows.numbers, rows.values, strict=False):
            try:
                labels.append(msgspec.convert(row, Label))
            except msgspec.ValidationError as error:
                file.report(number, f"this is not a label: {error}", "add labels with `oloproof labels import`")
    return labels
