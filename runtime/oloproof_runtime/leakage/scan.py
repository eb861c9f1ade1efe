"""Streams each training file past the suite. Whatever keeps a case from being compared is an error, never `clean`."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from os.path import relpath
from pathlib import Path
from typing import TYPE_CHECKING

from oloproof_files.media import MediaFiles
from oloproof_files.paths import files_under
from oloproof_files.source import DataFile
from oloproof_runtime.leakage.blocks import Block, Layouts, MappingBlock, read_blocks
from oloproof_runtime.leakage.cases import CaseIndex, Compared, SuiteFields
from oloproof_runtime.leakage.named_files import data_files, is_image_name, media_digest
from oloproof_runtime.leakage.values import Kind, kind_of, were_single
from oloproof_schema.errors import InputError, Place, closest, counted, listed
from oloproof_schema.leakage.record import LeakageCheck, TrainingFile

if TYPE_CHECKING:
    from oloproof_runtime.leakage.near import NearSearch

_IMAGES_IN_A_BLOCK = 512


@dataclass
class _Tally:
    """Of one training file or folder."""

    exact: set[int] = field(default_factory=set)
    near: set[int] = field(default_factory=set)
    crowded: set[int] = field(default_factory=set)
    rows: int = 0
    skipped_rows: int = 0


class Scan:
    def __init__(self, suite: SuiteFields, root: Path, progress: Callable[[int], None]) -> None:
        """`progress` takes the number of training files that are done."""
        self._suite, self._root, self._progress = suite, root, progress
        self._index = CaseIndex(suite, suite.forms)
        self._near: NearSearch | None = None
        self._uncompared: set[int] | None = None
        self._why_uncompared: InputError | None = None

    def run(self, digests: dict[str, str], declared: bool) -> LeakageCheck:
        """`digests` has each training file's."""
        files: list[TrainingFile] = []
        for name, digest in digests.items():
            self._progress(len(files))
            files.append(self._scan_source(name, digest))
        self._progress(len(files))
        if self._uncompared and self._why_uncompared:
            ids = [self._suite.ids[case] for case in sorted(self._uncompared)]
            cause = self._why_uncompared.diagnostics[0]
            message = f"{counted(len(ids), 'case')} could not be compared ({listed(ids, 3)}): {cause.message}"
            raise InputError(message, cause.hint, cause.place)
        return LeakageCheck(
            suite=self._suite.suite.digest,
            cases=len(self._suite.ids),
            options=self._suite.check,
            files=files,
            declared=declared,
            empty_cases=len(self._index.blank),
        )

    def _scan_source(self, name: str, digest: str) -> TrainingFile:
        path, tally = self._root / name, _Tally()
        paths = data_files(path)
        names_files = any(form.files for form in self._suite.forms)
        wants_images = names_files and (len(self._suite.fields) == 1 or not paths)
        if wants_images and (images := [image for image in files_under(path) if is_image_name(image.name)]):
            layouts, paths = Layouts(DataFile(path, relpath(path)), self._suite.fields), []
            self._scan_file(layouts, self._image_blocks(layouts, images), MediaFiles(path, path), tally)
        numeric = {index for index, kinds in enumerate(self._index.kinds) if kinds == {"numbers"}}
        for part in paths:
            layouts = Layouts(DataFile(part, relpath(part)), self._suite.fields)
            self._scan_file(layouts, read_blocks(layouts, numeric), MediaFiles(self._root, part.parent), tally)
        if not tally.rows:
            raise InputError("there are no training rows here, so nothing can be compared", place=Place(relpath(path)))
        ids = self._suite.ids
        return TrainingFile(
            path=name,
            digest=digest,
            rows=tally.rows,
            leaked=[ids[case] for case in sorted(tally.exact)],
            near=[ids[case] for case in sorted(tally.near - tally.exact)],
            media=media_digest(self._root, paths) if names_files else None,
            skipped_rows=tally.skipped_rows,
            crowded=len(tally.crowded - tally.near - tally.exact),
        )

    def _image_blocks(self, layouts: Layouts, images: list[Path]) -> Iterator[Block]:
        """A folder of images, as rows that name one each."""
        key = next(f.sought_name for f, form in zip(self._suite.fields, self._suite.forms, strict=True) if form.files)
        for start in range(0, len(images), _IMAGES_IN_A_BLOCK):
            part = images[start : start + _IMAGES_IN_A_BLOCK]
            rows = [{key: str(image.relative_to(layouts.file.path))} for image in part]
            yield MappingBlock(layouts, rows, [0] * len(rows))
        layouts.file.check()

    def _scan_file(self, layouts: Layouts, blocks: Iterator[Block], media: MediaFiles, tally: _Tally) -> None:
        if (first := next(blocks, None)) is None:
            return
        index, near = self._prepared_for(first)
        unconfirmed = {number: set[Kind]() for number, kinds in enumerate(index.kinds) if kinds}
        exact: set[int] = set()
        for block in chain([first], blocks):
            compared = Compared(block, index.forms, layouts.file, media, near is not None)
            for number, seen in list(unconfirmed.items()):
                seen.update(kind_of(value) for value in compared.column(number) if value is not None)
                if seen & index.kinds[number]:
                    del unconfirmed[number]
            if near:
                near.add(compared)
            exact.update(entry for _, entry in index.copies_in(compared))
            tally.rows += len(compared)
            tally.skipped_rows += block.skipped_rows()
        self._note_uncompared(layouts, unconfirmed)
        close, crowded = near.finish(exact) if near else ((), ())
        for cases, entries in ((tally.exact, exact), (tally.near, close), (tally.crowded, crowded)):
            cases.update(case for entry in entries for case in index.cases[entry])

    def _prepared_for(self, block: Block) -> "tuple[CaseIndex, NearSearch | None]":
        forms = [
            replace(form, single=True) if not form.single and were_single(block.column(number)) else form
            for number, form in enumerate(self._suite.forms)
        ]
        if [form.single for form in forms] != [form.single for form in self._index.forms]:
            self._index, self._near = CaseIndex(self._suite, forms), None
        if self._suite.check.near and not self._near:
            from oloproof_runtime.leakage.near import NearSearch

            self._near = NearSearch(self._index, self._suite.check.tolerance)
        return self._index, self._near

    def _note_uncompared(self, layouts: Layouts, unconfirmed: dict[int, set[Kind]]) -> None:
        """`unconfirmed` has the fields in which the file never held what the suite does, with what it held."""
        index, fields = self._index, self._suite.fields
        absent = [number for number in unconfirmed if number not in layouts.found]
        unlike = [number for number, seen in unconfirmed.items() if seen]
        needs = Counter(entry for n in (*absent, *unlike) for entry, v in enumerate(index.columns[n]) if v is not None)
        # A blank column is a real difference from some cases, but one that rules out every case is a lost column.
        blank = [number for number in unconfirmed if number not in (*absent, *unlike)]
        if blank and all(any(index.columns[n][entry] is not None for n in blank) for entry in range(len(index.cases))):
            message = f"{listed(fields[n].sought_name for n in blank)} is blank in every row, so no row could match"
            raise layouts.file.refusal(message, "choose the fields to compare with --field")
        if needs:
            usable = [field.name for number, field in enumerate(fields) if number not in unconfirmed]
            if absent:
                error = _lacking(layouts, absent, usable)
            else:
                number = unlike[0]
                message = (
                    f"`{fields[number].sought_name}` holds {' and '.join(sorted(unconfirmed[number]))} here, "
                    f"but {' and '.join(sorted(index.kinds[number]))} in the suite, so no row could match"
                )
                error = layouts.file.refusal(message, "give the data as cases hold it, or choose fields with --field")
            if len(needs) == len(index.cases):
                raise error
            self._why_uncompared = self._why_uncompared or error
        if layouts.holds_cases and not unlike:
            # A case file holds whole inputs, so a field that it never has is a real difference, not a lost column.
            shared = [column for number, column in enumerate(index.columns) if number not in unconfirmed]
            needs = Counter(entry for entry in needs if all(column[entry] is None for column in shared))
        cases = {case for entry in needs for case in index.cases[entry]}
        self._uncompared = cases if self._uncompared is None else self._uncompared & cases


def _lacking(layouts: Layouts, absent: list[int], usable: list[str]) -> InputError:
    fields = [layouts.fields[number] for number in absent]
    columns = [".".join(path) for path in layouts.first_paths]
    if similar := closest(fields[0].sought[-1], columns):
        hint = f"if it is `{similar}` here, say so with `--field {fields[0].name}={similar}`"
    else:
        hint = f"its rows have {listed(columns) or 'no keys'}; name a field's column with `--field KEY=COLUMN`"
    if usable:
        hint += f", and add a --field for each other one to compare, of {listed(usable, 6)}"
    return layouts.file.refusal(f"no training row has {listed(field.sought_name for field in fields)}", hint)
