"""This module has every training file scanned, and gathers what was found into a check."""

from collections.abc import Callable, Iterator
from itertools import groupby
from os.path import relpath
from pathlib import Path

from msgspec.structs import replace

from oloproof_files.media import is_media_name
from oloproof_files.paths import files_under, relative
from oloproof_files.shards import is_data, is_ignored
from oloproof_runtime.leakage.findings import Findings
from oloproof_runtime.leakage.named_files import media_digest
from oloproof_runtime.leakage.parts import Part, files_of, is_plain_text, parts_of
from oloproof_runtime.leakage.reach import Reach
from oloproof_runtime.leakage.scanner import Scanner
from oloproof_runtime.leakage.spreading import Scanned
from oloproof_schema.errors import InputError, Place, counted, listed
from oloproof_schema.leakage.record import LeakageCheck, Spot, TrainingFile

_MAY_HOLD_ROWS = (".pdf", ".npy")


class Scan:
    def __init__(self, scanner: Scanner, progress: Callable[[int, int], None]) -> None:
        """`progress` takes the megabytes that are done, and their total."""
        self._scanner, self._suite, self._root, self._progress = scanner, scanner.suite, scanner.root, progress
        self._reach, self._found = Reach(scanner), set[int]()
        self._suffixes = {Path(name).suffix.lower() for name in self._suite.files}
        self._names_files = any(form.files for form in self._suite.forms)
        self.words: dict[str, str] = {}
        """Those that quote each case."""

    def run(self, digests: dict[str, str], declared: bool, spread: Callable[[list[Part]], Scanned]) -> LeakageCheck:
        """`digests` has each training file's."""
        parts = [part for name in digests for part in self._parts(name)]
        by_source = {name: list[tuple[Part, Findings]]() for name in digests}
        for part, found in self._of_each_file(parts, spread):
            by_source[part.source].append((part, found))
        files = [self._training_file(name, digests[name], scanned) for name, scanned in by_source.items()]
        self._reach.refuse_uncompared()
        short, check = self._reach.ids_of(self._reach.too_short - self._found), self._suite.check
        if short and not (self._found or check.allow_short):
            raise InputError(
                f"no leak was found, but {counted(len(short), 'case')} of {len(self._suite.ids):,} "
                f"({listed(short, 3)}) cannot be looked for inside long documents, being too short",
                "accept that with --allow-short, or `allow_short: true` under `leakage`; "
                "or if a column holds whole inputs, name it with `--field KEY=COLUMN`",
                Place(self._reach.documents or ""),
            )
        return LeakageCheck(
            suite=self._suite.suite.digest,
            cases=len(self._suite.ids),
            options=check,
            files=files,
            declared=declared,
            empty_cases=len(self._scanner.index.blank),
            short_cases=len(short),
            identifiers=self._suite.identifiers,
        )

    def _is_like_the_suites(self, path: Path) -> bool:
        is_named = is_media_name(path.name) or (path.suffix.lower() in self._suffixes and not is_data(path))
        return self._names_files and is_named

    def _is_scanned(self, path: Path) -> bool:
        return is_data(path) or (is_plain_text(path) and self._scanner.passages is not None)

    def _parts(self, name: str) -> Iterator[Part]:
        def is_understood(path: Path) -> bool:
            holds_no_case = is_media_name(path.name) and path.suffix.lower() not in _MAY_HOLD_ROWS
            return self._is_scanned(path) or self._is_like_the_suites(path) or holds_no_case

        check, folder = self._suite.check, self._root / name
        paths = files_of(self._root, name, check, is_understood)
        if folder.is_dir():
            media, paths = list(filter(self._is_like_the_suites, paths)), list(filter(self._is_scanned, paths))
            if any(map(is_plain_text, paths)):
                # Among other documents, a README is one more.
                texts = (
                    p
                    for p in files_under(folder)
                    if is_plain_text(p) and not is_ignored(relative(p, self._root), check.ignore)
                )
                paths = sorted({*paths, *texts})
            if media and (len(self._suite.fields) == 1 or not paths):
                yield Part(name, name, 0, media=[relative(path, folder) for path in media])
        near = None if self._scanner.passages else self._scanner.near_search()
        for path in paths:
            yield from parts_of(self._root, name, path, not (check.encoding or (near and near.needs_whole_files)))

    def _of_each_file(
        self, parts: list[Part], spread: Callable[[list[Part]], Scanned]
    ) -> Iterator[tuple[Part, Findings]]:
        findings: dict[int, Findings] = {}
        whole: dict[tuple[str, str], Findings] = {}
        done, total = 0, -(-sum(part.size for part in parts) // 10**6)
        self._progress(0, total)
        for number, found in spread(parts):
            part = parts[number]
            if found:
                findings[number] = found
            elif (part.source, part.file) not in whole:
                # Read here and from its start, a file's error is raised with its true line.
                whole[part.source, part.file] = self._scanner.scan(replace(part, span=None))
            done += part.size
            self._progress(done // 10**6, total)
        self._progress(total, total)
        for key, numbers in groupby(range(len(parts)), lambda number: (parts[number].source, parts[number].file)):
            first, *later = numbers
            for number in () if key in whole else later:
                findings[first].extend(findings[number])
            yield parts[first], whole.get(key) or findings[first]

    def _training_file(self, name: str, digest: str, scanned: list[tuple[Part, Findings]]) -> TrainingFile:
        if scanned and scanned[0][0].media:
            # A table of labels may lie among the images.
            scanned = [(part, found) for part, found in scanned if found.fields or part.file.endswith(".parquet")]
        if not any(found.rows for _, found in scanned):
            message = "there are no training rows here, so nothing can be compared"
            raise InputError(message, place=Place(relpath(self._root / name)))
        spots: dict[int, tuple[Spot, str]] = {}
        for part, found in scanned:
            if found.rows:
                self._reach.note(self._scanner.file_of(part), found)
        exact = {entry for _, found in scanned for entry in found.exact}
        for part, found in scanned:
            near = {entry: each for entry, each in found.near.items() if entry not in exact}
            for entry, (row, words) in (near | found.exact).items():
                spots.setdefault(entry, (Spot(file=part.file, row=row or None), words))
        self._found.update(spots)
        ids_of = self._reach.ids_of
        by_case = {case_id: spot for entry, spot in sorted(spots.items()) for case_id in ids_of({entry})}
        self.words = {case_id: words for case_id, (_, words) in by_case.items()} | self.words
        return TrainingFile(
            path=name,
            digest=digest,
            rows=sum(found.rows for _, found in scanned),
            leaked=ids_of(exact),
            near=ids_of(spots.keys() - exact),
            media=media_digest(self._root, name, self._suite.check) if self._names_files else None,
            skipped_rows=sum(found.skipped_rows for _, found in scanned),
            crowded=len(ids_of({entry for _, found in scanned for entry in found.crowded} - spots.keys())),
            spots={case_id: spot for case_id, (spot, _) in by_case.items()},
        )
