"""This module checks, tidies and unites stores."""

import fcntl
import re
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from oloproof_files.paths import locked
from oloproof_runtime.engine.journal import interrupted_runs, unfinished_runs
from oloproof_runtime.engine.store import Store
from oloproof_schema.canonical import digest_bytes, encode
from oloproof_schema.errors import Diagnostic, InputError
from oloproof_schema.record import Owner, Record, Stored, Withheld
from oloproof_schema.record_types import RECORD_TYPES

# The folder may hold a user's files too. Only these names are ours.
_OBJECT = r"objects/([0-9a-f]{2})/\1[0-9a-f]{62}"
_RECORD = r"records/\w+/[0-9a-f]{64}\.json"
_JOURNAL = r"pending/[0-9a-f]{16}\.journal"
_TEMPORARY = r"(\.format|objects/[0-9a-f]{2}/\.[0-9a-f]{64}|records/\w+/\.[0-9a-f]{64}\.json)\.[0-9a-f]{12}\.tmp"


@dataclass
class Tally:
    records: int = 0
    objects: int = 0
    bytes: int = 0
    problems: list[Diagnostic] = field(default_factory=list)


def _require(store: Store) -> None:
    if not (store.path / "format").exists() and not (store.path / "records").exists():
        raise InputError("there is no store here", "make one with `oloproof run`", store.place(store.path))


def _ours(store: Store, glob: str, name: str) -> list[Path]:
    named = (path for path in store.path.glob(glob) if re.fullmatch(name, path.relative_to(store.path).as_posix()))
    return sorted(filter(Path.is_file, named))


def _records(store: Store, problems: list[Diagnostic]) -> list[Stored[Record]]:
    records: list[Stored[Record]] = []
    for folder, paths in groupby(_ours(store, "records/*/*", _RECORD), lambda path: path.parent.name):
        if folder not in RECORD_TYPES:
            place = store.place(store.path / "records" / folder)
            problems.append(Diagnostic("these records are of an unknown kind", place, "upgrade Oloproof"))
            continue
        for path in paths:
            try:
                records.append(store.load(RECORD_TYPES[folder], path.stem))
            except InputError as error:
                problems += error.diagnostics
    return records


def _object_files(store: Store) -> list[Path]:
    return _ours(store, "objects/*/*", _OBJECT)


def verify(store: Store) -> Tally:
    """Reads every byte."""
    _require(store)
    tally = Tally()
    with locked(store.path, fcntl.LOCK_SH):
        records = [stored.record for stored in _records(store, tally.problems)]
        withheld = {digest for record in records if isinstance(record, Withheld) for digest in record.absent}
        needed = {digest for record in records for digest in record.objects()} - withheld
        for path in sorted({*_object_files(store), *map(store.object_path, needed)}):
            try:
                tally.bytes += len(store.verified(path))
                tally.objects += 1
            except InputError as error:
                tally.problems += error.diagnostics
    tally.records = len(records)
    return tally


def collect_garbage(store: Store, dry_run: bool = False) -> Tally | None:
    """None if a writer is at work: its objects have no record yet, so nothing can safely go."""
    _require(store)
    try:
        with locked(store.path, fcntl.LOCK_EX | fcntl.LOCK_NB):
            garbage = _garbage(store)
            tally = Tally(objects=len(garbage), bytes=sum(path.stat().st_size for path in garbage))
            for path in () if dry_run else garbage:
                path.unlink()
            return tally
    except BlockingIOError:
        return None


def _garbage(store: Store) -> list[Path]:
    problems: list[Diagnostic] = []
    needed = {digest for stored in _records(store, problems) for digest in stored.record.objects()}
    if problems:
        raise InputError([*problems, Diagnostic("nothing was removed, as these records may refer to any object")])
    unfinished = unfinished_runs(store, Owner())
    resumable = {run.path for run in interrupted_runs(store, Owner()) if run.as_record() in unfinished}
    return [
        *(path for path in _object_files(store) if path.name not in needed),
        *(path for glob in (".*", "objects/*/.*", "records/*/.*") for path in _ours(store, glob, _TEMPORARY)),
        *(path for path in _ours(store, "pending/*", _JOURNAL) if path not in resumable),
    ]


def merge(target: Store, sources: list[Store], with_content: bool = True) -> Tally:
    """Copies what `target` lacks or holds damaged. A damaged source changes nothing."""
    tally = Tally()
    objects: dict[str, Store] = {}
    records: list[tuple[Store, Stored[Record]]] = []
    for source in sources:
        _require(source)
        for stored in _records(source, tally.problems):
            records.append((source, stored))
            wanted = stored.record.objects() if with_content else stored.record.public_objects()
            objects |= {digest: source for digest in wanted if not source.is_withheld(digest)}
    if tally.problems:
        raise InputError(tally.problems)
    for digest, source in objects.items():
        source.verified(source.object_path(digest))
    with target.writing():
        for digest, source in objects.items():
            if target.save(target.object_path(digest), data := source.verified(source.object_path(digest))):
                tally.objects += 1
                tally.bytes += len(data)
        # Markers go before their records, so that a crash leaves no record whose content seems lost.
        for _, stored in records:
            needed = set(stored.record.objects())
            if not needed <= objects.keys():
                _mark(target, Withheld(absent=sorted(needed - set(stored.record.public_objects()))))
        for attempt in (attempt for source in sources for attempt in unfinished_runs(source, Owner())):
            _mark(target, attempt)
        target.sync()
        for source, stored in records:
            data = source.verified(source.record_path(stored.record.folder, stored.id))
            tally.records += target.save(target.record_path(stored.record.folder, stored.id), data)
        target.sync()
    return tally


def _mark(store: Store, marker: Record) -> None:
    """A marker keeps its own time, or has none, so merging twice writes the same file."""
    data = encode(marker.plain())
    store.save(store.record_path(marker.folder, digest_bytes(data)), data)
