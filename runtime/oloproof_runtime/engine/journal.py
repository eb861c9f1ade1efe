"""A journal keeps the outputs of a run under way, so that `--resume` need not call the system for them again.

A journal is not evidence. Its writer holds a lock on it, so an unlocked one is an interrupted run.
"""

import fcntl
import os
import struct
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import IO

import msgspec

from oloproof_runtime.engine.spool import Held, Spool
from oloproof_runtime.engine.store import Store
from oloproof_runtime.engine.workers.messages import Cost, Reply, Touches
from oloproof_runtime.engine.workers.stamps import is_untouched
from oloproof_schema.cells import Cells, cells_of, take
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
    frame: bytes = b""
    costs: list[Cost] = []


class Files(msgspec.Struct, tag=True):
    step: str
    touches: Touches = msgspec.field(default_factory=Touches)


class Watched(msgspec.Struct, tag=True):
    """The project's watched files when the run began."""

    names: list[str]


Entry = Start | KeptOutputs | Files | Watched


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


def read_journal(path: Path) -> Iterator[Entry]:
    with path.open("rb") as file:
        yield from _entries(file)


class Journal:
    def __init__(self, store: Store, start: Start, carried_over: Iterable[Entry]) -> None:
        self._store, self._start = store, start
        self._path = store.path / "pending" / f"{os.urandom(8).hex()}.journal"
        self._path.parent.mkdir(exist_ok=True)
        self._file = self._path.open("xb")
        fcntl.flock(self._file, fcntl.LOCK_EX)
        for entry in chain([start], carried_over):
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

    def __init__(self, store: Store, start: Start, spool: Spool) -> None:
        self.touches: defaultdict[str, Touches] = defaultdict(Touches)
        """By step id, of the interrupted attempts."""
        self.watched: list[str] = []
        self.earlier: Path | None = None
        self._store, self._start, self._spool = store, start, spool
        self._outputs: defaultdict[str, dict[int, Held]] = defaultdict(dict)
        self.costs: defaultdict[str, dict[int, Cost]] = defaultdict(dict)
        self._journal: Journal | None = None

    def pick_up(self, root: Path) -> list[str]:
        """Takes in the interrupted run, if there is one, and names what has changed since."""
        if not (interrupted := interrupted_runs(self._store, Owner.of(self._start))):
            return []
        alike = [run for run in interrupted if run.start.fingerprints == self._start.fingerprints]
        # An attempt that was killed while copying the one before holds less than that one.
        chosen = max(alike, key=lambda run: run.path.stat().st_size, default=interrupted[-1])
        changed = [
            part for part, digest in chosen.start.fingerprints.items() if self._start.fingerprints[part] != digest
        ]
        self.earlier = chosen.path
        for entry in read_journal(chosen.path):
            if isinstance(entry, KeptOutputs):
                lines = cells_of(entry.frame).lines if entry.frame else entry.lines
                self._outputs[entry.key].update(zip(entry.rows, self._spool.hold(lines), strict=True))
                self.costs[entry.key].update(zip(entry.rows, entry.costs, strict=False))
            elif isinstance(entry, Files):
                self.touches[entry.step].add(entry.touches)
            elif isinstance(entry, Watched):
                self.watched = entry.names
        for touches in self.touches.values():
            stamps = {name: s for name, s in touches.stamps.items() if s and name not in touches.rewritable}
            changed += [name for name, stamp in stamps.items() if not is_untouched(root / name, stamp)]
        return changed + ["environment"] * (chosen.start.settings != self._start.settings)

    def begin(self, watched: list[str]) -> Journal:
        self._start.created_at = self._store.next_time(Run.folder)
        self.watched = watched
        earlier = islice(read_journal(self.earlier), 1, None) if self.earlier else ()
        self._journal = Journal(self._store, self._start, chain(earlier, [Watched(watched)]))
        return self._journal

    def answered(self, key: str) -> dict[int, Held]:
        return self._outputs.pop(key, {})

    def keep(self, step: str, key: str, reply: Reply) -> None:
        """Failed calls and redacted outputs are not kept, so a resumed run makes those calls again."""
        assert self._journal
        if reply.touches != Touches():
            self._journal.append(Files(step, reply.touches))
        rows, lines, costs = reply.rows, reply.outputs, reply.costs
        if unfit := {*reply.errors, *reply.unredacted}:
            fit = [at for at, row in enumerate(rows) if row not in unfit]
            rows, lines, costs = take(rows, fit), take(lines, fit), costs and take(costs, fit)
        lines, frame = ([], lines.data) if isinstance(lines, Cells) else (list(lines), b"")
        self._journal.append(KeptOutputs(key, list(rows), lines, frame, costs))

    def finish(self) -> None:
        assert self._journal
        self._journal.finish()
