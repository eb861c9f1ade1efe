"""The outputs of a run under way, kept so that `--resume` need not call the system for them again.

A journal is not evidence. Its writer holds a lock on it, so an unlocked one is an interrupted run.
"""

import fcntl
import os
import struct
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import msgspec

from oloproof_runtime.engine.store import Store
from oloproof_runtime.engine.workers.messages import FileStamps, Reply
from oloproof_runtime.engine.workers.stamps import is_untouched, merge_stamps
from oloproof_schema.errors import InputError, listed
from oloproof_schema.record import Owner
from oloproof_schema.runs.record import Run, Unfinished

_FRAME = struct.Struct("<QI")


class Start(msgspec.Struct, tag=True):
    created_at: str
    fingerprints: dict[str, str]
    settings: str | None
    checkpoint: str | None
    project: str = ""
    spec: str = ""


class KeptOutputs(msgspec.Struct, tag="Outputs"):
    key: str
    rows: list[int]
    lines: list[bytes]


class Files(msgspec.Struct, tag=True):
    step: str
    stamps: FileStamps


Entry = Start | KeptOutputs | Files


def _entries(file: IO[bytes]) -> Iterator[Entry]:
    """Stops at a torn or damaged frame, and leaves the file just after the last whole one."""
    decoder, end = msgspec.msgpack.Decoder(Entry), os.fstat(file.fileno()).st_size
    while (position := file.tell()) + _FRAME.size <= end:
        size, checksum = _FRAME.unpack(file.read(_FRAME.size))
        if not 0 < size <= end - position or zlib.crc32(data := file.read(size)) != checksum:
            file.seek(position)
            return
        yield decoder.decode(data)


@dataclass
class Interrupted:
    path: Path
    start: Start

    def as_record(self) -> Unfinished:
        return Unfinished(created_at=self.start.created_at, project=self.start.project, spec=self.start.spec)


def interrupted_runs(store: Store, owner: Owner, checkpoint: str | None = None) -> list[Interrupted]:
    """Oldest first. Those that `seeds` began are found only by their checkpoint."""
    found = []
    for path in (store.path / "pending").glob("*.journal"):
        try:
            with path.open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                start = next(_entries(file), None)
        except (BlockingIOError, FileNotFoundError):
            continue
        if isinstance(start, Start) and owner.owns(start) and start.checkpoint == checkpoint and path.exists():
            found.append(Interrupted(path, start))
    return sorted(found, key=lambda run: run.start.created_at)


def unfinished_runs(store: Store, owner: Owner) -> list[Unfinished]:
    """The runs that were interrupted or could not start, and that no finished run of their spec has followed."""
    attempts = [stored.record for stored in store.records(Unfinished) if owner.owns(stored.record)]
    attempts += [run.as_record() for run in interrupted_runs(store, owner)]
    finished = [run for run in store.headings(Run.folder) if run.checkpoint is None] if attempts else []
    return [
        attempt
        for attempt in attempts
        if not any(run.created_at > attempt.created_at and Owner.of(run).owns(attempt) for run in finished)
    ]


def read_journal(path: Path) -> list[Entry]:
    with path.open("rb") as file:
        return list(_entries(file))


class Journal:
    def __init__(self, store: Store, start: Start, carried_over: list[Entry]) -> None:
        self._store, self._start = store, start
        self._path = store.path / "pending" / f"{os.urandom(8).hex()}.journal"
        self._path.parent.mkdir(exist_ok=True)
        self._file = self._path.open("xb")
        fcntl.flock(self._file, fcntl.LOCK_EX)
        for entry in (start, *carried_over):
            self.append(entry)

    def append(self, entry: Entry) -> None:
        data = msgspec.msgpack.encode(entry)
        self._file.write(_FRAME.pack(len(data), zlib.crc32(data)) + data)
        self._file.flush()

    def finish(self) -> None:
        """Call once the run is stored. Earlier attempts at the same work go too."""
        self._path.unlink()
        for earlier in interrupted_runs(self._store, Owner.of(self._start), self._start.checkpoint):
            if earlier.start.fingerprints == self._start.fingerprints:
                earlier.path.unlink(missing_ok=True)

    def close(self) -> None:
        self._file.close()


class Resumption:
    """Keeps a run's answers as they come, and gives those of an interrupted run back to `--resume`."""

    def __init__(self, store: Store, start: Start) -> None:
        self.files: defaultdict[str, FileStamps] = defaultdict(dict)
        """By step id, across every attempt."""
        self._store, self._start = store, start
        self._earlier: list[Entry] = []
        self._outputs: defaultdict[str, list[KeptOutputs]] = defaultdict(list)
        self._noted: dict[str, int] = {}
        self._journal: Journal | None = None

    def pick_up(self, root: Path, notice: Callable[[str], None]) -> None:
        interrupted = interrupted_runs(self._store, Owner.of(self._start))
        if not interrupted:
            notice("There is no interrupted run, so this one starts afresh.")
            return
        alike = [run for run in interrupted if run.start.fingerprints == self._start.fingerprints]
        # An attempt that was killed while copying the one before holds less than that one.
        chosen = max(alike, key=lambda run: run.path.stat().st_size, default=interrupted[-1])
        changed = [
            part for part, digest in chosen.start.fingerprints.items() if self._start.fingerprints[part] != digest
        ]
        self._earlier = read_journal(chosen.path)[1:]
        for entry in self._earlier:
            if isinstance(entry, KeptOutputs):
                self._outputs[entry.key].append(entry)
            elif isinstance(entry, Files):
                merge_stamps(self.files[entry.step], entry.stamps)
        stamps = {name: stamp for files in self.files.values() for name, stamp in files.items() if stamp}
        changed += [name for name, stamp in stamps.items() if not is_untouched(root / name, stamp)]
        if chosen.start.settings != self._start.settings:
            changed.append("environment")
        if changed:
            raise InputError(f"cannot resume: {listed(changed)} changed since the interruption", "run without --resume")

    def begin(self) -> Journal:
        self._start.created_at = self._store.next_time(Run.folder)
        self._journal = Journal(self._store, self._start, self._earlier)
        self._earlier = []
        return self._journal

    def answered(self, key: str) -> dict[int, bytes]:
        entries = self._outputs.pop(key, ())
        return {row: line for entry in entries for row, line in zip(entry.rows, entry.lines, strict=True)}

    def keep(self, step: str, key: str, reply: Reply, files: FileStamps) -> None:
        """Failed calls are not kept, so a resumed run tries them again."""
        assert self._journal
        if len(files) != self._noted.get(step):
            self._noted[step] = len(files)
            self._journal.append(Files(step, {n: s for n, s in files.items() if self.files[step].get(n, ()) != s}))
            merge_stamps(self.files[step], files)
        rows, lines = reply.rows, reply.outputs
        if reply.errors:
            lines = [line for row, line in zip(rows, lines, strict=True) if row not in reply.errors]
            rows = [row for row in rows if row not in reply.errors]
        self._journal.append(KeptOutputs(key, rows, lines))

    def finish(self) -> None:
        assert self._journal
        self._journal.finish()
