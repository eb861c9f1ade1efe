"""Notes which project files user code imports or opens. They are part of a system's identity."""

import os
import sys
from importlib.util import source_from_cache
from typing import Any

from oloproof_runtime.calls.messages import FileStamps

_NOT_THE_MODEL = {".git", ".oloproof", ".env", "site-packages", "dist-packages", "__pycache__"}
_WRITING = os.O_WRONLY | os.O_RDWR


class FileWatch:
    def __init__(self) -> None:
        self._root = os.path.join(os.getcwd(), "")
        prefixes = (os.path.join(prefix, "") for prefix in (sys.prefix, sys.base_prefix))
        self._installed = tuple(prefix for prefix in prefixes if not self._root.startswith(prefix))
        self._seen: set[tuple[str, bool]] = set()
        self._news: FileStamps = {}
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

    def _note(self, target: Any, written: bool) -> None:
        if not isinstance(target, str | bytes | os.PathLike):
            return
        path = os.path.abspath(os.fsdecode(target))
        if not path.startswith(self._root) or path.startswith(self._installed) or (path, written) in self._seen:
            return
        self._seen.add((path, written))
        try:
            source = source_from_cache(path) if "__pycache__" in path else path
            name = source.removeprefix(self._root)
            if _NOT_THE_MODEL.isdisjoint(name.split(os.sep)) and name.isprintable():
                if written:
                    self._news[name] = None
                elif os.path.isfile(source):
                    status = os.stat(source)
                    self._news.setdefault(name, (status.st_mtime_ns, status.st_size))
        except (OSError, ValueError):
            # An audit hook that raises would fail the user's own `open`.
            return
