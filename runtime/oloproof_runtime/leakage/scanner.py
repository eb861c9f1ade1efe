"""A scanner holds the suite in every form in which it is sought, and streams one part of the training data past it."""

from collections.abc import Iterator
from os.path import relpath
from pathlib import Path
from typing import TYPE_CHECKING

from oloproof_files.bulk import collector_paused
from oloproof_files.media import MediaFiles
from oloproof_files.source import DataFile
from oloproof_runtime.leakage.blocks import Block, Layouts, MappingBlock, read_blocks
from oloproof_runtime.leakage.cases import Compared, SuiteFields
from oloproof_runtime.leakage.copies import CaseIndex
from oloproof_runtime.leakage.findings import Findings
from oloproof_runtime.leakage.parts import Part, is_plain_text
from oloproof_runtime.leakage.values import Kind, kind_of

if TYPE_CHECKING:
    from oloproof_runtime.leakage.near import NearSearch
    from oloproof_runtime.leakage.passages import Passages
    from oloproof_runtime.leakage.quotations import QuotationSearch

_MEDIA_IN_A_BLOCK = 512


class Scanner:
    def __init__(self, suite: SuiteFields, root: Path) -> None:
        self.suite, self.root, self.index = suite, root, CaseIndex(suite)
        self.near: NearSearch | None = None
        self.passages: Passages | None = None
        self._quotations: QuotationSearch | None = None
        if self.index.prose:
            from oloproof_runtime.leakage import passages, quotations

            written = [
                [suite.fields[field].values[cases[0]] for field in self.index.prose] for cases in self.index.cases
            ]
            self.passages = passages.Passages(written)
            self._quotations = quotations.QuotationSearch(self.passages, suite.check.near)

    def near_search(self) -> "NearSearch | None":
        """It is built when first needed, which a corpus of documents spares."""
        if self.suite.check.near and not self.near:
            from oloproof_runtime.leakage.near import NearSearch

            self.near = NearSearch(self.index, self.suite.check.tolerance)
        return self.near

    def file_of(self, part: Part) -> DataFile:
        path, check = self.root / part.file, self.suite.check
        names = [field.sought[-1] for field in self.suite.fields]
        return DataFile(path, relpath(path), check.types, columns=names, reading=check, setting="leakage")

    def scan(self, part: Part) -> Findings:
        file, index = self.file_of(part), self.index
        found = Findings(unconfirmed={number: set[Kind]() for number, kinds in enumerate(index.kinds) if kinds})
        try:
            with collector_paused():
                if self.passages and not part.media and is_plain_text(file.path):
                    self._scan_text(file, found)
                else:
                    self._scan_rows(part, Layouts(file, self.suite.fields, part.partition), found)
        finally:
            # Each search starts afresh, even after an error.
            close, crowded = self.near.finish(set(found.exact)) if self.near else ((), ())
            quoted, edited = self._quotations.finish() if self._quotations else ({}, {})
        for entry, (row, words) in quoted.items():
            found.exact[entry] = min(found.exact.get(entry, (row, words)), (row, words))
        found.near = dict.fromkeys(close, (0, "")) | {entry: (row, words) for entry, (row, words) in edited.items()}
        found.crowded, found.lines = set(crowded), file.lines_read
        return found

    def _scan_text(self, file: DataFile, found: Findings) -> None:
        from oloproof_runtime.leakage.documents import of_text_file

        assert self.passages and self._quotations
        for document in of_text_file(file, max(self.passages.sizes, default=0), found.text):
            self._quotations.add([document])
            found.rows = 1

    def _scan_rows(self, part: Part, layouts: Layouts, found: Findings) -> None:
        index, file = self.index, layouts.file
        if part.media:
            blocks, media = self._media_blocks(layouts, part.media), MediaFiles(file.path, file.path)
        else:
            numeric = {number for number, kinds in enumerate(index.kinds) if kinds == {"numbers"}}
            blocks = read_blocks(layouts, numeric, part.span and range(*part.span), bool(index.prose))
            media = MediaFiles(self.root, file.path.parent, file.embedded)
        for block in blocks:
            compared = Compared(block, index.forms, layouts, media, self.suite.check.near)
            for number, seen in list(found.unconfirmed.items()):
                seen.update(kind_of(value) for value in compared.column(number) if value is not None)
                if seen & index.kinds[number]:
                    del found.unconfirmed[number]
            if layouts.found:
                if near := self.near_search():
                    near.add(compared)
                for row, entry in index.copies_in(compared):
                    found.exact.setdefault(entry, (block.numbers[row], ""))
            if self._quotations and not part.media:
                from oloproof_runtime.leakage.documents import of_rows

                documents = of_rows(block, layouts, index, found.text)
                self._quotations.add(documents)
                found.skipped_rows += min(block.skipped_rows(), sum(not document.data for document in documents))
            else:
                found.skipped_rows += block.skipped_rows()
            found.rows += len(compared)
        found.fields, found.holds_cases, found.columns = layouts.found, layouts.holds_cases, list(layouts.first_paths)

    def _media_blocks(self, layouts: Layouts, names: list[str]) -> Iterator[Block]:
        key = next(f.sought_name for f, form in zip(self.suite.fields, self.suite.forms, strict=True) if form.files)
        for start in range(0, len(names), _MEDIA_IN_A_BLOCK):
            rows = [{key: name} for name in names[start : start + _MEDIA_IN_A_BLOCK]]
            yield MappingBlock(layouts, rows, [0] * len(rows))
        layouts.file.check()
