"""Cases and training rows, in the form in which they are held against each other."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from pathlib import Path
from typing import Any

from oloproof_files.media import MediaFiles, media_names
from oloproof_files.source import DataFile
from oloproof_files.suite import Suite
from oloproof_runtime.leakage.blocks import Block, Subset, picked
from oloproof_runtime.leakage.fields import compared_fields
from oloproof_runtime.leakage.named_files import contents_of, is_image_name, is_plainly_a_path
from oloproof_runtime.leakage.values import Form, Kind, kind_of, were_single
from oloproof_schema.errors import Diagnostic, InputError, Place, listed
from oloproof_schema.leakage.spec import LeakageSpec
from oloproof_schema.runs.suite import DatasetSpec

_MOST_SIEVES = 3
_LONG_TEXT = 200


class Compared:
    """A block of training rows."""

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


class SuiteFields:
    """The compared fields of every case."""

    def __init__(self, dataset: DatasetSpec, root: Path, check: LeakageSpec) -> None:
        self.check, self.suite = check, Suite(dataset, root)
        self.ids: list[str] = []
        self._inputs: list[Any] = []
        self._lines: list[int] = []
        found: set[str] = set()
        for cases in self.suite:
            self.ids += cases.values("id")
            self._inputs += cases.values("input")
            self._lines += cases.rows.numbers
            found.update(name for files in cases.values("files") if files for name in files)
        self.fields = compared_fields(self._inputs, check.fields)
        self.forms = [self._form(field.values, found) for field in self.fields]
        self.suite.file.check()

    def _form(self, values: list[Any], found: set[str]) -> Form:
        form = Form(self.check.round, were_single(values), not set(map(type, values)).isdisjoint((list, dict)))
        first = next(media_names(next((value for value in values if value), None)), "")
        if (is_image_name(first) and is_plainly_a_path(first)) or (found and not found.isdisjoint(media_names(values))):
            return replace(form, files=contents_of(values, self.suite.media, self.check.near, self._report))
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


class CaseIndex:
    """The suite's distinct inputs, called entries, each with the cases that have it."""

    def __init__(self, suite: SuiteFields, forms: list[Form]) -> None:
        self.forms = forms
        columns = [form.column(field.values) for form, field in zip(forms, suite.fields, strict=True)]
        cases = defaultdict[tuple[Any, ...], list[int]](list)
        for case, key in enumerate(zip(*columns, strict=True)):
            cases[key].append(case)
        self.blank = cases.pop((None,) * len(forms), []) if forms else list(range(len(suite.ids)))
        suite.refuse_if_left_out(self.blank)
        self.cases = list(cases.values())
        self.entries = {key: entry for entry, key in enumerate(cases)}
        firsts = [members[0] for members in self.cases]
        self.columns = [list(map(column.__getitem__, firsts)) for column in columns]
        self.kinds: list[set[Kind]] = []
        self.distinct: list[int] = []
        for column in self.columns:
            values = set(column)
            examples = dict(zip(map(type, values), values, strict=True)).values()
            self.kinds.append(
                {kind_of(v) for v in (values if str in map(type, examples) else examples) if v is not None}
            )
            self.distinct.append(len(values))
        self._sieves = [self._sieve(field) for field in self._most_telling()]

    def _most_telling(self) -> list[int]:
        def worth(field: int) -> tuple[bool, int]:
            return None not in self.columns[field], self.distinct[field]

        return sorted(range(len(self.columns)), key=worth, reverse=True)[:_MOST_SIEVES]

    def _sieve(self, field: int) -> tuple[int, bool, set[Any]]:
        column = self.columns[field]
        is_long = set(map(type, column)) == {str} and sum(map(len, column)) > _LONG_TEXT * len(column)
        if is_long and not self.forms[field].files and min(map(len, column)) > _LONG_TEXT // 4:
            return field, True, set(map(partial(_ends, self.forms[field]), column))
        return field, False, set(column)

    def copies_in(self, block: Compared) -> list[tuple[int, int]]:
        """Each row that equals an entry, with that entry. Most rows fall out at the first field."""
        rows: Subset = None
        for field, by_ends, known in self._sieves if len(self.columns) > 1 or self._sieves[0][1] else ():
            if by_ends:
                values: Any = map(partial(_ends, self.forms[field]), block.written(field, rows))
            else:
                values = block.column(field, rows)
            before = range(len(block)) if rows is None else rows
            rows = list(compress(before, map(known.__contains__, values)))
            if not rows:
                return []
            if len(rows) == len(block):
                rows = None
                break
        keys = zip(*(block.column(field, rows) for field in range(len(self.columns))), strict=True)
        entries = zip(range(len(block)) if rows is None else rows, map(self.entries.get, keys), strict=True)
        return [(row, entry) for row, entry in entries if entry is not None]


def _ends(form: Form, text: Any) -> Any:
    """The first and last words in their compared form, which cost little however long the text is."""
    if type(text) is not str:
        return None
    return form.value(" ".join([*text.split(None, 6)[:6], *text.rsplit(None, 6)[-6:]]))
