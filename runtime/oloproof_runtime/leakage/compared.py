"""A block of training rows, with its values in their compared form."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from oloproof_runtime.leakage.blocks import Block, Subset, picked
from oloproof_runtime.leakage.named_files import contents_of
from oloproof_runtime.leakage.values import Form
from oloproof_schema.data.media import MediaFiles
from oloproof_schema.data.source import DataFile
from oloproof_schema.errors import Diagnostic, Place


class Compared:
    def __init__(self, block: Block, forms: list[Form], file: DataFile, media: MediaFiles, thumbnails: bool) -> None:
        self.written = block.column
        self._numbers, self._forms = block.numbers, forms
        self._file, self._media, self._thumbnails = file, media, thumbnails
        self._whole: dict[int, Sequence[Any]] = {}

    def __len__(self) -> int:
        return len(self._numbers)

    def column(self, field: int, rows: Subset = None) -> Sequence[Any]:
        if field in self._whole:
            return picked(self._whole[field], rows)
        values, form = self.written(field, rows), self._forms[field]
        if form.files:
            numbers = picked(self._numbers, rows)

            def report(index: int, message: str, hint: str | None) -> None:
                if numbers[index]:
                    self._file.report(numbers[index], message, hint)
                else:  # The rows stand for a folder's images, and have no lines.
                    self._file.add(Diagnostic(message, Place(self._file.name), hint))

            form = replace(form, files=contents_of(values, self._media, self._thumbnails, report))
        values = form.column(values)
        if rows is None:
            self._whole[field] = values
        return values
