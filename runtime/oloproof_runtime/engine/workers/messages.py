"""This module holds what a pool and its workers say to each other.

Workers import this, so it stays free of heavy imports.
"""

import mmap
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import msgspec

FileStamps = dict[str, tuple[int, int] | None]
"""Each file's modification time and size when it was first read, or None once it was written to."""

Cost = tuple[float, int | None]
"""The seconds of the call that answered a row, and its tokens if it told them."""
SAME_CALL: Cost = (-1, -1)
"""For the rows of a batch after the first, since one call is one observation."""

LENGTH = struct.Struct("<Q")


class Board:
    """Memory that a worker shares with its pool, which can read it after a crash or during a hang."""

    def __init__(self, descriptor: int) -> None:
        cells = memoryview(mmap.mmap(descriptor, 0)).cast("d")
        self.pulse, self.rows, self.began = cells[:2], cells[2::2], cells[3::2]
        """A heartbeat and the processor time used; and for each slot, the row under way and when its call began."""


class Touches(msgspec.Struct, tag=True, omit_defaults=True):
    """What user code was seen to use, by paths from the project's folder."""

    stamps: FileStamps = {}
    rewritable: set[str] = set()
    """Files that it may have written to unseen, as through a memory map."""
    listed: set[str] = set()
    sought: set[str] = set()
    """What it looked for and did not find."""
    modules: dict[str, str] = {}
    """The folder from which each top-level module was imported."""

    def add(self, news: "Touches") -> None:
        for name, stamp in news.stamps.items():
            if stamp is None or name not in self.stamps:
                self.stamps[name] = stamp
        self.rewritable |= news.rewritable
        self.listed |= news.listed
        self.sought |= news.sought
        self.modules |= news.modules


class Job(msgspec.Struct, frozen=True):
    """A function to call on many values."""

    name: str
    """How messages refer to it."""
    factory: str
    """`module:function` of ours. It takes `arguments` and returns the function, sync or async."""
    arguments: dict[str, Any]
    concurrency: int
    """On a cluster, 0 is one call for each of its threads."""
    timeout_s: float
    load_timeout_s: float = 300
    batch_size: int | None = None
    takes_cells: bool = False
    """The function is given its whole batch as Cells, and may answer so."""
    metered: bool = False
    secrets: list[str] = []
    """Environment variables whose values are blanked out of everything that a worker sends back."""
    files: dict[str, str] = {}
    """The digests of the project files that it is known to need, which a cluster's workers must have too."""


class Work(msgspec.Struct):
    slot: int
    lines: bytes
    threaded: bool


class Ready(msgspec.Struct, tag=True):
    asynchronous: bool
    declared: dict[str, str]
    """The `name` and `version` that `@system` gives it, and `config: ignored` if it takes none."""
    touches: Touches


class Done(msgspec.Struct, tag=True):
    """The outputs for the start of a Work. A worker hands back the rest when calls turn slow."""

    slot: int
    outputs: list[bytes]
    errors: dict[int, dict[str, str]]
    seconds: float
    tokens: dict[str, int]
    touches: Touches
    unredacted: dict[int, bytes]
    """The outputs that held a secret, as they were. They are only for scoring."""
    frame: bytes = b""
    """In place of `outputs`, when they are arrays."""
    costs: list[Cost] = []
    split: bool = False
    """A batched call raised, and its halves should be tried apart."""


class Stopped(msgspec.Struct, tag=True):
    message: str
    hint: str | None
    exit_code: int


def frame(message: msgspec.Struct) -> bytes:
    data = msgspec.msgpack.encode(message)
    return LENGTH.pack(len(data)) + data


def call_error(kind: str, type_name: str, message: str, traceback: str = "") -> dict[str, str]:
    """`type_name` is an exception's class, a signal or a status. It reaches public pages, so it holds no content."""
    return {"kind": kind, "type": type_name, "message": message, "traceback": traceback}


class CallFailure(Exception):
    """Raised by our own callees for a failure that costs one case. RunError stops the whole run."""

    def __init__(self, kind: str, type_name: str, message: str) -> None:
        super().__init__(message)
        self.kind, self.type_name = kind, type_name


@dataclass
class Batch:
    """Some rows of one chunk, with their encoded values."""

    chunk: int
    rows: Sequence[int]
    lines: Sequence[bytes]
    retry: bool = False
    """It was under way when something failed, so it runs alone in a worker."""

    def part(self, start: int, stop: int | None = None, retry: bool = False) -> "Batch":
        return Batch(self.chunk, self.rows[start:stop], self.lines[start:stop], retry or self.retry)


@dataclass
class Reply:
    chunk: int
    rows: Sequence[int]
    outputs: Sequence[bytes]
    errors: dict[int, dict[str, str]]
    """By row."""
    seconds: float = 0
    tokens: dict[str, int] = field(default_factory=dict)
    unredacted: dict[int, bytes] = field(default_factory=dict)
    touches: Touches = field(default_factory=Touches)
    """What is new since the last reply."""
    costs: list[Cost] = field(default_factory=list)


class Caller(Protocol):
    """Runs one Job, on this machine or on a cluster. It starts to load the function at once."""

    declared: dict[str, str]
    touches: Touches

    def wait(self) -> None:
        """Returns once the function is loaded."""

    def call(self, batches: Iterator[Batch], total: int) -> Iterator[Reply]:
        """Answers every row once, in any order. It takes batches only as it needs them."""

    def dismiss(self) -> None:
        """Says that no more calls will come, and does not wait."""

    def close(self) -> None:
        """Lets idle workers end cleanly, and takes in what they touch as they do. It may be called twice."""
