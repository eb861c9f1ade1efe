"""The store is write-once files, each named by the SHA-256 of its bytes.

Objects are synced before the record that points at them, so a crash leaves only unreferenced files.
No text file ends in a newline, which git could rewrite on checkout.
"""

import fcntl
import os
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import zstandard
from pydantic import ValidationError

from oloproof_files.paths import locked, sync_folder, write_whole
from oloproof_schema.canonical import decode, digest_bytes, encode
from oloproof_schema.cells import ARRAYS, Cells, cells_of
from oloproof_schema.errors import InputError, Place
from oloproof_schema.record import R, Stored, Withheld
from oloproof_schema.table import Table

FORMAT = 2
_LARGE_BYTES = 2_000_000
_MOST_UNDER_WAY = 20
_KEPT_BYTES = 130_000_000
_READABLE = (b"1", b"2")
_RESTORE = "restore it from another copy with `oloproof store merge`; `oloproof store verify` lists all damage"


class Heading(msgspec.Struct):
    """The little of a record that is needed to order and choose it."""

    created_at: str
    project: str = ""
    spec: str = ""
    checkpoint: str | None = None
    plan: str | None = None
    trial: str | None = None
    id: str = ""


class Packed(NamedTuple):
    """An object that is ready to be put."""

    data: bytes
    compressed: bytes
    digest: str

    @classmethod
    def of(cls, data: bytes) -> "Packed":
        return cls(data, compressed := zstandard.compress(data, level=1), digest_bytes(compressed))


class Store:
    """Opening one writes nothing."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self._unsynced: set[Path] = set()
        self._under_way: dict[str, Future[bool]] = {}
        """Large objects that are being written."""
        self._arrays: dict[str, bytes] = {}
        """The newest that were put. Later steps read them again and again."""
        marker = self.path / "format"
        if marker.exists() and (found := marker.read_bytes()) not in _READABLE:
            message = (
                f"the store's format is {found[:20].decode(errors='replace')!r}, and this release reads up to {FORMAT}"
            )
            raise InputError(message, "upgrade Oloproof, or restore this file if it is damaged", self.place(marker))

    @staticmethod
    def place(path: Path) -> Place:
        return Place(os.path.relpath(path))

    def object_path(self, digest: str) -> Path:
        return self.path / "objects" / digest[:2] / digest

    def record_path(self, folder: str, record_id: str) -> Path:
        return self.path / "records" / folder / f"{record_id}.json"

    def record_ids(self, folder: str) -> list[str]:
        return sorted(path.stem for path in (self.path / "records" / folder).glob("[0-9a-f]" * 64 + ".json"))

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Hold this from the first object to the record. Writers share the lock; only `gc` needs it alone."""
        self.path.mkdir(parents=True, exist_ok=True)
        with locked(self.path, fcntl.LOCK_SH):
            self.save(self.path / "format", str(FORMAT).encode())
            try:
                yield
            finally:
                wait(self._under_way.values())

    def save(self, path: Path, data: bytes) -> bool:
        """Whether it had to write. A damaged copy is mended."""
        self._unsynced.update((path.parent, path.parent.parent) if path.parent != self.path else (self.path,))
        if path.exists() and path.read_bytes() == data:
            return False
        write_whole(path, data)
        return True

    def sync(self) -> None:
        self._await(0)
        while self._unsynced:
            sync_folder(self._unsynced.pop())

    def put(self, data: "bytes | Packed") -> str:
        packed = data if isinstance(data, Packed) else Packed.of(data)
        digest, path = packed.digest, self.object_path(packed.digest)
        if len(packed.compressed) < _LARGE_BYTES:
            self.save(path, packed.compressed)
        elif digest not in self._under_way:
            self._await(_MOST_UNDER_WAY)
            self._under_way[digest] = self._writer.submit(self.save, path, packed.compressed)
        if packed.data.startswith(ARRAYS):
            self._arrays[digest] = packed.data
            while sum(map(len, self._arrays.values())) > _KEPT_BYTES:
                del self._arrays[next(iter(self._arrays))]
        return digest

    @cached_property
    def _writer(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(1)

    def _await(self, most: int) -> None:
        while len(self._under_way) > most:
            self._under_way.pop(next(iter(self._under_way))).result()

    def add(self, record: R) -> Stored[R]:
        record = record.model_copy(update={"created_at": self.next_time(record.folder)})
        data = encode(record.plain())
        self.sync()
        self.save(self.record_path(record.folder, digest_bytes(data)), data)
        self.sync()
        return Stored(digest_bytes(data), record)

    def next_time(self, folder: str) -> str:
        """Now, or just after the newest record if a clock ran ahead: what was added last must be `latest`."""
        moment = datetime.now(UTC)
        if headings := self.headings(folder, skip_damaged=True):
            moment = max(moment, datetime.fromisoformat(headings[-1].created_at) + timedelta(microseconds=1))
        return moment.strftime("%Y-%m-%dT%H:%M:%S.%fZ")

    def verified(self, path: Path) -> bytes:
        try:
            data = path.read_bytes()
        except FileNotFoundError:
            if self.is_withheld(path.name):
                hint = "use the store in which the run was made"
                raise InputError("this copy of the store holds no case content", hint, self.place(self.path)) from None
            raise InputError("this file is missing from the store", _RESTORE, self.place(path)) from None
        if digest_bytes(data) != path.stem:
            raise InputError("this file is damaged: its bytes do not match its name", _RESTORE, self.place(path))
        return data

    def read(self, digest: str) -> bytes:
        if digest in self._arrays:
            return self._arrays[digest]
        if digest in self._under_way:
            self._await(0)
        return zstandard.decompress(self.verified(self.object_path(digest)))

    def cells(self, digest: str) -> Cells:
        return cells_of(self.read(digest))

    def chunks(self, table: Table, column: str) -> Iterator[list[Any]]:
        return (self.cells(digest).values for digest in table.columns[column])

    def column(self, table: Table, column: str) -> list[Any]:
        return list(chain.from_iterable(self.chunks(table, column)))

    def headings(self, folder: str, skip_damaged: bool = False) -> list[Heading]:
        """Oldest first. Readers never skip damage, which would pass an older record off as the latest."""
        headings = []
        for record_id in self.record_ids(folder):
            try:
                heading = msgspec.json.decode(self.verified(self.record_path(folder, record_id)), type=Heading)
            except InputError:
                if skip_damaged:
                    continue
                raise
            heading.id = record_id
            headings.append(heading)
        return sorted(headings, key=lambda heading: heading.created_at)

    def load(self, record_type: type[R], record_id: str) -> Stored[R]:
        path = self.record_path(record_type.folder, record_id)
        try:
            return Stored(record_id, record_type.model_validate(decode(self.verified(path))))
        except ValidationError:
            raise InputError("this record is of a newer format", "upgrade Oloproof", self.place(path)) from None

    def records(self, record_type: type[R]) -> list[Stored[R]]:
        loaded = [self.load(record_type, record_id) for record_id in self.record_ids(record_type.folder)]
        return sorted(loaded, key=lambda stored: stored.record.created_at)

    @cached_property
    def withheld(self) -> set[str]:
        return {digest for stored in self.records(Withheld) for digest in stored.record.absent}

    def is_withheld(self, digest: str) -> bool:
        return not self.object_path(digest).exists() and digest in self.withheld
