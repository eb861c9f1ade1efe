"""This module writes items to label, as a CSV file with any images in a folder beside it."""

import csv
import io
import re
from collections.abc import Sequence

from oloproof_schema.canonical import digest_bytes
from oloproof_schema.labels.record import Exhibit, LabelTask

_LONGEST_CELL = 32_000
"""Excel spills a cell of more than 32,767 characters into the rows below."""
_FORMULA = re.compile(r"^(?=[\t\r\n]|\s*[=+\-@＝＋－＠])")
# A spreadsheet whose list separator is a semicolon or a tab can start a new cell there.
_FORMULA_AFTER_SEPARATOR = re.compile(r"(?<=[;\t\r\n])(?=[ \"]*(?:[=@]|[+-]\S))")
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f]")


def sheet_files(tasks: Sequence[LabelTask], name: str) -> dict[str, bytes]:
    """By their paths from the sheet's folder."""
    images: dict[str, bytes] = {}

    def cell(exhibit: Exhibit) -> str:
        if exhibit.image is None:
            return exhibit.text
        path = f"{name.rpartition('.')[0]}-images/{digest_bytes(exhibit.image)[:16]}.{exhibit.suffix}"
        images[path] = exhibit.image
        return path

    rows = [
        {
            "item": task.item,
            "case": task.case,
            "label": "",
            "labelled_by": "",
            **{side.title.lower(): cell(side) for side in task.sides},
            "context": "\n".join(f"{exhibit.title}: {cell(exhibit)}" for exhibit in task.context),
            "question": f"{task.question} Write {'the score' if task.scale else 'yes, no'} or unsure.",
            "guidance": task.guidance,
            "subject": task.subject,
        }
        for task in tasks
    ]
    # `subject` is last because it is never empty, and Excel drops some empty cells at the end of a row.
    order = ("item", "case", "label", "labelled_by", "original", "copy", "input", "output", "context")
    header = [key for key in (*order, "question", "guidance", "subject") if any(key in row for row in rows)]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerows([header, *([_inert(row.get(key, "")) for key in header] for row in rows)])
    # Without the mark, Excel does not read it as UTF-8.
    return {**images, name: text.getvalue().encode("utf-8-sig")}


def _inert(text: str) -> str:
    text = _FORMULA.sub("'", _FORMULA_AFTER_SEPARATOR.sub("'", _CONTROL.sub("\ufffd", text)))
    return text if len(text) <= _LONGEST_CELL else f"{text[:_LONGEST_CELL]}… (cut here; the page shows all of it)"
