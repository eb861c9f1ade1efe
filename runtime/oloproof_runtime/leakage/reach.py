"""This module says which cases a training file could have shown. What could not be compared is never `clean`."""

import shlex

from oloproof_files.source import DataFile
from oloproof_runtime.leakage.findings import Findings, TextSeen
from oloproof_runtime.leakage.scanner import Scanner
from oloproof_schema.errors import InputError, closest, counted, listed

_DOCUMENT = 200
_TIMES_A_CASE = 4
"""Rows are documents, which no short case could equal, if they are this many characters and cases long on average."""


class Reach:
    def __init__(self, scanner: Scanner) -> None:
        self._index, self._fields, self._ids = scanner.index, scanner.suite.fields, scanner.suite.ids
        passages = scanner.passages
        self._long, self._short = (
            {entry for group in groups for passage in group for entry in passage.entries}
            for groups in ((passages.long.values(), passages.short.values()) if passages else ((), ()))
        )
        sizes = (passages and passages.sizes) or [0]
        self._shortest, self._document = min(sizes), max(_DOCUMENT, _TIMES_A_CASE * sum(sizes) / len(sizes))
        self.too_short: set[int] = set()
        """The entries that could not be looked for in some file."""
        self.documents: str | None = None
        """The first such file."""
        self._uncompared: set[int] | None = None
        self._why: InputError | None = None
        self._needing: dict[tuple[int, ...], set[int]] = {}

    def note(self, file: DataFile, found: Findings) -> None:
        index, fields, unconfirmed = self._index, self._fields, found.unconfirmed
        absent = [number for number in unconfirmed if number not in found.fields]
        unlike = [number for number, seen in unconfirmed.items() if seen]
        needs = self._entries_with((*absent, *unlike)) - self._sought_in(found.text, file)
        # A blank column is a real difference from some cases, but one that rules out every case is a lost column.
        blank = [number for number in unconfirmed if number not in (*absent, *unlike)]
        if blank and len(self._entries_with(tuple(blank))) == len(index.cases):
            message = f"{listed(fields[n].sought_name for n in blank)} is blank in every row, so no row could match"
            raise file.refusal(message, "choose the fields to compare with --field")
        if needs:
            error = self._lacking(file, found, absent) if absent else self._unlike(file, unlike[0], found)
            if len(needs) == len(index.cases):
                raise error
            self._why = self._why or error
        if found.holds_cases and not unlike:
            # A case file holds whole inputs, so a field that it never has is a real difference, not a lost column.
            needs -= self._entries_with(tuple(n for n in range(len(fields)) if n not in unconfirmed))
        self._uncompared = needs if self._uncompared is None else self._uncompared & needs

    def _entries_with(self, fields: tuple[int, ...]) -> set[int]:
        if fields not in self._needing:
            columns = (self._index.columns[field] for field in fields)
            self._needing[fields] = {e for column in columns for e, value in enumerate(column) if value is not None}
        return self._needing[fields]

    def _sought_in(self, text: TextSeen, file: DataFile) -> set[int]:
        """The entries that the search for quotations answers for, if only as too short."""
        if not text.is_plain_text and (not text.rows or text.longest < self._shortest):
            return set()
        is_documents = text.is_plain_text or (text.size > self._document * text.rows and not text.has_messages)
        if is_documents and self._short:
            self.too_short, self.documents = self._short, self.documents or file.name
        if not (text.is_loose or is_documents):
            return set()
        return self._long | self._short if is_documents or text.has_values else self._long

    def refuse_uncompared(self) -> None:
        if self._uncompared and self._why:
            ids, cause = self.ids_of(self._uncompared), self._why.diagnostics[0]
            message = f"{counted(len(ids), 'case')} could not be compared ({listed(ids, 3)}): {cause.message}"
            raise InputError(message, cause.hint, cause.place)

    def ids_of(self, entries: set[int]) -> list[str]:
        return [self._ids[case] for case in sorted(case for entry in entries for case in self._index.cases[entry])]

    def _unlike(self, file: DataFile, field: int, found: Findings) -> InputError:
        message = (
            f"`{self._fields[field].sought_name}` holds {' and '.join(sorted(found.unconfirmed[field]))} here, "
            f"but {' and '.join(sorted(self._index.kinds[field]))} in the suite, so no row could match"
        )
        return file.refusal(message, "give the data as cases hold it, or choose fields with --field")

    def _lacking(self, file: DataFile, found: Findings, absent: list[int]) -> InputError:
        fields, columns = [self._fields[number] for number in absent], [".".join(path) for path in found.columns]
        if similar := closest(fields[0].sought[-1], columns):
            hint = f"if it is `{similar}` here, say so with `--field {shlex.quote(f'{fields[0].name}={similar}')}`"
        else:
            hint = f"its rows have {listed(columns) or 'no keys'}; name a field's column with `--field KEY=COLUMN`"
        if usable := [field.name for number, field in enumerate(self._fields) if number not in found.unconfirmed]:
            hint += f", and add a --field for each other one to compare, of {listed(usable, 6)}"
        return file.refusal(f"no training row has {listed(field.sought_name for field in fields)}", hint)
