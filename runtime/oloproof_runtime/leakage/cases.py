"""This module holds cases and training rows, in the form in which they are held against each other."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from oloproof_files.media import MediaFiles, file_names, media_names
from oloproof_files.suite import Suite
from oloproof_runtime.leakage.blocks import Block, Layouts, Subset, picked
from oloproof_runtime.leakage.fields import compared_fields
from oloproof_runtime.leakage.identifiers import identifiers_among
from oloproof_runtime.leakage.moments import LEAST_EPOCH, Moment
from oloproof_runtime.leakage.named_files import contents_of, is_image_name, is_plainly_a_path
from oloproof_runtime.leakage.values import NUMBER_TYPES, Form
from oloproof_schema.errors import Diagnostic, InputError, Place, listed
from oloproof_schema.leakage.spec import LeakageSpec
from oloproof_schema.runs.suite import DatasetSpec


class Compared:
    """A block of training rows."""

    def __init__(self, block: Block, forms: list[Form], layouts: Layouts, media: MediaFiles, thumbnails: bool) -> None:
        self._block, self._constants = block, layouts.constants
        self._numbers, self._forms = block.numbers, forms
        self._file, self._media, self._thumbnails = layouts.file, media, thumbnails
        self._whole: dict[int, Sequence[Any]] = {}

    def __len__(self) -> int:
        return len(self._numbers)

    def written(self, field: int, rows: Subset = None) -> Sequence[Any]:
        if field in self._constants:
            return [self._constants[field]] * len(self if rows is None else rows)
        return self._block.column(field, rows)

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


class SuiteFields:
    """The compared fields of every case."""

    def __init__(self, dataset: DatasetSpec, root: Path, check: LeakageSpec) -> None:
        self.check, self.suite = check, Suite(dataset, root)
        self.ids: list[str] = []
        self._inputs: list[Any] = []
        self._lines: list[int] = []
        self.files: set[str] = set()
        """The names of those that the cases name."""
        self._media = MediaFiles.of(dataset, root, embedded := dict[str, bytes]())
        for cases in self.suite:
            self.ids += cases.values("id")
            self._inputs += cases.values("input")
            self._lines += cases.rows.numbers
            embedded |= self.suite.file.embedded
            self.files.update(name for files in cases.values("files") if files for name in files)
        fields = compared_fields(self._inputs, check.fields)
        forms = [self._form(field.values) for field in fields]
        self.suite.file.check()
        columns = [form.column(field.values) for form, field in zip(forms, fields, strict=True)]
        self.identifiers = [] if check.fields else [field.name for field in identifiers_among(fields, columns)]
        kept = [at for at, field in enumerate(fields) if field.name not in self.identifiers]
        self.fields, self.columns = [fields[at] for at in kept], [columns[at] for at in kept]
        self.forms = [_knowing(forms[at], columns[at]) for at in kept]

    def _form(self, values: list[Any]) -> Form:
        form = Form(self.check.round, not set(map(type, values)).isdisjoint((list, dict)))
        first = next(media_names(next((value for value in values if value), None)), "")
        if (is_image_name(first) and is_plainly_a_path(first)) or (
            self.files and self.files.intersection(file_names(values))
        ):
            return replace(form, files=contents_of(values, self._media, self.check.near, self._report))
        return form

    def _report(self, case: int, message: str, hint: str | None) -> None:
        self.suite.file.report(self._lines[case], f"case `{self.ids[case]}`: {message}", hint)

    def refuse_if_left_out(self, blank: Sequence[int]) -> None:
        """A case with content, but none in the chosen fields, would pass unseen."""
        names = [name.partition("=")[0] for name in self.check.fields]
        if len(blank) == len(self.ids):
            raise InputError(f"no case has a value in {listed(names) or 'its input'}, so nothing can be compared")
        unseen = [
            self.ids[case] for case in blank if Form().value(self._inputs[case]) is not None and self._lacks(case)
        ]
        if unseen:
            hint = "compare a field that every case has, or all of the input"
            raise InputError(f"{listed(unseen, 5)} cannot be compared, having nothing in {listed(names)}", hint)

    def _lacks(self, case: int) -> bool:
        return all(field.values[case] is None for field in self.fields)


def _knowing(form: Form, column: Sequence[Any]) -> Form:
    """With what the suite shows of how the field may be written elsewhere."""
    types = set(map(type, column)) - {type(None)}
    if types == {Moment}:
        return replace(form, moments=frozenset(filter(None, column)))
    if types <= NUMBER_TYPES and abs(largest := max(filter(None, column), key=abs, default=0)) >= LEAST_EPOCH:
        return replace(form, epoch=largest)
    return form
