"""A mirror is a temporary view of the file system in which a repository is back at an earlier commit.

Only the files that differ are written. All else is a link to the real thing, so checkpoints and data that git
does not hold are the same on both sides, and a large repository costs no more than its changes.
"""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path, PosixPath
from typing import Self

from oloproof.git.repository import ABSENT, SUBMODULE, SYMLINK, Entry, Repository

_SMALL_BYTES = 1_000_000
_LFS_POINTER = re.compile(rb"version https://git-lfs\S+\n(?:.*\n)*?oid sha256:([0-9a-f]{64})\n")


class MirroredPath(PosixPath):
    """Its links stand for the base's own files, so a check that a file lies within the project must not follow them."""

    def resolve(self, strict: bool = False) -> Self:
        return type(self)(os.path.abspath(self))


class Mirror:
    def __init__(self, repository: Repository, commit: str, folder: Path) -> None:
        self.folder, self._top = folder, repository.top
        self.changed: dict[str, Entry] = {}
        """What the commit holds at each absolute path where the work tree differs."""
        self.tracked: dict[str, Entry] = {}
        self.unfetched: list[str] = []
        """Files of which this clone has only the Git LFS pointer."""
        self._blobs: dict[Repository, dict[str, Entry]] = defaultdict(dict)
        self._survey(repository, commit)

    def path(self, real: Path | str) -> Path:
        return MirroredPath(f"{self.folder}{real}")

    def had(self, real: Path) -> bool:
        """Whether the commit holds this file."""
        entry = self.changed.get(str(real)) or self.tracked.get(str(real))
        return entry is not None and entry.mode != ABSENT

    def _survey(self, repository: Repository, commit: str) -> None:
        changed, tracked = ({f"{repository.top}/{n}": e for n, e in d.items()} for d in repository.differences(commit))
        # A link that has not changed may still lead to a file that has.
        links = {path: entry for path, entry in tracked.items() if entry.mode in (SYMLINK, SUBMODULE)}
        self.tracked |= tracked
        self.changed |= changed
        for path, entry in (links | changed).items():
            if entry.mode == SUBMODULE:
                inner = Repository.around(Path(path))
                if inner and inner != repository and inner.commit(entry.object_id):
                    self.changed.pop(path, None)
                    self._survey(inner, entry.object_id)
            elif entry.mode != ABSENT:
                self._blobs[repository][path] = entry

    def build(self, specs: Iterable[Path]) -> None:
        """Writes the small files. A spec that git does not hold is new, unlike any other such file."""
        specs = list(specs)
        written = {path for blobs in self._blobs.values() for path in blobs}
        new_specs = (str(spec) for spec in specs if spec.is_relative_to(self._top) and not self.had(spec))
        left_out = {*written, *self.changed, *new_specs}
        subfolders: dict[str, set[str]] = defaultdict(set)
        # The specs' folders are real ones, or `..` would lead out of the mirror.
        for folder in {os.path.dirname(path) for path in (*left_out, *map(str, specs))}:
            while folder != "/":
                subfolders[os.path.dirname(folder)].add(folder)
                folder = os.path.dirname(folder)
        self._link_into("/", {parent: names - written for parent, names in subfolders.items()}, left_out)
        for repository, blobs in self._blobs.items():
            blobs = {path: entry for path, entry in blobs.items() if self.path(path).parent.is_dir()}
            sizes = repository.sizes([entry.object_id for entry in blobs.values()])
            small = {
                path: blobs.pop(path) for path, size in zip(list(blobs), sizes, strict=True) if size < _SMALL_BYTES
            }
            self._write(repository, small)
            for path, entry in blobs.items():
                # All that is asked of a checkpoint is whether it differs.
                self.path(path).write_text(entry.object_id)
            self._blobs[repository] = blobs

    def fill(self, is_read: Callable[[Path], bool]) -> None:
        """Writes those of the large files whose content is needed."""
        for repository, blobs in self._blobs.items():
            self._write(repository, {path: entry for path, entry in blobs.items() if is_read(Path(path))})

    def _link_into(self, folder: str, subfolders: dict[str, set[str]], left_out: set[str]) -> None:
        inner = subfolders.get(folder, set())
        with suppress(FileNotFoundError, NotADirectoryError, PermissionError), os.scandir(folder) as entries:
            for entry in () if os.path.islink(folder) else entries:
                if entry.path not in left_out and entry.path not in inner:
                    target = os.readlink(entry) if entry.is_symlink() else entry.path
                    os.symlink(target, f"{self.folder}{entry.path}")
        for name in inner:
            self.path(name).mkdir()
            self._link_into(name, subfolders, left_out)

    def _write(self, repository: Repository, blobs: dict[str, Entry]) -> None:
        if blobs:
            repository.extract({self.path(path): entry.object_id for path, entry in blobs.items()})
        for path, entry in blobs.items():
            file = self.path(path)
            with file.open("rb") as stream:
                start = stream.read(4096)
            target = os.fsdecode(start) if entry.mode == SYMLINK else None
            if pointer := _LFS_POINTER.match(start):
                if (content := repository.lfs_object(pointer[1].decode())).is_file():
                    target = str(content)
                else:
                    self.unfetched.append(path)
            if target:
                file.unlink()
                file.symlink_to(target)
