"""This module names project files portably, digests them, and replaces them whole."""

import fcntl
import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from oloproof_files.digest_cache import DigestCache
from oloproof_schema.canonical import fingerprint

LARGE_FILES = DigestCache("large files")
_LARGE_BYTES = 10_000_000


def relative(path: Path, root: Path) -> str:
    return Path(os.path.relpath(path, root)).as_posix()


def digest_file(path: Path | str) -> str:
    """A large file, such as a checkpoint, is read once for as long as it stays untouched."""
    status = os.stat(path)
    if status.st_size < _LARGE_BYTES:
        return _read_digest(os.fspath(path))
    return LARGE_FILES.digest(os.path.realpath(path), status, _read_digest)


def _read_digest(path: str) -> str:
    digest = hashlib.sha256()
    with open(path, "rb", buffering=0) as file:
        while block := file.read(1 << 18):
            digest.update(block)
    return digest.hexdigest()


def files_under(folder: Path) -> list[Path]:
    return list(filter(os.path.isfile, names_under(folder)))


def names_under(folder: Path) -> list[Path]:
    """In a fixed order, through links, and without hidden files or Python's caches.

    Broken links and folders that cannot be listed are among them.
    """
    found: list[Path] = []
    entered = set()
    walk = os.walk(folder, onerror=lambda error: found.append(Path(error.filename)), followlinks=True)
    for parent, subfolders, names in walk:
        if (real := os.path.realpath(parent)) in entered:
            subfolders.clear()
            continue
        entered.add(real)
        subfolders[:] = sorted(name for name in subfolders if not name.startswith(".") and name != "__pycache__")
        found.extend(Path(parent, name) for name in names if not name.startswith("."))
    return sorted(path for path in found if path != folder)


def digest_path(path: Path) -> str | None:
    """The digest of a file or a folder, or None if it is not there."""
    if os.path.isfile(path):
        return digest_file(path)
    if not os.path.isdir(path):
        return None
    return fingerprint("folder", {relative(file, path): digest_file(file) for file in files_under(path)})


def write_whole(path: Path, data: bytes) -> None:
    """After a crash, `path` holds its old content or all of the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{os.urandom(6).hex()}.tmp")
    try:
        with temporary.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise


def is_stream(path: Path) -> bool:
    return str(path).startswith(("/dev/std", "/dev/fd/")) or (path.exists() and not path.is_file())


def write_named(path: Path, data: bytes) -> None:
    """For a path that the user chose, which may be a link to keep, or a stream such as /dev/stdout."""
    if is_stream(path):
        with path.open("ab") as stream:
            stream.write(data)
    else:
        write_whole(path.resolve(), data)


@contextmanager
def locked(folder: Path, mode: int = fcntl.LOCK_EX) -> Iterator[int]:
    """Locks the folder itself, so there is no lock file to commit, and a killed process holds nothing."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, mode)
        yield descriptor
    finally:
        os.close(descriptor)


def sync_folder(folder: Path) -> None:
    """Makes the renames in a folder last through a power cut."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
