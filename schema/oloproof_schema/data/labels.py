"""Label files: JSON Lines in the user's repository, to which `labels import` only ever adds."""

import re
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from oloproof_schema.data.rows import read_rows
from oloproof_schema.data.source import DataFile

ITEM = re.compile(r"item-[0-9a-f]{20}")

Answer = Literal["yes", "no", "unsure"] | float


class Label(msgspec.Struct, frozen=True, omit_defaults=True, kw_only=True):
    """Unknown keys are ignored, so that users can keep notes and later releases can add to it."""

    item: Annotated[str, msgspec.Meta(pattern=f"^{ITEM.pattern}$")]
    """The digest of what the labeller saw. Only this ties a label to a case."""
    label: Answer
    labelled_by: Annotated[str, msgspec.Meta(pattern=r"\S")]
    subject: str = ""
    case: str = ""
    judge: str | None = None
    """The identity of the evaluator that scored this output, and its score."""
    judge_score: float | None = None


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
