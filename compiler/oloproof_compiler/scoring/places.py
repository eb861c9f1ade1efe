"""This module works out where the modules that some code imports and the files that it opens may be, judged by the
paths written in it.
"""

import ast
import os
import re
import sys
from collections.abc import Iterable
from functools import cached_property
from importlib.machinery import PathFinder
from pathlib import Path

_PATH = re.compile(r"(?!\.?/?$)[^/\0\n][^\0\n]{0,250}")
_PATTERN = re.compile(r"[\w./* -]*(\w/[\w.*-]*|\.\w+)")
_FIELD = re.compile(r"\{[^{}]*\}|%s")
_LISTING = {"glob", "rglob", "iterdir", "listdir", "scandir", "walk"}
_DEEPEST = 3


class Places:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._starts = {root, root.parent}
        self._named: set[Path] = set()
        """The folders that the texts name, alone or joined."""
        self._texts: set[str] = set()
        self._lists_folders = False

    def note(self, file: Path, statements: Iterable[ast.stmt]) -> None:
        self._starts |= {file.parent, *(folder for folder in file.parents if folder.is_relative_to(self._root))}
        for node in (node for statement in statements for node in ast.walk(statement)):
            match node:
                case ast.Constant(str(text)):
                    self._texts.add(_FIELD.sub("*", text))
                case ast.JoinedStr(parts):
                    text = "".join(str(part.value) if isinstance(part, ast.Constant) else "*" for part in parts)
                    self._texts.add(text.removeprefix("*/"))
                case ast.Attribute(attr=name) | ast.Name(name):
                    self._lists_folders |= name in _LISTING
        # A leading slash is what follows a folder in `HERE + "/words.txt"`.
        self._texts = set(filter(_PATH.fullmatch, (text.lstrip("/") for text in self._texts)))
        for _ in range(_DEEPEST):
            self._named |= set(filter(os.path.isdir, self._joined()))

    def _joined(self) -> list[Path]:
        return [Path(os.path.normpath(folder / text)) for folder in self._starts | self._named for text in self._texts]

    def module(self, name: str, package: Path | None = None) -> list[Path]:
        """Every file that it may be. `package` is where a relative import starts."""
        top, nearest = name.partition(".")[0], _module_files([package or self._root], name)
        if nearest or package or top in sys.stdlib_module_names:
            return nearest
        likely = {self._root / "src", *self._named, *self._starts}
        if (found := _module_files(likely, name)) or _is_installed(top) or not top.isidentifier():
            return found
        # PYTHONPATH or an editable install can put any folder on the path.
        return _module_files(self._subfolders, name)

    @cached_property
    def _subfolders(self) -> list[Path]:
        level, found = [self._root], []
        for _ in range(_DEEPEST):
            entries = (e for folder in level if os.access(folder, os.R_OK) for e in list(os.scandir(folder)))
            level = [Path(e) for e in entries if e.is_dir() and not e.name.startswith((".", "__", "node_modules"))]
            found += level
        return found

    def data_files(self) -> set[Path]:
        """Those that are named, and those that a name with gaps, or a listing of a named folder, may reach."""
        patterns = [re.sub(r"\*+", "*", text) for text in self._texts if "*" in text and _PATTERN.fullmatch(text)]
        inside = {folder for folder in self._named if not self._root.is_relative_to(folder)}
        innermost = inside - {parent for folder in inside for parent in folder.parents}
        matches = [
            path
            for pattern in patterns
            for folder in (self._starts | inside if "/" in pattern else innermost or [self._root])
            for path in folder.glob(pattern)
        ]
        if self._lists_folders and not patterns:
            matches += (path for folder in innermost for path in folder.glob("[!.]*"))
        files = {*self._joined(), *(path for path in matches if path.suffix != ".py")}
        return {file for file in files if os.path.isfile(file) and os.access(file, os.R_OK)}


def _module_files(folders: Iterable[Path], module: str) -> list[Path]:
    stems = (folder.joinpath(*filter(None, module.split("."))) for folder in folders)
    files = (next(filter(os.path.isfile, (stem / "__init__.py", Path(f"{stem}.py"))), None) for stem in stems)
    return list(filter(None, files))


def _is_installed(package: str) -> bool:
    return bool(PathFinder.find_spec(package, [folder for folder in sys.path if folder.endswith("-packages")]))
