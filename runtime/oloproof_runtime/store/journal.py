"""The outputs of a run under way, kept so that `--resume` need not call the system for them again.

A journal is not evidence. Its writer holds a lock on it, so an unlocked one is an interrupted run.
"""

import fcntl
import os
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import msgspec

from oloproof_runtime.calls.messages import FileStamps
from oloproof_runtime.store.store import Store

_FRAME = struct.Struct("<QI")


class Start(msgspec.Struct, tag=True):
    created_at: str
    fingerprints: dict[str, str]
    settings: str | None
    checkpoint: str | None


class Outputs(msgspec.Struct, tag=True):
    key: str
    rows: list[int]
    lines: list[bytes]


class Files(msgspec.Struct, tag=True):
    step: str
    stamps: FileStamps


Entry = Start | Outputs | Files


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


def interrupted_runs(store: Store) -> list[Interrupted]:
    """Oldest first."""
    found = []
    for path in (store.path / "pending").glob("*.journal"):
        try:
            with path.open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                start = next(_entries(file), None)
        except (BlockingIOError, FileNotFoundError):
            continue
        if isinstance(start, Start) and path.exists():
            found.append(Interrupted(path, start))
    return sorted(found, key=lambda run: run.start.created_at)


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
        for earlier in interrupted_runs(self._store):
            if earlier.start.fingerprints == self._start.fingerprints:
                earlier.path.unlink(missing_ok=True)

    def close(self) -> None:
        self._file.close()
