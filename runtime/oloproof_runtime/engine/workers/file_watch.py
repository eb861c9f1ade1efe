"""Notes which project files user code imports or opens. They are part of a system's identity."""

import os
import stat
import sys
from collections.abc import Mapping
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from typing import Any

from oloproof_runtime.engine.workers.messages import FileStamps

_NOT_THE_MODEL = {".git", ".oloproof", ".env", "site-packages", "dist-packages", "__pycache__"}
_WRITING = os.O_WRONLY | os.O_RDWR


class FileWatch:
    def __init__(self) -> None:
        self._root = os.path.join(os.getcwd(), "")
        prefixes = (os.path.join(prefix, "") for prefix in (sys.prefix, sys.base_prefix))
        self._installed = tuple(prefix for prefix in prefixes if not self._root.startswith(prefix))
        self._seen: set[tuple[str, bool]] = set()
        self._news: FileStamps = {}
        self._bypass_bytecode()
        sys.addaudithook(self._hear)

    def news(self) -> FileStamps:
        """What was touched since the last call."""
        news, self._news = self._news, {}
        return news

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            self._note(arguments[0], written=bool(arguments[2] & _WRITING))
        elif event in ("import", "os.rename"):
            self._note(arguments[1], written=event == "os.rename")
        elif event == "os.remove":
            self._note(arguments[0], written=True)

    def _name(self, path: str) -> str | None:
        """None for a file that is not the project's."""
        name = path.removeprefix(self._root)
        inside = name != path and not path.startswith(self._installed)
        return name if inside and _NOT_THE_MODEL.isdisjoint(name.split(os.sep)) and name.isprintable() else None

    def _bypass_bytecode(self) -> None:
        """Cached bytecode is trusted by size and whole-second time, which a quick edit can leave unchanged."""
        stats_of = SourceFileLoader.path_stats

        def path_stats(loader: SourceFileLoader, path: str) -> Mapping[str, Any]:
            if self._name(os.path.abspath(path)):
                raise OSError("a loader without a file's stats compiles its source")
            return stats_of(loader, path)

        SourceFileLoader.path_stats = path_stats  # type: ignore[assignment]

    def _note(self, target: Any, written: bool) -> None:
        if not isinstance(target, str | bytes | os.PathLike):
            return
        # An audit hook that raises would fail the user's own `open`.
        with suppress(OSError, ValueError):
            path = os.path.abspath(os.fsdecode(target))
            if not (name := self._name(path)) or (name, written) in self._seen:
                return
            if written:
                self._news[name] = None
            elif stat.S_ISREG((status := os.stat(path)).st_mode):
                self._news.setdefault(name, (status.st_mtime_ns, status.st_size))
            self._seen.add((name, written))
