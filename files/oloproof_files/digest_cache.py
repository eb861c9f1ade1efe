"""A digest cache spares reading a file again while it stays untouched. Losing one costs only time."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from time import time_ns

import msgspec

_Entry = tuple[int, int, int, int, str]
"""A file's inode, size and two times, and its digest. No tool can set the time of change back."""

_SECOND = 10**9


class DigestCache:
    def __init__(self, name: str) -> None:
        self._name = hashlib.sha256(os.fsencode(name)).hexdigest()[:32]
        self._has_news = False

    @property
    def _path(self) -> Path:
        return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "oloproof", self._name)

    @cached_property
    def _entries(self) -> dict[str, _Entry]:
        try:
            return msgspec.msgpack.decode(self._path.read_bytes(), type=dict[str, _Entry])
        except (OSError, ValueError):
            return {}

    def digest(self, name: str, status: os.stat_result, read: Callable[[str], str]) -> str:
        stamp = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        if (entry := self._entries.get(name)) and entry[:4] == stamp:
            return entry[4]
        # A second change within one tick of the file system's clock would leave the same stamp.
        tick = _SECOND // 50 if status.st_ctime_ns % _SECOND else 2 * _SECOND
        is_settled = time_ns() - status.st_ctime_ns > tick
        digest = read(name)
        if is_settled and name.isprintable():
            self._entries.pop(name, None)
            self._entries[name], self._has_news = (*stamp, digest), True
        return digest

    def save(self, most: int) -> None:
        """Keeps the `most` newest entries."""
        if self._has_news:
            self._has_news, partial = False, self._path.with_suffix(f".{os.getpid()}")
            kept = dict(islice(self._entries.items(), max(len(self._entries) - most, 0), None))
            with suppress(OSError):
                partial.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                partial.write_bytes(msgspec.msgpack.encode(kept))
                partial.replace(self._path)
