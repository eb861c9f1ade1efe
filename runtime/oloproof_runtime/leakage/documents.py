"""This module gives the text in which cases are sought: that of training rows, and that of plain text files."""

from collections.abc import Iterator, Sequence
from typing import Any

from oloproof_files.source import DataFile
from oloproof_runtime.leakage.blocks import Block, Layouts
from oloproof_runtime.leakage.copies import CaseIndex
from oloproof_runtime.leakage.findings import TextSeen
from oloproof_runtime.leakage.quotations import Document
from oloproof_runtime.leakage.squeezing import BETWEEN_VALUES, holds_messages, strings_in

_STRETCH = 1_000_000


def of_text_file(file: DataFile, longest_case: int, seen: TextSeen) -> Iterator[Document]:
    """Stretches overlap, with room for a case however it is spaced."""
    overlap, line, tail = 4 * longest_case + 1000, 1, ""
    with file.explaining(), file.open_text() as stream:
        while fresh := stream.read(max(_STRETCH, overlap)):
            if "\0" in fresh:
                raise file.undecodable()
            seen.is_plain_text = seen.is_loose = True
            yield Document(text := tail + fresh, line, has_values=False, has_lines=True)
            tail = text[-overlap:]
            line += text.count("\n") - tail.count("\n")


def of_rows(block: Block, layouts: Layouts, index: CaseIndex, seen: TextSeen) -> list[Document]:
    """A row is searched in its namesakes of the prose fields or, if it lacks them, in all of its text."""
    columns = [block.column(field) for field in index.prose]
    has_all = layouts.holds_cases or len(layouts.found) == len(layouts.fields)
    is_table = not layouts.found.issubset(index.prose)
    values: list[Any] = list(columns[0]) if len(columns) == 1 else [*map(list, zip(*columns, strict=True))]
    lacking = range(len(values)) if not (has_all or layouts.found.issuperset(index.prose)) else _blank(columns)
    for row, whole in zip(lacking, block.whole_rows(lacking) if lacking else (), strict=True):
        values[row] = whole
    has_messages = holds_messages(values[0]) or holds_messages(values[-1])
    texts = [BETWEEN_VALUES.join(strings_in(value)) for value in values]
    seen.add(list(map(len, texts)), has_messages, is_loose=not has_all or has_messages)
    # In a table, a short text does not make a row the case while other columns may differ.
    loose, by_values = set(lacking), has_messages or not (has_all or is_table)
    seen.has_values |= by_values
    return [
        Document(text, number, has_all and row not in loose, by_values or (row in loose and not is_table))
        for row, (text, number) in enumerate(zip(texts, block.numbers, strict=True))
    ]


def _blank(columns: list[Sequence[Any]]) -> Sequence[int]:
    if all(columns[0]):
        return ()
    return [row for row, values in enumerate(zip(*columns, strict=True)) if not any(values)]
