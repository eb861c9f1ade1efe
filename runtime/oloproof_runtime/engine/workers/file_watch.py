"""A file watch notes what user code imports, opens and lists. That is what a system is known to use."""

import os
import stat
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import wraps
from importlib.machinery import SourceFileLoader
from importlib.util import find_spec
from typing import Any

from oloproof_runtime.engine.workers.messages import Touches

_NOT_THE_MODEL = {".git", ".oloproof", "site-packages", "dist-packages", "__pycache__"}
_THE_MACHINE = (
    *("/bin", "/dev", "/etc", "/lib", "/lib64", "/proc", "/run", "/sys", "/var/run"),
    *("/usr/bin", "/usr/lib", "/usr/lib64", "/usr/share", "/System", "/Library"),
)
_OUR_PACKAGES = ("oloproof", "oloproof_files", "oloproof_runtime", "oloproof_schema")
_stat = os.stat
_LOOKING_FOR_MODULES = ("importlib", "_frozen_importlib", "pkgutil", "pkg_resources")


class FileWatch:
    def __init__(self) -> None:
        self._root = os.path.join(os.getcwd(), "")
        ours = (os.path.dirname(spec.origin) for spec in map(find_spec, _OUR_PACKAGES) if spec and spec.origin)
        places = (sys.prefix, sys.base_prefix, *ours, *_THE_MACHINE)
        self._installed = tuple(p for place in places if not self._root.startswith(p := os.path.join(place, "")))
        self._seen: set[tuple[str, str]] = set()
        self._modules = set(sys.modules)
        self._news = Touches()
        self._bypass_bytecode()
        self._hear_of_absent_files()
        sys.addaudithook(self._hear)

    def news(self) -> Touches:
        """What was touched since the last call."""
        news, self._news = self._news, Touches()
        if len(sys.modules) != len(self._modules):
            modules = sys.modules.copy()
            for name in modules.keys() - self._modules:
                with suppress(Exception):
                    if "." not in name and name not in _OUR_PACKAGES:
                        spec = object.__getattribute__(modules[name], "__spec__")
                        news.modules[name] = os.path.dirname([*(spec.submodule_search_locations or ()), spec.origin][0])
            self._modules = set(modules)
        return news

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            flags = arguments[2]
            is_output = flags & (os.O_WRONLY | os.O_TRUNC | os.O_APPEND)
            self._note(arguments[0], "written" if is_output else "rewritable" if flags & os.O_RDWR else "read")
        elif event == "import":
            self._note(arguments[1], "read")
        elif event in ("os.rename", "os.remove"):
            self._note(arguments[event == "os.rename"], "written")
        elif event in ("sqlite3.connect", "ctypes.dlopen"):
            self._note(arguments[0], "rewritable")
        elif event == "subprocess.Popen" and isinstance(arguments[1], list | tuple):
            for argument in arguments[1]:
                self._note(argument, "rewritable")
        elif event in ("os.listdir", "os.scandir"):
            caller = sys._getframe(1).f_globals.get("__name__", "")
            if not caller.startswith(_LOOKING_FOR_MODULES):
                self._note(arguments[0] or ".", "listed")

    def _name(self, path: str) -> str | None:
        """None for what belongs to the machine or the environment. Outside the project, hidden files do."""
        if os.path.join(path, "").startswith(self._installed):
            return None
        name = path.removeprefix(self._root) if path.startswith(self._root) else os.path.relpath(path, self._root)
        parts = name.split(os.sep)
        is_hidden = parts[0] == ".." and any(part[0] == "." and part not in ("..", ".env") for part in parts)
        return name if _NOT_THE_MODEL.isdisjoint(parts) and not is_hidden and name.isprintable() else None

    def _bypass_bytecode(self) -> None:
        """Cached bytecode is trusted by size and whole-second time, which a quick edit can leave unchanged."""
        stats_of = SourceFileLoader.path_stats

        def path_stats(loader: SourceFileLoader, path: str) -> Mapping[str, Any]:
            if self._name(os.path.abspath(path)):
                raise OSError("a loader without a file's stats compiles its source")
            return stats_of(loader, path)

        SourceFileLoader.path_stats = path_stats  # type: ignore[assignment]

    def _hear_of_absent_files(self) -> None:
        """Asking whether a file exists raises no audit event."""

        @wraps(_stat)
        def noting_stat(path: Any, *arguments: Any, **keywords: Any) -> os.stat_result:
            try:
                return _stat(path, *arguments, **keywords)
            except FileNotFoundError:
                self._note(path, "sought")
                raise

        os.stat = noting_stat
        for functions in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
            functions.add(noting_stat)

    def _note(self, target: Any, use: str) -> None:
        if not isinstance(target, str | bytes | os.PathLike):
            return
        # An audit hook that raises would fail the user's own `open`.
        with suppress(OSError, ValueError):
            path = os.path.abspath(os.fsdecode(target))
            if (path, use) in self._seen or not (name := self._name(path)):
                return
            if use == "listed":
                self._news.listed.add(name)
            elif use == "sought":
                self._news.sought.add(name)
            elif use == "written":
                self._news.stamps[name] = None
            elif stat.S_ISREG((status := os.stat(path)).st_mode):
                self._news.stamps.setdefault(name, (status.st_mtime_ns, status.st_size))
                if use == "rewritable":
                    self._news.rewritable.add(name)
            self._seen.add((path, use))
